"""How a task scores a whole population of weight vectors for one topology."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from numba import types

from ngage.engine.batch import BATCH, Batch
from ngage.engine.randomness import Stream
from ngage.engine.simd import Singles
from ngage.network import Floats

SCORING = types.none(
    BATCH, types.float32[::1], types.float32[:, ::1], types.uint64[::1], types.float64[::1]
)


class Scorer(Protocol):
    def __call__(self, population: Singles, stream: Stream, scores: Floats) -> int:
        """Fill in a score for each row of the population, and give the steps that it took."""


class CompiledScorer(NamedTuple):
    """A scorer that a compiled loop can call, without coming back to Python.

    The kernel has the signature `SCORING`. `data` is whatever it needs, working memory included.
    """

    kernel: Callable[[Batch, Singles, Singles, Stream, Floats], None]
    batch: Batch
    data: Singles
    steps: int  # for one evaluation

    def __call__(self, population: Singles, stream: Stream, scores: Floats) -> int:
        self.kernel(self.batch, self.data, population, stream, scores)
        return len(population) * self.steps
