"""Fits a softmax read-out to counts, to convergence, by Newton's method with conjugate gradients.

The loss is summed over the corpus, not averaged, and has a slight ridge. So a symbol that never
follows a context becomes very unlikely there, and the more so the more often the context is seen.
"""

import math

import numpy as np

from ngage.engine.jit import inlined, kernel
from ngage.network import Floats

RIDGE = 0.0005  # times the sum of the squared weights, in nats
_TOLERANCE = 1e-6  # of the loss that one more step could gain
_MOST_STEPS, _MOST_DIRECTIONS = 100, 60


@inlined
def _multiply(features: Floats, weights: Floats, logits: Floats) -> None:
    for context in range(len(features)):
        for symbol in range(weights.shape[1]):
            total = 0.0
            for feature in range(len(weights)):
                total += features[context, feature] * weights[feature, symbol]
            logits[context, symbol] = total


@inlined
def _pull_back(features: Floats, errors: Floats, ridged: Floats, free: Floats, out: Floats) -> None:
    for feature in range(len(out)):
        for symbol in range(out.shape[1]):
            total = 2 * RIDGE * ridged[feature, symbol]
            for context in range(len(features)):
                total += features[context, feature] * errors[context, symbol]
            out[feature, symbol] = total * free[feature, symbol]


@inlined
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        for column in range(a.shape[1]):
            total += a[row, column] * b[row, column]
    return total


@inlined
def _add(out: Floats, a: Floats, scale: float, b: Floats) -> None:
    for row in range(len(a)):
        for column in range(a.shape[1]):
            out[row, column] = a[row, column] + scale * b[row, column]


@inlined
def _nats(features: Floats, counts: Floats, weights: Floats, chances: Floats) -> float:
    """The loss without its ridge. It also fills in each symbol's probability in each context."""
    _multiply(features, weights, chances)
    nats = 0.0
    for context in range(len(counts)):
        row, largest, total, seen = chances[context], -math.inf, 0.0, 0.0
        for logit in row:
            largest = max(largest, logit)
        for symbol in range(len(row)):
            nats += counts[context, symbol] * (largest - row[symbol])
            seen += counts[context, symbol]
            row[symbol] = math.exp(row[symbol] - largest)
            total += row[symbol]
        nats += seen * math.log(total)
        for symbol in range(len(row)):
            row[symbol] /= total
    return nats


@inlined
def _bend(chances: Floats, totals: Floats, changes: Floats) -> None:
    """Turn changes of the logits into changes of the errors: the softmax's part of the Hessian."""
    for context in range(len(chances)):
        mean = 0.0
        for symbol in range(chances.shape[1]):
            mean += chances[context, symbol] * changes[context, symbol]
        for symbol in range(chances.shape[1]):
            weight = totals[context] * chances[context, symbol]
            changes[context, symbol] = weight * (changes[context, symbol] - mean)


@kernel()
def fit(features: Floats, counts: Floats, free: Floats, weights: Floats) -> float:
    """Move the `free` weights to the optimum, and give the nats of the counts there.

    `features` is (contexts, features), `counts` (contexts, symbols), and the other two
    (features, symbols).
    """
    chances, errors = np.empty(counts.shape), np.empty(counts.shape)
    totals = np.zeros(len(counts))
    for context in range(len(counts)):
        for count in counts[context]:
            totals[context] += count
    work = np.empty((6, len(weights), weights.shape[1]))
    gradient, step, residual, direction, bent, trial = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
    )
    nats = _nats(features, counts, weights, chances)
    for _ in range(_MOST_STEPS):
        for context in range(len(counts)):
            for symbol in range(counts.shape[1]):
                errors[context, symbol] = (
                    totals[context] * chances[context, symbol] - counts[context, symbol]
                )
        _pull_back(features, errors, weights, free, gradient)

        # Solve Hessian x step = gradient, as far as is worth while.
        _add(step, gradient, -1.0, gradient)
        _add(residual, gradient, 0.0, gradient)
        _add(direction, gradient, 0.0, gradient)
        size = first_size = _dot(residual, residual)
        for _ in range(_MOST_DIRECTIONS):
            if not size > 1e-3 * first_size:
                break
            _multiply(features, direction, errors)
            _bend(chances, totals, errors)
            _pull_back(features, errors, direction, free, bent)
            length = size / _dot(direction, bent)
            _add(step, step, length, direction)
            _add(residual, residual, -length, bent)
            previous, size = size, _dot(residual, residual)
            _add(direction, residual, size / previous, direction)
        gain = _dot(gradient, step)
        if not gain > _TOLERANCE:
            break

        loss, length = nats + RIDGE * _dot(weights, weights), 1.0
        while length > 1e-6:
            _add(trial, weights, -length, step)
            nats = _nats(features, counts, trial, chances)
            if nats + RIDGE * _dot(trial, trial) <= loss - 1e-4 * length * gain:
                break
            length /= 2
        _add(weights, trial, 0.0, trial)
    return nats
