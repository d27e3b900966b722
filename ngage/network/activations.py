"""The activations, and all that is known of each. Their kernels are in engine/activations.py."""

from collections.abc import Callable
from enum import StrEnum
from math import inf
from typing import NamedTuple


class Facts(NamedTuple):
    at_zero: float
    bounds: tuple[float, float]  # of its values
    numpy: str  # an expression in `x`, for the Python export
    onnx: Callable[[Callable[..., str], str], str]  # given `op(operator, *operands)` and x
    piecewise_constant: bool = False


class Activation(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    TANH = "tanh"
    RELU = "relu"
    STEP = "step"
    FLOOR = "floor"
    CLAMP = "clamp"

    @property
    def facts(self) -> Facts:
        return _FACTS[self]

    @property
    def has_slope(self) -> bool:
        """Whether a gradient passes through it anywhere. One that has no slope jumps instead."""
        return not self.facts.piecewise_constant


_FACTS = {
    Activation.LINEAR: Facts(0.0, (-inf, inf), "x", lambda op, x: x),
    Activation.LOGISTIC: Facts(
        0.5, (0, 1), "1 / (1 + np.exp(-np.maximum(x, -700)))", lambda op, x: op("Sigmoid", x)
    ),
    Activation.TANH: Facts(0.0, (-1, 1), "np.tanh(x)", lambda op, x: op("Tanh", x)),
    Activation.RELU: Facts(0.0, (0, inf), "np.maximum(x, 0)", lambda op, x: op("Relu", x)),
    Activation.STEP: Facts(
        0.0,
        (0, 1),
        "np.heaviside(x, 0)",
        lambda op, x: op("Where", op("Greater", x, 0.0), 1.0, op("Relu", x)),  # Sign hides a NaN
        piecewise_constant=True,
    ),
    Activation.FLOOR: Facts(
        0.0, (-inf, inf), "np.floor(x)", lambda op, x: op("Floor", x), piecewise_constant=True
    ),
    Activation.CLAMP: Facts(0.0, (0, 1), "np.clip(x, 0, 1)", lambda op, x: op("Clip", x, 0.0, 1.0)),
}
