"""How a task scores a whole population of weight vectors for one topology."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numba import types

from ngage.engine.batch import BATCH, Batch
from ngage.engine.randomness import Stream
from ngage.engine.simd import Float32s
from ngage.network import Floats

EVALUATING = types.none(
    BATCH, types.float32[::1], types.float32[:, ::1], types.uint64[::1], types.float64[::1]
)


class Evaluation(NamedTuple):
    scores: Floats  # one for each vector; higher is better
    steps: int  # its cost: one network advanced by one input is a step
    fitted: Float32s | None = None  # the vectors as they were scored, if it fitted some weights


class Evaluator(Protocol):
    def __call__(self, population: Float32s, stream: Stream, /) -> Evaluation:
        """It leaves the population as it is, and takes any random draws from the stream."""


class CompiledEvaluator(NamedTuple):
    """An evaluator that a compiled loop can call, without coming back to Python.

    The kernel has the signature `EVALUATING`. `data` is whatever it needs, working memory included.
    """

    kernel: Callable[[Batch, Float32s, Float32s, Stream, Floats], None]
    batch: Batch
    data: Float32s
    steps: int  # for one vector

    def __call__(self, population: Float32s, stream: Stream) -> Evaluation:
        scores = np.empty(len(population))
        self.kernel(self.batch, self.data, population, stream, scores)
        return Evaluation(scores, len(population) * self.steps)
