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
from ngage.optimizers.stagnation_kernels import note_scores
from ngage.tasks.evaluator import EVALUATING

_NOISE = 2048  # normals that are drawn together, few enough to stay in the L1 cache


class Breeding(NamedTuple):
    sigmas: Float32s  # each weight's; 0 for one that cannot change
    elite: int
    reals: Indices  # the weights that evolve freely
    integers: Indices
    low: Float32s  # each weight's range
    high: Float32s


class Population(NamedTuple):
    vectors: Float32s  # (individuals, weights)
    ranked: Indices  # one flag: whether the elite leads it, and the rest are still to be bred
    stream: Stream


@inlined
def _rank(scores: Floats, stream: Stream, lots: Indices, elite: Indices) -> None:
    """Fill `elite` with the best individuals in order. Ties fall at random.

    A rank is found by counting those ahead, which has no branches to mispredict.
    """
    for individual in range(len(scores)):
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
def ask(breeding: Breeding, population: Population) -> None:
    """Replace all but the elite with its children."""
    vectors, ranked, stream = population
    if not ranked[0]:
        return
    ranked[0], brood = 0, 1 + _NOISE // vectors.shape[1]
    noise = np.empty(brood * vectors.shape[1] + NORMALS_AT_ONCE, np.float32)
    for first in range(breeding.elite, len(vectors), brood):
        _breed(breeding, vectors[: breeding.elite], vectors[first : first + brood], noise, stream)


@kernel()
def tell(breeding: Breeding, population: Population, scores: Floats) -> None:
    """Bring the elite to the front, in order."""
    vectors, ranked, stream = population
    elite = np.empty(breeding.elite, np.int64)
    _rank(scores, stream, np.empty(len(scores), np.int64), elite)
    parents = np.empty((len(elite), vectors.shape[1]), np.float32)
    for rank in range(len(elite)):
        copy_vector(vectors[elite[rank]], parents[rank])
    for rank in range(len(elite)):
        copy_vector(parents[rank], vectors[rank])
    ranked[0] = 1


@kernel()
def restart(breeding: Breeding, population: Population) -> None:
    vectors, ranked, stream = population
    low, high, ranked[0] = breeding.low, breeding.high, 0
    for vector in vectors:
        for at in breeding.reals:
            vector[at] = low[at] + uniform(stream) * (high[at] - low[at])
        for at in breeding.integers:
            vector[at] = low[at] + math.floor(uniform(stream) * (high[at] - low[at] + 1))


_VECTOR, _INDICES, _FLOATS = types.float32[::1], types.int64[::1], types.float64[::1]
_BREEDING = types.NamedTuple((_VECTOR, types.int64, _INDICES, _INDICES, _VECTOR, _VECTOR), Breeding)
_POPULATION = types.NamedTuple((types.float32[:, ::1], _INDICES, types.uint64[::1]), Population)
_EVALUATOR = (types.FunctionType(EVALUATING), BATCH, _VECTOR)
_LIMITS = (types.int64, types.float64, types.float64)
_OUTCOME = types.Tuple((types.int64, types.float64))


@kernel(_OUTCOME(_BREEDING, _POPULATION, *_EVALUATOR, _FLOATS, _FLOATS, _VECTOR, *_LIMITS))
def run_generations(
    breeding: Breeding,
    population: Population,
    evaluate: Any,
    batch: Batch,
    data: Float32s,
    levels: Floats,
    flat: Floats,
    best: Float32s,
    generations: int,
    stop_at: float,
    restart_after: float,
) -> tuple[int, float]:
    """Until a limit is reached. Gives the generations that were run, and the score of `best`."""
    scores, done, estimate = np.empty(len(population.vectors)), 0, -math.inf
    while done < generations and estimate < stop_at and flat[0] < restart_after:
        ask(breeding, population)
        evaluate(batch, data, population.vectors, population.stream, scores)
        score = scores[note_scores(scores, levels, flat)[0]]
        tell(breeding, population, scores)
        if score >= estimate:
            estimate = score
            copy_vector(population.vectors[0], best)
        done += 1
    return done, estimate
