"""Evolve a pole balancer, and let it play an episode. It needs Gymnasium."""

import gymnasium

import ngage
from ngage.tasks.control import Control

task = Control("CartPole-v1")
result = ngage.evolve("policy", task, seed=1)
print(f"{result.network.topology}: {result.assessment.summary}")

environment = gymnasium.make("CartPole-v1")
observation, _ = environment.reset(seed=1)
result.network.reset()
steps, over = 0, False
while not over:
    action = task.act(result.network, observation)
    observation, _, fell, out_of_time, _ = environment.step(action)
    steps, over = steps + 1, fell or out_of_time
print(f"balanced for {steps} steps")

assert result.solved
assert steps >= 200  # random actions last about 22
