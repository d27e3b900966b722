"""Scoring one generation from Python, with an ear open for the end of the run."""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.randomness import Stream
from ngage.engine.simd import Float32s
from ngage.network import Floats, Network
from ngage.optimizers.population import widen
from ngage.optimizers.protocol import Halt
from ngage.tasks import Task
from ngage.tasks.evaluator import Evaluator
from ngage.tasks.monitor import monitor


class Scored(NamedTuple):
    scores: Floats  # minus infinity for NaN, and for the vectors that a halt left out
    evaluations: int
    steps: int


def score_generation(
    task: Task,
    network: Network,
    evaluator: Evaluator,
    population: Float32s,
    stream: Stream,
    halt: Halt,
) -> Scored:
    together = (task.pace and task.pace.together) or len(population)
    scores, start = np.full(len(population), -math.inf), stream.copy()
    done, steps, top = 0, 0, -math.inf
    while done < len(population) and not (done and halt()):
        part = slice(done, min(done + together, len(population)))
        stream[:] = start  # so that every part meets the same episodes
        done, steps = part.stop, steps + evaluator(population[part], stream, scores[part])
        # A spell of a task in Python may last long, or never end.
        if task.serial and (score := float(np.fmax.reduce(scores[part]))) > top:
            top, vector = score, population[np.nanargmax(scores)]
            monitor().estimated(network.with_weights(widen(network, vector)), score)
    return Scored(np.fmax(scores, -math.inf), done, steps)
