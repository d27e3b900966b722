"""The compiled loop of the integer search."""

import math
from typing import NamedTuple

import numpy as np

from cfl.mdl.length_kernel import Measure, measure
from ngage.engine.jit import inlined, kernel
from ngage.engine.memory import copy_vector
from ngage.engine.program import Indices
from ngage.engine.randomness import Stream, below, normal, uniform
from ngage.engine.simd import Float32s
from ngage.network import Floats

_REAL_STEP = 0.3


class Moves(NamedTuple):
    weights: Indices  # those that are searched, grouped by the neuron that they feed
    groups: Indices  # where each group starts, and then the end
    whole: np.ndarray  # for every weight of the network, as are `low` and `high`
    low: Float32s
    high: Float32s
    temperatures: Floats  # of each walker, in bits
    patience: float


class Walkers(NamedTuple):
    """The last row of `vectors` and `lengths` is no walker, but the best that any has found."""

    vectors: Float32s
    lengths: Floats
    records: Floats  # each one's shortest since it last started
    flat: Floats  # generations since then
    stream: Stream


@inlined
def _redraw(moves: Moves, vector: Float32s, first: int, last: int, stream: Stream) -> None:
    """Integers are drawn uniformly, or as often with a leaning to zero, which costs least."""
    sparse = 0.6 * below(stream, 2)
    for at in moves.weights[first:last]:
        low, high = moves.low[at], moves.high[at]
        if not moves.whole[at]:
            vector[at] = low + uniform(stream) * (high - low)
        elif uniform(stream) < sparse:
            vector[at] = min(max(0.0, low), high)
        else:
            vector[at] = low + math.floor(uniform(stream) * (high - low + 1))


@inlined
def _move(moves: Moves, vector: Float32s, stream: Stream) -> None:
    """One or more of: a step of one weight, a new value for it, or new values for one neuron's."""
    while True:
        kind, pick = uniform(stream), int(np.int64(below(stream, len(moves.weights))))
        at = moves.weights[pick]
        if kind < 0.2:
            group = np.int64(below(stream, len(moves.groups) - 1))
            _redraw(moves, vector, moves.groups[group], moves.groups[group + 1], stream)
        elif not moves.whole[at]:
            vector[at] += _REAL_STEP * normal(stream)
        elif kind < 0.6:
            _redraw(moves, vector, pick, pick + 1, stream)
        else:
            step = 1 if uniform(stream) < 0.5 else -1
            vector[at] = min(max(vector[at] + step, moves.low[at]), moves.high[at])
        if uniform(stream) < 0.55:
            return


@kernel()
def walk(moves: Moves, walkers: Walkers, job: Measure, generations: int) -> None:
    vectors, lengths, records, flat, stream = walkers
    count = len(vectors) - 1
    proposals, allowed = vectors[:count].copy(), np.empty(count)
    for _ in range(generations):
        for walker in range(count):
            if flat[walker] >= moves.patience:
                # Every other walker goes to the best, to polish it; the rest start afresh.
                copy_vector(vectors[count], vectors[walker])
                if walker % 2:
                    _redraw(moves, vectors[walker], 0, len(moves.weights), stream)
                lengths[walker], records[walker], flat[walker] = math.inf, math.inf, 0
            copy_vector(vectors[walker], proposals[walker])
            if lengths[walker] < math.inf or flat[walker]:
                _move(moves, proposals[walker], stream)
            # Metropolis's rule, drawn first so that hopeless proposals need no fit.
            allowed[walker] = lengths[walker] - moves.temperatures[walker] * math.log1p(
                -uniform(stream)
            )
        measure(job, proposals, allowed, False)
        for walker in range(count):
            length = allowed[walker]
            flat[walker] = 0 if length < records[walker] else flat[walker] + 1
            if length < math.inf:
                records[walker] = min(length, records[walker])
                for keeper in (walker, count if length < lengths[count] else walker):
                    copy_vector(proposals[walker], vectors[keeper])
                    lengths[keeper] = length
