"""The cart-pole swing-up of Gaier and Ha, "Weight Agnostic Neural Networks" (2019)."""

from typing import Any

import numpy as np

from ngage.worlds.integration import Numbers
from ngage.worlds.sketches import Line, cart


class SwingUp:
    steps, actions = 1_000, ((-10.0, 10.0),)
    gravity, pole_mass, total_mass, length, friction = 9.82, 0.5, 1.0, 0.6, 0.1

    def start(self, rng: np.random.Generator) -> Any:
        return rng.normal((0, 0, np.pi, 0), 0.2)

    def observe(self, state: Numbers) -> Numbers:
        x, speed, angle, spin = state
        return x, speed, np.cos(angle), np.sin(angle), spin

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        (x, speed, angle, spin), (force,) = state, action
        sine, cosine, mass = np.sin(angle), np.cos(angle), self.pole_mass
        push = 2 * (force - self.friction * speed) - mass * self.length * spin**2 * sine
        inertia = 4 * self.total_mass - 3 * mass * cosine**2
        rush = (2 * push + 3 * mass * self.gravity * sine * cosine) / inertia
        turn = (push * cosine + 2 * self.total_mass * self.gravity * sine) / inertia
        x, angle = x + 0.01 * speed, angle + 0.01 * spin
        reward = (np.cos(angle) + 1) * 0.5 * np.cos(np.pi / 4.8 * x)
        state = x, speed + 0.01 * rush, angle, spin + 0.03 / self.length * turn
        return state, reward, abs(x) > 2.4

    def draw(self, state: Numbers) -> list[Line]:
        return cart(state[0], (-state[2], 2 * self.length))
