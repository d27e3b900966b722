"""A task's compiled scoring of a whole population, which one compiled loop can call."""

from collections.abc import Callable
from typing import NamedTuple

from numba import types

from ngage.engine.batch import BATCH, Batch
from ngage.engine.randomness import Stream
from ngage.engine.simd import Singles
from ngage.network import Floats

SCORING = types.none(
    BATCH, types.float32[::1], types.float32[:, ::1], types.uint64[::1], types.float64[::1]
)


class Scorer(NamedTuple):
    """`kernel(batch, data, population, stream, scores)` fills in one score a weight vector.

    The kernel has the signature `SCORING`. `data` is whatever it needs, working memory included.
    """

    kernel: Callable[[Batch, Singles, Singles, Stream, Floats], None]
    batch: Batch
    data: Singles
    steps: int  # for one evaluation
