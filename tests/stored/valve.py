"""The environment of control-0.2.0, with observations and actions that are far from 1."""

import gymnasium
from gymnasium import spaces


class Valve(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 2e5, (1,)), spaces.Box(10, 30, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pressure = self.np_random.uniform(101_000, 101_600, 1)
        return self.pressure, {}

    def step(self, action):
        return self.pressure, -abs(action[0] - 20 - (self.pressure[0] - 101_300) / 40), 1, 0, {}


gymnasium.register("Valve-v0", Valve, max_episode_steps=1)
