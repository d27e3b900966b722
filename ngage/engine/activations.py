"""The activations, on vectors of either precision. NaN stays NaN in all of them."""

import math

from ngage.engine.elementary import at_least, between, exp, exp_parts, log, sine
from ngage.engine.jit import inlined
from ngage.engine.simd import Rows, Vector, absolute, filled, floor, multiply_add, where
from ngage.network import Activation

# A code is a place in `Activation`. One that is missing here fails the import.
LINEAR, LOGISTIC, TANH, RELU, STEP, FLOOR, CLAMP, SINE, GAUSSIAN, ABS = range(len(Activation))
# Their slopes need the sum. Each neuron of these is a tile, so their code is compiled only once.
ALONE = (SINE, GAUSSIAN, ABS)
CODES = {activation: code for code, activation in enumerate(Activation)}


@inlined
def activate(code: int, x: Vector) -> Vector:
    """For those that are ALONE it gives x, and `activate_alone` must follow."""
    if code == LOGISTIC:
        scale, c, r = exp_parts(x)
        odds = scale * (c + r)
        return odds / (odds + (c - r))
    if code == LINEAR:
        return x
    if code == TANH:
        # Written so that nothing cancels near 0, and no rounding carries it past 1 or -1.
        scale, c, r = exp_parts(x + x)
        excess, below = multiply_add(scale - 1.0, c + r, r + r), (c + r) - (r + r)
        return excess / (excess + (below + below))
    if code == RELU:
        return at_least(x, 0.0)
    if code == STEP:
        return where(x > 0.0, 1.0, at_least(x, 0.0))
    if code == FLOOR:
        return floor(x)
    if code == CLAMP:
        return between(x, 0.0, 1.0)
    return x


@inlined
def activate_alone(code: int, x: Vector) -> Vector:
    if code == SINE:
        return sine(x)
    return exp(0.0 - x * x) if code == GAUSSIAN else absolute(x)


@inlined
def slope(code: int, y: Vector) -> Vector:
    """An activation's derivative at the point where its value is y; for those ALONE, 1."""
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
    return filled(y, 0.0) if code in (STEP, FLOOR) else one


@inlined
def slope_alone(code: int, x: Vector, y: Vector) -> Vector:
    if code == SINE:
        return sine(x + math.pi / 2)
    if code == GAUSSIAN:
        return x * y * -2.0
    return where(x < 0.0, -1.0, where(x > 0.0, filled(y, 1.0), 0.0))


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
