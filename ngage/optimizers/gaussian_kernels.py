"""The compiled loop of the Gaussian EA."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from ngage.engine.batch import BATCH, Batch
from ngage.engine.jit import inlined, kernel
from ngage.engine.memory import copy_vector
from ngage.engine.program import Indices
from ngage.engine.randomness import NORMALS_AT_ONCE, Stream, below, bits, fill_normal, uniform
from ngage.engine.simd import Float32s
from ngage.network import Floats
from ngage.tasks.evaluator import EVALUATING

# The entries of State.marks.
BEST, LEVEL, FLAT = range(3)

_NOISE = 2048  # normals that are drawn together, few enough to stay in the L1 cache


class Breeding(NamedTuple):
    sigmas: Float32s  # each weight's; 0 for one that cannot change
    elite: int
    patience: float  # generations without a better score before a restart
    reals: Indices  # the weights that evolve freely
    integers: Indices
    low: Float32s  # each weight's range
    high: Float32s


class State(NamedTuple):
    population: Float32s  # (individuals, weights), not yet scored
    best: Float32s  # the latest weight vector to score marks[BEST]
    marks: Floats  # LEVEL is the top score since the last restart, FLAT the generations since
    stream: Stream


@inlined
def _rank(scores: Floats, stream: Stream, lots: Indices, elite: Indices) -> None:
    """Fill `elite` with the best individuals in order. Ties fall at random; NaN comes last.

    A rank is found by counting those ahead, which has no branches to mispredict.
    """
    for individual in range(len(scores)):
        scores[individual] = -math.inf if math.isnan(scores[individual]) else scores[individual]
        lots[individual] = bits(stream)  # a stream never repeats itself, so neither do ranks
    too_low = -math.inf
    for individual in range(len(scores)):
        score, lot, ahead = scores[individual], lots[individual], 0
        if score < too_low:
            continue
        for rival in range(len(scores)):
            ahead += (scores[rival] > score) | ((scores[rival] == score) & (lots[rival] > lot))
        if ahead < len(elite):
            elite[ahead] = individual
        else:
            too_low = score


@inlined
def _redraw(breeding: Breeding, vector: Float32s, stream: Stream) -> None:
    low, high = breeding.low, breeding.high
    for at in breeding.reals:
        vector[at] = low[at] + uniform(stream) * (high[at] - low[at])
    for at in breeding.integers:
        vector[at] = low[at] + math.floor(uniform(stream) * (high[at] - low[at] + 1))


@inlined
def _breed(
    breeding: Breeding, parents: Float32s, children: Float32s, noise: Float32s, stream: Stream
) -> None:
    sigmas, low, high = breeding.sigmas, breeding.low, breeding.high
    fill_normal(stream, noise[: children.size + -children.size % NORMALS_AT_ONCE])
    for index in range(len(children)):
        # The better of two draws: a chance that falls linearly with rank.
        parent = parents[min(below(stream, len(parents)), below(stream, len(parents)))]
        child, own = children[index], noise[index * len(sigmas) :]
        for at in range(len(child)):
            child[at] = parent[at] + sigmas[at] * own[at]
        for at in breeding.integers:
            # Rounding at random lets an integer move under any sigma.
            child[at] = min(max(np.floor(child[at] + uniform(stream)), low[at]), high[at])


@kernel()
def tell(breeding: Breeding, state: State, scores: Floats) -> None:
    """Replace the population, whose scores these are, with the next generation."""
    population, best, marks, stream = state
    elite = np.empty(breeding.elite, np.int64)
    _rank(scores, stream, np.empty(len(scores), np.int64), elite)
    top = scores[elite[0]]
    if top >= marks[BEST]:
        marks[BEST] = top
        copy_vector(population[elite[0]], best)
    marks[FLAT] = 0 if top > marks[LEVEL] else marks[FLAT] + 1
    marks[LEVEL] = max(top, marks[LEVEL])

    if marks[FLAT] >= breeding.patience:
        marks[LEVEL], marks[FLAT] = -math.inf, 0
        for individual in range(len(population)):
            _redraw(breeding, population[individual], stream)
        return

    parents = np.empty((len(elite), population.shape[1]), np.float32)
    for rank in range(len(elite)):
        copy_vector(population[elite[rank]], parents[rank])
    for rank in range(len(elite)):
        copy_vector(parents[rank], population[rank])
    brood = 1 + _NOISE // population.shape[1]
    noise = np.empty(brood * population.shape[1] + NORMALS_AT_ONCE, np.float32)
    for first in range(len(elite), len(population), brood):
        _breed(breeding, parents, population[first : first + brood], noise, stream)


_FLOAT32S, _INDICES = types.float32[::1], types.int64[::1]
_BREEDING = types.NamedTuple(
    (_FLOAT32S, types.int64, types.float64, _INDICES, _INDICES, _FLOAT32S, _FLOAT32S), Breeding
)
_STATE = types.NamedTuple(
    (types.float32[:, ::1], _FLOAT32S, types.float64[::1], types.uint64[::1]), State
)


@kernel(
    types.int64(
        _BREEDING,
        _STATE,
        types.FunctionType(EVALUATING),
        BATCH,
        _FLOAT32S,
        types.int64,
        types.float64,
    )
)
def run_generations(
    breeding: Breeding,
    state: State,
    score: Any,
    batch: Batch,
    data: Float32s,
    generations: int,
    stop_at: float,
) -> int:
    """Run so many generations, or until one scores `stop_at`, and give how many were run."""
    scores = np.empty(len(state.population))
    for generation in range(generations):
        score(batch, data, state.population, state.stream, scores)
        tell(breeding, state, scores)
        if state.marks[BEST] >= stop_at:
            return generation + 1
    return generations
