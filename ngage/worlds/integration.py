"""For worlds whose physics is a differential equation."""

from collections.abc import Callable, Sequence
from typing import Any

Numbers = Sequence[Any]


def runge_kutta(slopes: Callable[[Numbers], Numbers], state: Numbers, dt: float) -> Numbers:
    """The state after one step of the classical method of fourth order."""

    def ahead(rates: Numbers, time: float) -> Numbers:
        return [value + rate * time for value, rate in zip(state, rates, strict=True)]

    k1 = slopes(state)
    k2 = slopes(ahead(k1, dt / 2))
    k3 = slopes(ahead(k2, dt / 2))
    k4 = slopes(ahead(k3, dt))
    return ahead([a + d + 2 * (b + c) for a, b, c, d in zip(k1, k2, k3, k4, strict=True)], dt / 6)
