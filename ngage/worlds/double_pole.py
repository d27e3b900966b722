"""Two poles on one cart (Wieland, 1991), with the constants of the Shark library."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from ngage.worlds.integration import Numbers, runge_kutta
from ngage.worlds.sketches import Line, cart


class DoublePole:
    """The state is the place and speed of the cart, then of the long pole, then of the short."""

    steps, actions, goal = 100_000, ((-10.0, 10.0),), 100_000
    gravity, half_lengths, masses = -9.8, (0.5, 0.05), (0.1, 0.01)
    tilt = 0.07  # of the long pole at the start, in radians

    def start(self, rng: np.random.Generator) -> Numbers:
        return 0, 0, self.tilt, 0, 0, 0

    def observe(self, state: Numbers) -> Numbers:
        return state

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        for _ in range(2):
            state = runge_kutta(lambda now: self._slopes(now, action[0]), state, 0.01)
        fallen = np.maximum(abs(state[2]), abs(state[4])) > np.radians(36)
        over = fallen | (abs(state[0]) > 2.4)
        return state, ~over, over

    def draw(self, state: Numbers) -> list[Line]:
        long, short = self.half_lengths
        return cart(state[0], (state[2], 2 * long), (state[4], 2 * short))

    def _slopes(self, state: Numbers, force: Any) -> Numbers:
        force, mass, poles = force - 0.0005 * np.sign(state[1]), 1.0, []
        for at, length, weight in zip((2, 4), self.half_lengths, self.masses, strict=True):
            sine, cosine, spin = np.sin(state[at]), np.cos(state[at]), state[at + 1]
            pull = 0.000002 / (weight * length) * spin + self.gravity * sine
            force = force + weight * length * spin**2 * sine + 0.75 * weight * pull * cosine
            mass = mass + weight - 0.75 * weight * cosine**2
            poles.append((spin, cosine, pull, length))
        slopes = [state[1], force / mass]
        for spin, cosine, pull, length in poles:
            slopes += [spin, -0.75 / length * (slopes[1] * cosine + pull)]
        return slopes


class Blind(DoublePole):
    """With no velocities to see."""

    def observe(self, state: Numbers) -> Numbers:
        return state[0], state[2], state[4]


class Gruau(Blind):
    """Gruau, Whitley and Pyeatt (1996): wiggling is punished, and a solution must generalise.

    The state goes on with the time, and then the motion in each of the last 100 steps.
    """

    steps, goal = 1_000, 100

    def start(self, rng: np.random.Generator) -> Numbers:
        return *super().start(rng), *[0] * 101

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        moved, _, over = super().step(state[:6], action)
        time, motions = state[6] + 1, (*state[8:], sum(map(abs, moved[:4])))
        damping = np.where(time >= 100, 0.9 * 0.75 / sum(motions), 0)
        reward = np.where(over | (time == 1_000), 0.1 * time / 1_000 + damping, 0)
        return (*moved, time, *motions), reward, over

    def passes(self, lengths: Callable[[Numbers, int], Any]) -> bool:
        usual = self.start(np.random.default_rng(0))
        shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * 2 - 1
        grid = product(*(shares * reach for reach in (2.16, 1.35, 0.0628, 0.1501)))
        starts = [(*place, *usual[4:]) for place in grid]
        # One more step shows that the last was survived.
        return bool(
            lengths([usual], 1_001)[0] > 1_000
            and (lengths(starts, 1_001) > 1_000).sum() >= 200
            and lengths([usual], 100_001)[0] > 100_000
        )
