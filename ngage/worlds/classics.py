"""Twins of Gymnasium's classic environments, with its constants, starts and thresholds."""

from typing import Any

import numpy as np

from ngage.worlds.integration import Numbers, runge_kutta
from ngage.worlds.sketches import Line, cart, rod


def _wrapped(angle: Any) -> Any:
    return (angle + np.pi) % (2 * np.pi) - np.pi


class CartPole:
    """CartPole-v1, after Barto, Sutton and Anderson (1983)."""

    steps, actions, goal = 500, 2, 475
    gravity, cart_mass, pole_mass, half_length, force = 9.8, 1.0, 0.1, 0.5, 10.0

    def start(self, rng: np.random.Generator) -> Any:
        return rng.uniform(-0.05, 0.05, 4)

    def observe(self, state: Numbers) -> Numbers:
        return state

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        (x, speed, angle, spin), (right,) = state, action
        sine, cosine, mass = np.sin(angle), np.cos(angle), self.cart_mass + self.pole_mass
        share = self.pole_mass / mass
        push = (2 * right - 1) * (self.force / mass) + share * self.half_length * spin**2 * sine
        turn = (self.gravity * sine - cosine * push) / (4 / 3 - share * cosine**2)
        x, speed = x + 0.02 * speed, speed + 0.02 * (push - share * turn * cosine)
        angle, spin = angle + 0.02 * spin, spin + 0.02 / self.half_length * turn
        return (x, speed, angle, spin), 1, (abs(x) > 2.4) | (abs(angle) > np.radians(12))

    def draw(self, state: Numbers) -> list[Line]:
        return cart(state[0], (state[2], 2 * self.half_length))


class Pendulum:
    """Pendulum-v1, which has no threshold of its own."""

    steps, actions, goal = 200, ((-2.0, 2.0),), -180
    gravity, mass, length = 10.0, 1.0, 1.0

    def start(self, rng: np.random.Generator) -> Any:
        return rng.uniform(-np.pi, np.pi), rng.uniform(-1, 1)

    def observe(self, state: Numbers) -> Numbers:
        angle, spin = state
        return np.cos(angle), np.sin(angle), spin

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        (angle, spin), (torque,) = state, action
        cost = _wrapped(angle) ** 2 + 0.1 * spin**2 + 0.001 * torque**2
        falling, turning = 1.5 * self.gravity / self.length, 3 / (self.mass * self.length**2)
        spin = np.clip(spin + (falling * np.sin(angle) + turning * torque) * 0.05, -8, 8)
        return (angle + spin * 0.05, spin), -cost, False

    def draw(self, state: Numbers) -> list[Line]:
        return [[(-0.2, 0), (0.2, 0)], rod(state[0], self.length)]


class Acrobot:
    """Acrobot-v1, after Sutton and Barto's book: two links of 1 m and 1 kg."""

    steps, actions, goal = 500, 3, -100
    gravity = 9.8

    def start(self, rng: np.random.Generator) -> Any:
        return rng.uniform(-0.1, 0.1, 4)

    def observe(self, state: Numbers) -> Numbers:
        shoulder, elbow, *spins = state
        return np.cos(shoulder), np.sin(shoulder), np.cos(elbow), np.sin(elbow), *spins

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        def slopes(state: Numbers) -> Numbers:
            shoulder, elbow, first, second = state
            cosine, bend = np.cos(elbow), np.sin(elbow) * 0.5
            inertia, coupling = 3.5 + cosine, 1.25 + cosine * 0.5
            outer = 0.5 * self.gravity * np.sin(shoulder + elbow)
            whirl = bend * second * (second + 2 * first)
            inner, ratio = 1.5 * self.gravity * np.sin(shoulder) + outer - whirl, coupling / inertia
            torque = action[0] - 1 + ratio * inner - bend * first**2 - outer
            turn = torque / (1.25 - coupling * ratio)
            return first, second, -(coupling * turn + inner) / inertia, turn

        shoulder, elbow, first, second = runge_kutta(slopes, state, 0.2)
        spins = np.clip(first, -4 * np.pi, 4 * np.pi), np.clip(second, -9 * np.pi, 9 * np.pi)
        above = np.cos(shoulder) + np.cos(shoulder + elbow) < -1
        return (_wrapped(shoulder), _wrapped(elbow), *spins), np.where(above, 0, -1), above

    def draw(self, state: Numbers) -> list[Line]:
        upper = rod(np.pi - state[0], 1)
        return [[(-2, 1), (2, 1)], upper, rod(np.pi - state[0] - state[1], 1, upper[1])]


class _Car:
    """After Moore (1990)."""

    gravity = 0.0025

    def start(self, rng: np.random.Generator) -> Any:
        return rng.uniform(-0.6, -0.4), 0

    def observe(self, state: Numbers) -> Numbers:
        return state

    def driven(self, state: Numbers, push: Any, flag: float) -> Numbers:
        """The new state, and whether the car has reached the flag."""
        x, speed = state
        speed = np.clip(speed + push - self.gravity * np.cos(3 * x), -0.07, 0.07)
        x = np.clip(x + speed, -1.2, 0.6)
        speed = np.where((x <= -1.2) & (speed < 0), 0, speed)
        return (x, speed), (x >= flag) & (speed >= 0)

    def draw(self, state: Numbers) -> list[Line]:
        def road(start: float, end: float) -> Line:
            return [(x, np.sin(3 * x) / 3) for x in np.linspace(start, end)]

        return [road(-1.2, 0.6), road(state[0] - 0.03, state[0] + 0.03)]


class MountainCar(_Car):
    """MountainCar-v0."""

    steps, actions, goal = 200, 3, -110
    force = 0.001

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        state, arrived = self.driven(state, (action[0] - 1) * self.force, 0.5)
        return state, -1, arrived


class MountainCarContinuous(_Car):
    """MountainCarContinuous-v0."""

    steps, actions, goal = 999, ((-1.0, 1.0),), 90
    force = 0.0015

    def step(self, state: Numbers, action: Numbers) -> Numbers:
        state, arrived = self.driven(state, action[0] * self.force, 0.45)
        return state, 100 * arrived - 0.1 * action[0] ** 2, arrived
