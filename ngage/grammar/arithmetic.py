"""Arithmetic on numbers, which is done at once, and on weights, which makes a formula."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from ngage.grammar.builder import Builder, Refusal
from ngage.grammar.values import show
from ngage.grammar.weights import Numeric
from ngage.network import Activation

_ON_WEIGHTS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
LIFTED = tuple(_ON_WEIGHTS)
ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EQUALITIES = {"==": operator.eq, "!=": operator.ne}
_ON_PLAIN_VALUES = ARITHMETIC | ORDERINGS | EQUALITIES


def operate(builder: Builder, symbol: str, left: Any, right: Any) -> Any:
    """A binary operator on anything but sets. A weight with 0 or 1 makes no needless formula."""
    if symbol in _ON_WEIGHTS and not _are_numbers(left, right):
        if symbol == "*" and 0.0 in (left, right):
            return 0.0
        neutral = 0.0 if symbol in "+-" else 1.0
        if right == neutral or (left == neutral and symbol in "+*"):
            return left if right == neutral else right
        if right == 0.0:
            raise Refusal("division by zero")
        if symbol == "-" and left == 0.0:
            symbol, left = "*", -1.0
        if symbol == "*" and isinstance(right, float):  # a multiple has one form
            left, right = right, left
        return builder.compute(_ON_WEIGHTS[symbol], left, right)
    try:
        result = _ON_PLAIN_VALUES[symbol](left, right)
    except ZeroDivisionError:
        raise Refusal("division by zero") from None
    if not math.isfinite(result):
        raise Refusal("this number is too large")
    return result


def activate(builder: Builder, activation: Activation, x: Numeric) -> Numeric:
    if isinstance(x, float):
        with np.errstate(all="ignore"):
            return float(activation.facts.function(x))
    return x if activation is Activation.LINEAR else builder.compute(activation.value, x)


def power(builder: Builder, base: Numeric, exponent: Numeric) -> Numeric:
    if isinstance(base, float) and isinstance(exponent, float):
        return _checked(math.pow, f"{show(base)} ** {show(exponent)}", base, exponent)
    if not (isinstance(exponent, float) and exponent.is_integer()):
        if base == 0.0:
            return 0.0
        if isinstance(base, float) and base < 0:
            raise Refusal(f"{show(base)} is below 0, so its power cannot be a weight")
        return exp(builder, operate(builder, "*", exponent, log(builder, base)))
    result: Numeric = 1.0  # by squaring, which also serves a base below 0
    for digit in f"{int(abs(exponent)):b}":
        result = operate(builder, "*", result, result)
        result = operate(builder, "*", result, base) if digit == "1" else result
    return operate(builder, "/", 1.0, result) if exponent < 0 else result


def exp(builder: Builder, x: Numeric) -> Numeric:
    if isinstance(x, float):
        return _checked(math.exp, f"exp({show(x)})", x)
    return builder.compute("exp", x)


def log(builder: Builder, x: Numeric) -> Numeric:
    if isinstance(x, float):
        return _checked(math.log, f"log({show(x)})", x)
    return builder.compute("log", x)


def sqrt(builder: Builder, x: Numeric) -> Numeric:
    if isinstance(x, float):
        return _checked(math.sqrt, f"sqrt({show(x)})", x)
    return power(builder, x, 0.5)


def sin(builder: Builder, x: Numeric) -> Numeric:
    return activate(builder, Activation.SINE, x)


def cos(builder: Builder, x: Numeric) -> Numeric:
    if isinstance(x, float):
        return math.cos(x)
    return sin(builder, operate(builder, "+", x, math.pi / 2))


def maximum(builder: Builder, *values: Any) -> Any:
    return max(values) if _are_numbers(*values) else _extreme(builder, "+", values)


def minimum(builder: Builder, *values: Any) -> Any:
    return min(values) if _are_numbers(*values) else _extreme(builder, "-", values)


def _extreme(builder: Builder, symbol: str, values: tuple[Numeric, ...]) -> Numeric:
    def of_two(a: Numeric, b: Numeric) -> Any:
        gap = operate(builder, "-", *((b, a) if symbol == "+" else (a, b)))
        return operate(builder, symbol, a, activate(builder, Activation.RELU, gap))

    return reduce(of_two, values)


def _are_numbers(*values: Numeric) -> bool:
    return all(isinstance(value, float) for value in values)


def _checked(function: Callable[..., float], written: str, *numbers: float) -> float:
    try:
        return function(*numbers)
    except OverflowError:
        raise Refusal("this number is too large") from None
    except ValueError:
        raise Refusal(f"{written} has no value") from None
