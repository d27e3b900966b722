"""exp, log, sine and cosine on vectors, where a library would be called once for each lane."""

import math

from ngage.engine.jit import inlined
from ngage.engine.simd import (
    Vector,
    bits_as_number,
    floor,
    is_single,
    low_bits_as_exponent,
    multiply_add,
    polynomial,
    where,
)

_LN2 = math.log(2)
# ln 2 as a short head, whose multiples are exact, and the rest.
_LN2_HEAD, _LN2_REST = 0.693359375, -2.1219444005469058e-4
# Pi likewise, in three parts.
_PI_HEAD, _PI_MIDDLE, _PI_REST = 3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7
# Adding one of these rounds to an integer, and leaves it in the low bits as a biased exponent.
_SINGLE_ROUNDER, _DOUBLE_ROUNDER = 1.5 * 2.0**23 + 127, 1.5 * 2.0**52 + 1023

# Taylor series in the square of the argument, the highest power first.
_COTH = (-691 / 653837184000, 1 / 23950080, -1 / 604800, 1 / 15120, -1 / 360, 1 / 6, 2.0)
_ATANH = tuple(1 / power for power in range(9, 0, -2))
_SINE = tuple((-1) ** half / math.factorial(2 * half + 1) for half in range(6, -1, -1))
_LONG_SINE = tuple((-1) ** half / math.factorial(2 * half + 1) for half in range(10, -1, -1))
_COSINE = tuple((-1) ** half / math.factorial(2 * half) for half in range(6, -1, -1))
# For float32: the slope that keeps exp's greatest relative error least, at 1e-6.
_SHORT_COTH = (0.166376, 2.0)


@inlined
def at_least(x: Vector, low: float) -> Vector:
    return where(x < low, low, x)


@inlined
def between(x: Vector, low: float, high: float) -> Vector:
    return at_least(where(x > high, high, x), low)


@inlined
def exp_parts(x: Vector) -> tuple[Vector, Vector, Vector]:
    """A power of two s, and c and r, such that exp(x) = s (c + r) / (c - r), with |r| < 0.35.

    c is r coth(r / 2), whose series is half as long as that of exp. The logistic and tanh get the
    division for nothing, since they have one anyway.
    """
    if is_single(x):
        x = between(x, -80.0, 80.0)
        shifted = multiply_add(x, 1 / _LN2, _SINGLE_ROUNDER)
        r = multiply_add(shifted - _SINGLE_ROUNDER, -_LN2, x)
        return low_bits_as_exponent(shifted), polynomial(r * r, _SHORT_COTH), r
    x = between(x, -700.0, 700.0)
    shifted = multiply_add(x, 1 / _LN2, _DOUBLE_ROUNDER)
    k = shifted - _DOUBLE_ROUNDER
    r = multiply_add(k, -_LN2_REST, multiply_add(k, -_LN2_HEAD, x))
    return low_bits_as_exponent(shifted), polynomial(r * r, _COTH), r


@inlined
def exp(x: Vector) -> Vector:
    scale, c, r = exp_parts(x)
    return scale * (c + r) / (c - r)


@inlined
def log(x: Vector) -> Vector:
    """For float32 from 1e-37 to 1e37, and NaN."""
    # x = m 2^k, with m between the square roots of 1/2 and 2.
    k = floor(multiply_add(bits_as_number(x), 2.0**-23, 2 - math.sqrt(2) - 127))
    m = x * low_bits_as_exponent(_SINGLE_ROUNDER - k)
    z = (m - 1.0) / (m + 1.0)
    return multiply_add(k, _LN2, (z + z) * polynomial(z * z, _ATANH))


@inlined
def sine(x: Vector) -> Vector:
    half_turns = floor(multiply_add(x, 1 / math.pi, 0.5))
    r = x - half_turns * _PI_HEAD - half_turns * _PI_MIDDLE - half_turns * _PI_REST
    odd = half_turns - 2.0 * floor(half_turns * 0.5)
    r = between(r, -1.6, 1.6) * (1.0 - 2.0 * odd)  # a huge x has lost all its digits
    series = polynomial(r * r, _SINE) if is_single(x) else polynomial(r * r, _LONG_SINE)
    return between(r * series, -1.0, 1.0)


@inlined
def sine_and_cosine(x: Vector) -> tuple[Vector, Vector]:
    """For float32 from -pi to pi, by way of the half angle."""
    half = x * 0.5
    sine, cosine = half * polynomial(half * half, _SINE), polynomial(half * half, _COSINE)
    return (sine + sine) * cosine, (cosine - sine) * (cosine + sine)
