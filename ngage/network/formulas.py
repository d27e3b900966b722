"""Weights that are computed from others, such as `-w`. Their kernels are in engine/formulas.py."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ngage.network.activations import Activation
from ngage.network.weights import Floats

WEIGHT, NUMBER = "weight", "number"


class Formula(NamedTuple):
    """One of a list: a weight, a number, or an operation on the results of earlier ones."""

    operation: str
    operands: tuple[int, ...] = ()  # for a weight, its index among the weights
    number: float = 0.0


class Operation(NamedTuple):
    operands: int
    function: Callable[..., Any]


def _reflect(x: Floats, low: Floats, high: Floats) -> Floats:
    """Within the bounds x itself, and outside them its mirror image, which has a gradient."""
    span = high - low
    folded = np.clip(high - np.abs((x - low) % (2 * span) - span), low, high)
    return np.where((low <= x) & (x <= high), x, folded)


OPERATIONS = {
    "add": Operation(2, np.add),
    "subtract": Operation(2, np.subtract),
    "multiply": Operation(2, np.multiply),
    "divide": Operation(2, np.divide),
    "exp": Operation(1, np.exp),
    "log": Operation(1, np.log),
    "reflect": Operation(3, _reflect),
} | {each.value: Operation(1, each.facts.function) for each in Activation}


def results_of(formulas: Sequence[Formula], weights: Floats) -> list[Any]:
    """The weights are the last axis, and each result has the others."""
    results: list[Any] = []
    with np.errstate(all="ignore"):
        for operation, operands, number in formulas:
            if operation == WEIGHT:
                results.append(weights[..., operands[0]])
            elif operation == NUMBER:
                results.append(number)
            else:
                results.append(OPERATIONS[operation].function(*[results[at] for at in operands]))
    return results
