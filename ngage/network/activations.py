"""The activations, and all that is known of each. Their kernels are in engine/activations.py."""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np


class Facts(NamedTuple):
    function: Callable[[Any], Any]  # on numbers and arrays
    bounds: tuple[float, float]  # of its values
    numpy: str  # the same as an expression in `x`, for the Python export
    onnx: Callable[[Callable[..., str], str], str]  # given `op(operator, *operands)` and x
    c: str  # an expression in `x`, where {f} marks the functions of float
    piecewise_constant: bool = False


class Activation(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    TANH = "tanh"
    RELU = "relu"
    STEP = "step"
    FLOOR = "floor"
    CLAMP = "clamp"
    SINE = "sine"
    GAUSSIAN = "gaussian"
    ABS = "abs"

    @property
    def facts(self) -> Facts:
        return _FACTS[self]

    @cached_property
    def at_zero(self) -> float:
        return float(self.facts.function(0.0))

    @property
    def has_slope(self) -> bool:
        """Whether a gradient passes through it anywhere. One that has no slope jumps instead."""
        return not self.facts.piecewise_constant


_FACTS = {
    Activation.LINEAR: Facts(lambda x: x, (-inf, inf), "x", lambda op, x: x, "x"),
    Activation.LOGISTIC: Facts(
        lambda x: 1 / (1 + np.exp(-np.maximum(x, -700))),
        (0, 1),
        "1 / (1 + np.exp(-np.maximum(x, -700)))",
        lambda op, x: op("Sigmoid", x),
        "1 / (1 + exp{f}(-x))",
    ),
    Activation.TANH: Facts(
        np.tanh, (-1, 1), "np.tanh(x)", lambda op, x: op("Tanh", x), "tanh{f}(x)"
    ),
    Activation.RELU: Facts(
        lambda x: np.maximum(x, 0),
        (0, inf),
        "np.maximum(x, 0)",
        lambda op, x: op("Relu", x),
        "x < 0 ? 0 : x",
    ),
    Activation.STEP: Facts(
        lambda x: np.heaviside(x, 0),
        (0, 1),
        "np.heaviside(x, 0)",
        lambda op, x: op("Where", op("Greater", x, 0.0), 1.0, op("Relu", x)),  # Sign hides a NaN
        "x > 0 ? 1 : x < 0 ? 0 : x",
        piecewise_constant=True,
    ),
    Activation.FLOOR: Facts(
        np.floor,
        (-inf, inf),
        "np.floor(x)",
        lambda op, x: op("Floor", x),
        "floor{f}(x)",
        piecewise_constant=True,
    ),
    Activation.CLAMP: Facts(
        lambda x: np.clip(x, 0, 1),
        (0, 1),
        "np.clip(x, 0, 1)",
        lambda op, x: op("Clip", x, 0.0, 1.0),
        "x < 0 ? 0 : x > 1 ? 1 : x",
    ),
    Activation.SINE: Facts(np.sin, (-1, 1), "np.sin(x)", lambda op, x: op("Sin", x), "sin{f}(x)"),
    Activation.GAUSSIAN: Facts(
        lambda x: np.exp(-x * x),
        (0, 1),
        "np.exp(-x * x)",
        lambda op, x: op("Exp", op("Neg", op("Mul", x, x))),
        "exp{f}(-x * x)",
    ),
    Activation.ABS: Facts(np.abs, (0, inf), "np.abs(x)", lambda op, x: op("Abs", x), "fabs{f}(x)"),
}
