"""Fits a softmax read-out to counts, to convergence, by Newton's method with conjugate gradients.

The loss is summed over the corpus, not averaged, and has a slight ridge. So a symbol that never
follows a context becomes very unlikely there, and the more so the more often the context is seen.

Symbols lie side by side in SIMD vectors, and only features that are not 0 are visited.
"""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.elementary import exp
from ngage.engine.jit import inlined, kernel
from ngage.engine.program import Indices
from ngage.engine.simd import Rows, Vector, as_rows, filled, lane_sum, skip
from ngage.network import Floats

RIDGE = 0.0005  # times the sum of the squared weights, in nats
_LANES = 8
_MOST_STEPS, _MOST_DIRECTIONS = 100, 60
# Half of a step's slope is left to gain near the optimum, and all of it on a softmax's tail.
_CAUTION = 3.0


class Outcome(NamedTuple):
    nats: float  # without the ridge
    converged: bool  # if not, `nats` is a cautious guess at the least that could be reached


class _Table(NamedTuple):
    """The contexts. Each array of two axes has a column for each symbol, and then padding."""

    starts: Indices  # of each context's features that are not 0, and then the end
    rows: Indices  # where each of those has its first vector of weights
    values: Floats
    totals: Floats
    counts: Floats
    chances: Floats  # under the weights that `_nats` last saw
    free: Floats
    present: Floats  # 1 for a symbol, and 0 for padding
    scratch: Floats  # for one context
    symbols: int
    blocks: int  # vectors in a row


