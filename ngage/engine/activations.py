"""The activations, on vectors of either precision. NaN stays NaN in all of them."""

import math

from ngage.engine.jit import inlined
from ngage.engine.simd import (
    Rows,
    Vector,
    filled,
    floor,
    is_single,
    log,
    low_bits_as_exponent,
    multiply_add,
    where,
)

NAMES = ("linear", "logistic", "tanh", "relu", "step", "floor", "clamp")
LINEAR, LOGISTIC, TANH, RELU, STEP, FLOOR, CLAMP = range(len(NAMES))

_LOG2_E = 1 / math.log(2)
# ln 2 as a short head, whose multiples are exact, and the rest.
_LN2_HEAD, _LN2_REST = 0.693359375, -2.1219444005469058e-4
_TAYLOR = tuple(1 / math.factorial(power) for power in range(14))


@inlined
def _at_least(x: Vector, low: float) -> Vector:
    return where(x < low, low, x)


@inlined
def _between(x: Vector, low: float, high: float) -> Vector:
    return _at_least(where(x > high, high, x), low)


@inlined
def _exp_parts(x: Vector) -> tuple[Vector, Vector, Vector]:
    """A power of two s, and r and p, such that exp(x) = s (1 + r p) with |r| <= ln(2) / 2."""
    single = is_single(x)
    reach = 80.0 if single else 700.0
    x = _between(x, -reach, reach)
    # Adding this rounds to an integer, and leaves it in the low bits as a biased exponent.
    rounder = 1.5 * 2.0**23 + 127 if single else 1.5 * 2.0**52 + 1023
    shifted = multiply_add(x, _LOG2_E, rounder)
    k = shifted - rounder
    if single:
        r = multiply_add(k, -_LN2_HEAD - _LN2_REST, x)
    else:
        r = multiply_add(k, -_LN2_REST, multiply_add(k, -_LN2_HEAD, x))
    p = filled(x, _TAYLOR[6])
    if not single:
        p = filled(x, _TAYLOR[13])
        for power in range(12, 5, -1):
            p = multiply_add(p, r, _TAYLOR[power])
    for power in range(5, 0, -1):
        p = multiply_add(p, r, _TAYLOR[power])
    return low_bits_as_exponent(shifted), r, p


@inlined
def activate(code: int, x: Vector) -> Vector:
    if code == LOGISTIC:
        scale, r, p = _exp_parts(x * -1.0)
        return 1.0 / multiply_add(scale * r, p, scale + 1.0)
    if code == LINEAR:
        return x
    if code == TANH:
        scale, r, p = _exp_parts(x + x)
        exp_minus_one = multiply_add(scale * r, p, scale - 1.0)
        return exp_minus_one / (exp_minus_one + 2.0)
    if code == RELU:
        return _at_least(x, 0.0)
    if code == STEP:
        return where(x > 0.0, 1.0, _at_least(x, 0.0))
    if code == FLOOR:
        return floor(x)
    return _between(x, 0.0, 1.0)


@inlined
def slope(code: int, y: Vector) -> Vector:
    """An activation's derivative at the point where its value is y."""
    if code == LOGISTIC:
        return y * (1.0 - y)
    if code == TANH:
        return 1.0 - y * y
    one = filled(y, 1.0)
    if code == LINEAR:
        return one
    if code == RELU:
        return where(y > 0.0, one, 0.0)
    if code == CLAMP:
        return where(y * (1.0 - y) > 0.0, one, 0.0)
    return filled(y, 0.0)


@inlined
def exp(x: Vector) -> Vector:
    scale, r, p = _exp_parts(x)
    return multiply_add(scale * r, p, scale)


@inlined
def softmax_terms(logits: Rows, count: int, stride: int) -> tuple[Vector, Vector]:
    """The largest logit, and the sum over all of exp(logit - largest)."""
    largest = logits[0]
    for index in range(1, count):
        largest = where(logits[index * stride] > largest, logits[index * stride], largest)
    total = filled(largest, 0.0)
    for index in range(count):
        total += exp(logits[index * stride] - largest)
    return largest, total


@inlined
def log_sum_exp(logits: Rows, count: int, stride: int) -> Vector:
    largest, total = softmax_terms(logits, count, stride)
    return largest + log(total)
