"""A world of your own: land a rocket softly, on little fuel, with an engine that is on or off.

From the command line: ngage evolve policy --task examples/own_world.py:Rocket
"""

import numpy as np

import ngage


class Rocket:
    steps, actions, goal = 300, 2, 85
    gravity, thrust = 1.6, 4.0

    def start(self, rng):
        return rng.uniform(5, 15), rng.uniform(-2, 0), 0

    def observe(self, state):
        height, speed, _ = state
        return height, speed

    def step(self, state, action):
        (height, speed, _), (burning,) = state, action
        speed = speed + 0.1 * (self.thrust * burning - self.gravity)
        height = height + 0.1 * speed
        landed = height <= 0
        reward = np.where(landed, 100 - 20 * np.maximum(abs(speed) - 0.5, 0), -0.3 * burning)
        return (height, speed, burning), reward, landed

    def draw(self, state):
        height, _, burning = state
        ground, flame = [(-3, 0), (3, 0)], [(0, height), (0, height - burning)]
        return [ground, [(0, height), (0, height + 2)], flame]


if __name__ == "__main__":
    result = ngage.evolve("policy", Rocket, seed=1)
    print(result.assessment.summary)
    print(ngage.play(result.network, Rocket, out="rocket.gif"))

    assert result.assessment.held_out > 80 > result.assessment.baselines["random actions"]