@kernel()
def _padded(array: Floats) -> Floats:
    wide = np.zeros((len(array), -(-array.shape[1] // _LANES) * _LANES))
    for row in range(len(array)):
        for column in range(array.shape[1]):
            wide[row, column] = array[row, column]
    return wide


@kernel()
def _table(features: Floats, counts: Floats, free: Floats) -> _Table:
    contexts, symbols = counts.shape
    present = _padded(np.ones((1, symbols)))
    blocks = present.size // _LANES
    starts, totals = np.zeros(contexts + 1, np.int64), np.zeros(contexts)
    rows, values, found = np.empty(features.size, np.int64), np.empty(features.size), 0
    for context in range(contexts):
        for feature, value in enumerate(features[context]):
            rows[found], values[found] = feature * blocks, value
            found += value != 0
        starts[context + 1] = found
        for count in counts[context]:
            totals[context] += count
    wide = _padded(counts)
    return _Table(
        starts,
        rows,
        values,
        totals,
        wide,
        np.empty_like(wide),
        _padded(free),
        present,
        np.empty(present.size),
        symbols,
        blocks,
    )


@inlined
def _entries(table: _Table, context: int) -> range:
    """Unsigned, which spares each index a test for a negative one."""
    return range(np.uint64(table.starts[context]), np.uint64(table.starts[context + 1]))


@inlined
def _logits(table: _Table, context: int, weights: Rows) -> Vector:
    """One vector of a context's logits: that of the block at which `weights` starts."""
    total = filled(weights[0], 0.0)
    for entry in _entries(table, context):
        total += weights[table.rows[entry]] * table.values[entry]
    return total


@inlined
def _pull_back(table: _Table, context: int, errors: Vector, out: Rows) -> None:
    for entry in _entries(table, context):
        out[table.rows[entry]] += errors * table.values[entry]


@inlined
def _scale(out: Floats, a: Floats, b: Floats) -> None:
    for at in range(out.size // _LANES):
        as_rows(out, _LANES)[at] = as_rows(a, _LANES)[at] * as_rows(b, _LANES)[at]


@inlined
def _blend(out: Floats, share_a: float, a: Floats, share_b: float, b: Floats) -> None:
    for at in range(out.size // _LANES):
        mixed = as_rows(a, _LANES)[at] * share_a + as_rows(b, _LANES)[at] * share_b
        as_rows(out, _LANES)[at] = mixed


@inlined
def _dot(a: Floats, b: Floats) -> float:
    total = filled(as_rows(a, _LANES)[0], 0.0)
    for at in range(a.size // _LANES):
        total += as_rows(a, _LANES)[at] * as_rows(b, _LANES)[at]
    return float(lane_sum(total))


@inlined
def _nats(table: _Table, weights: Floats) -> float:
    """The loss without its ridge. It also fills in the table's chances."""
    logits, present = as_rows(table.scratch, _LANES), as_rows(table.present, _LANES)
    shortfalls, nats = filled(present[0], 0.0), 0.0
    for context in range(len(table.totals)):
        counts = as_rows(table.counts[context], _LANES)
        chances = as_rows(table.chances[context], _LANES)
        for block in range(table.blocks):
            logits[block] = _logits(table, context, skip(as_rows(weights, _LANES), block))
        largest, odds = -math.inf, filled(present[0], 0.0)
        for logit in table.scratch[: table.symbols]:
            largest = max(largest, logit)
        for block in range(table.blocks):
            shortfalls += counts[block] * (largest - logits[block])
            chances[block] = exp(logits[block] - largest) * present[block]
            odds += chances[block]
        total = lane_sum(odds)
        nats += table.totals[context] * math.log(total)
        for block in range(table.blocks):
            chances[block] *= 1 / total
    return nats + float(lane_sum(shortfalls))


@inlined
def _differentiate(table: _Table, weights: Floats, gradient: Floats, inverse: Floats) -> None:
    """`inverse` is of the Hessian's diagonal, whose wide range would slow conjugate gradients."""
    _blend(gradient, 2 * RIDGE, weights, 0.0, weights)
    diagonal = as_rows(inverse, _LANES)
    for at in range(inverse.size // _LANES):
        diagonal[at] = 2 * RIDGE
    for context in range(len(table.totals)):
        for block in range(table.blocks):
            chances = as_rows(table.chances[context], _LANES)[block]
            expected = chances * table.totals[context]
            errors = expected - as_rows(table.counts[context], _LANES)[block]
            _pull_back(table, context, errors, skip(as_rows(gradient, _LANES), block))
            variances = expected * (1.0 - chances)
            for entry in _entries(table, context):
                diagonal[table.rows[entry] + block] += variances * table.values[entry] ** 2
    _scale(gradient, gradient, table.free)
    for at in range(inverse.size // _LANES):
        diagonal[at] = 1.0 / diagonal[at]


@inlined
def _bend(table: _Table, direction: Floats, out: Floats) -> None:
    """The Hessian times a direction."""
    changes = as_rows(table.scratch, _LANES)
    _blend(out, 2 * RIDGE, direction, 0.0, direction)
    for context in range(len(table.totals)):
        chances, weighted = as_rows(table.chances[context], _LANES), filled(changes[0], 0.0)
        for block in range(table.blocks):
            changes[block] = _logits(table, context, skip(as_rows(direction, _LANES), block))
            weighted += chances[block] * changes[block]
        mean = lane_sum(weighted)
        for block in range(table.blocks):
            errors = chances[block] * table.totals[context] * (changes[block] - mean)
            _pull_back(table, context, errors, skip(as_rows(out, _LANES), block))
    _scale(out, out, table.free)


@inlined
def _solve(table: _Table, gradient: Floats, inverse: Floats, step: Floats, room: Floats) -> None:
    """Hessian x step = gradient, as far as is worth while."""
    residual, direction, bent, eased = room[0], room[1], room[2], room[3]
    _blend(step, 0.0, gradient, 0.0, gradient)
    _blend(residual, 1.0, gradient, 0.0, gradient)
    _scale(direction, residual, inverse)
    size = first_size = _dot(residual, direction)
    for _ in range(_MOST_DIRECTIONS):
        if not size > 1e-3 * first_size:
            return
        _bend(table, direction, bent)
        length = size / _dot(direction, bent)
        _blend(step, 1.0, step, length, direction)
        _blend(residual, 1.0, residual, -length, bent)
        _scale(eased, residual, inverse)
        previous, size = size, _dot(residual, eased)
        _blend(direction, 1.0, eased, size / previous, direction)


@inlined
def _shrink(table: _Table, weights: Floats, trial: Floats) -> None:
    """Halve a start while that helps: from a sure and wrong one, Newton's steps are wild."""
    nats = _nats(table, weights)
    while True:
        _scale(trial, weights, table.free)
        _blend(trial, 1.0, weights, -0.5, trial)
        previous, nats = nats, _nats(table, trial)
        if not nats < previous - 1:
            return
        _blend(weights, 1.0, trial, 0.0, trial)


@kernel()
def fit(
    features: Floats, counts: Floats, free: Floats, weights: Floats, tolerance: float, most: float
) -> Outcome:
    """Move the `free` weights until a step can gain no more nats than the tolerance.

    It gives up once it is plain that the loss will stay above `most`. `features` is
    (contexts, features), `counts` (contexts, symbols), and the other two (features, symbols).
    """
    table, now = _table(features, counts, free), _padded(weights)
    room = np.empty((8, *now.shape))
    gradient, inverse, step, trial = room[4], room[5], room[6], room[7]
    _shrink(table, now, trial)
    nats, converged = _nats(table, now), True
    for _ in range(_MOST_STEPS):
        _differentiate(table, now, gradient, inverse)
        _solve(table, gradient, inverse, step, room)
        slope = _dot(gradient, step)
        if not slope > tolerance:
            break
        # The nats can fall by more than the loss does, by as much as the ridge can rise.
        ridge, left = RIDGE * _dot(now, now), _CAUTION * slope
        least = nats - left - 2 * math.sqrt(ridge * left)
        if least > most:
            nats, converged = least, False
            break
        loss, length = nats + ridge, 1.0
        while length > 1e-6:
            _blend(trial, 1.0, now, -length, step)
            nats = _nats(table, trial)
            if nats + RIDGE * _dot(trial, trial) <= loss - 1e-4 * length * slope:
                break
            length /= 2
        _blend(now, 1.0, trial, 0.0, trial)
    for row, column in np.ndindex(weights.shape):
        weights[row, column] = now[row, column]
    return Outcome(nats, converged)
