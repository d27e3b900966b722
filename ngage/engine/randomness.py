"""Random numbers for kernels, where a call into numpy's generators would cost more than the work.

A stream is one uint64 in an array, advanced by SplitMix64 (Steele, Lea and Flood, 2014).
"""

import math

import numpy as np
from numpy.typing import NDArray

from ngage.engine.elementary import log, sine_and_cosine
from ngage.engine.jit import inlined
from ngage.engine.simd import Float32s, as_rows, sqrt

Stream = NDArray[np.uint64]

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

_LANES = 16
NORMALS_AT_ONCE = 2 * _LANES


def new_stream(rng: np.random.Generator) -> Stream:
    return rng.integers(2**64, size=1, dtype=np.uint64)


def generator_from(stream: Stream) -> np.random.Generator:
    """A generator for Python's use. The stream moves on, so it alone need be kept."""
    rng = np.random.default_rng(stream)
    stream[:] = new_stream(rng)
    return rng


@inlined
def mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * _MIX_1
    z = (z ^ (z >> np.uint64(27))) * _MIX_2
    return np.uint64(z ^ (z >> np.uint64(31)))


@inlined
def bits(stream: Stream) -> np.uint64:
    z = stream[0] + _GAMMA
    stream[0] = z
    return mix(z)


@inlined
def uniform(stream: Stream) -> float:
    """In [0, 1)."""
    return float(np.int64(bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: Stream, bound: int) -> np.uint64:
    """One of 0 to bound - 1, for a bound far below 2**32."""
    return ((bits(stream) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@inlined
def fill_normal(stream: Stream, noise: Float32s) -> None:
    """Fill an array, whose length is a multiple of NORMALS_AT_ONCE, by Box and Muller's method."""
    half, state = len(noise) // 2, stream[0]
    radii, angles = noise[:half], noise[half:]
    for index in range(half):
        state += _GAMMA
        drawn = mix(state)
        radii[index], angles[index] = np.int32(drawn >> np.uint64(33)), np.int32(drawn)
    stream[0] = state
    first, second = as_rows(radii, _LANES), as_rows(angles, _LANES)
    for row in range(half // _LANES):
        radius = sqrt(log((first[row] + 0.5) * 2.0**-31) * -2.0)
        sine, cosine = sine_and_cosine(second[row] * (math.pi * 2.0**-31))
        first[row], second[row] = radius * sine, radius * cosine


@inlined
def normal(stream: Stream) -> float:
    """One at a time, which costs as much as dozens from `fill_normal`."""
    radius = math.sqrt(-2 * math.log1p(-uniform(stream)))
    return radius * math.cos(2 * math.pi * uniform(stream))
