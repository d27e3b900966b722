"""Scoring one generation from Python, with an ear open for the end of the run."""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.randomness import Stream
from ngage.engine.simd import Singles
from ngage.learning.protocol import Halt
from ngage.network import Floats
from ngage.tasks import Task
from ngage.tasks.scorer import Scorer


class Scored(NamedTuple):
    scores: Floats  # minus infinity for NaN, and for the vectors that a halt left out
    evaluations: int
    steps: int


def score_generation(
    task: Task, scorer: Scorer, population: Singles, stream: Stream, halt: Halt
) -> Scored:
    together = (task.pace and task.pace.together) or len(population)
    scores, start = np.full(len(population), -math.inf), stream.copy()
    done = steps = 0
    while done < len(population) and not (done and halt()):
        part = slice(done, min(done + together, len(population)))
        stream[:] = start  # so that every part meets the same episodes
        done, steps = part.stop, steps + scorer(population[part], stream, scores[part])
    return Scored(np.fmax(scores, -math.inf), done, steps)
