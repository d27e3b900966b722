"""Making and copying the arrays that kernels work on."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ngage.engine.jit import inlined
from ngage.engine.simd import Float32s

_CACHE_LINE = 64


def aligned_zeros(size: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(size + _CACHE_LINE, dtype)
    return room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]


@inlined
def copy_vector(source: Float32s, target: Float32s) -> None:
    """A slice assignment checks for overlap, and takes many times as long."""
    for index in range(len(source)):
        target[index] = source[index]
