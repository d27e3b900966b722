"""How a task scores a whole population of weight vectors for one topology."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from numba import types

from ngage.engine.batch import BATCH, Batch
from ngage.engine.randomness import Stream
from ngage.engine.simd import Float32s
from ngage.network import Floats

EVALUATING = types.none(
    BATCH, types.float32[::1], types.float32[:, ::1], types.uint64[::1], types.float64[::1]
)


class Evaluator(Protocol):
    def __call__(self, population: Float32s, stream: Stream, scores: Floats) -> int:
        """Fill in a score for each row of the population, and give the steps that it took."""


class CompiledEvaluator(NamedTuple):
    """A evaluator that a compiled loop can call, without coming back to Python.

    The kernel has the signature `EVALUATING`. `data` is whatever it needs, working memory included.
    """

    kernel: Callable[[Batch, Float32s, Float32s, Stream, Floats], None]
    batch: Batch
    data: Float32s
    steps: int  # for one evaluation

    def __call__(self, population: Float32s, stream: Stream, scores: Floats) -> int:
        self.kernel(self.batch, self.data, population, stream, scores)
        return len(population) * self.steps
