"""Fits a softmax read-out to counts, to convergence, by Newton's method with conjugate gradients.

The loss is summed over the corpus, not averaged, and has a slight ridge. So a symbol that never
follows a context becomes very unlikely there, and the more so the more often the context is seen.
"""

import math

import numpy as np

from ngage.engine.jit import inlined, kernel
from ngage.network import Floats

RIDGE = 0.0005  # times the sum of the squared weights, in nats
_TOLERANCE = 1e-5  # of the loss that one more step could gain
_MOST_STEPS, _MOST_DIRECTIONS = 100, 60


@inlined
def _multiply(features: Floats, weights: Floats, logits: Floats) -> None:
    """Most features are 0, as one-hot inputs are, so they are skipped."""
    for context in range(len(features)):
        for symbol in range(weights.shape[1]):
            logits[context, symbol] = 0.0
        for feature in range(len(weights)):
            value = features[context, feature]
            if value != 0:
                for symbol in range(weights.shape[1]):
                    logits[context, symbol] += value * weights[feature, symbol]


@inlined
def _pull_back(features: Floats, errors: Floats, ridged: Floats, free: Floats, out: Floats) -> None:
    _add(out, ridged, 2 * RIDGE - 1, ridged)
    for context in range(len(features)):
        for feature in range(len(out)):
            value = features[context, feature]
            if value != 0:
                for symbol in range(out.shape[1]):
                    out[feature, symbol] += value * errors[context, symbol]
    _scale(out, out, free)


@inlined
def _scale(out: Floats, a: Floats, b: Floats) -> None:
    for row in range(len(a)):
        for column in range(a.shape[1]):
            out[row, column] = a[row, column] * b[row, column]


@inlined
def _invert_diagonal(features: Floats, chances: Floats, totals: Floats, out: Floats) -> None:
    """Of the Hessian. Its entries span many powers of ten, which would slow conjugate gradients."""
    for feature in range(len(out)):
        for symbol in range(out.shape[1]):
            total = 2 * RIDGE
            for context in range(len(features)):
                chance = chances[context, symbol]
                total += features[context, feature] ** 2 * totals[context] * chance * (1 - chance)
            out[feature, symbol] = 1 / total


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
    work = np.empty((8, len(weights), weights.shape[1]))
    gradient, step, residual, direction = work[0], work[1], work[2], work[3]
    bent, trial, inverse, eased = work[4], work[5], work[6], work[7]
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
        _invert_diagonal(features, chances, totals, inverse)
        _scale(direction, residual, inverse)
        size = first_size = _dot(residual, direction)
        for _ in range(_MOST_DIRECTIONS):
            if not size > 1e-3 * first_size:
                break
            _multiply(features, direction, errors)
            _bend(chances, totals, errors)
            _pull_back(features, errors, direction, free, bent)
            length = size / _dot(direction, bent)
            _add(step, step, length, direction)
            _add(residual, residual, -length, bent)
            _scale(eased, residual, inverse)
            previous, size = size, _dot(residual, eased)
            _add(direction, eased, size / previous, direction)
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
