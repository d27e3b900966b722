"""An LSTM that learns to accept strings, in JAX, by Adam on its last output."""

import time

import numpy as np

from peers.jax_setup import jax, jnp, lax

HIDDEN, BATCH, RATE = 48, 64, 0.005


def _padded(strings, columns, length):
    """Padding comes first, as -1, and leaves the state alone."""
    rows = np.full((len(strings), length), -1)
    for row, string in zip(rows, strings, strict=True):
        row[length - len(string) :] = [columns[token] for token in string]
    return rows


def _logits(weights, rows):
    inward, recurrent, outward = weights

    def step(state, symbols):
        cell, hidden = state
        write, keep, show, new = jnp.split(inward[symbols] + hidden @ recurrent, 4, axis=1)
        cell = jax.nn.sigmoid(keep + 2) * cell + jax.nn.sigmoid(write) * jnp.tanh(new)
        after = cell, jax.nn.sigmoid(show) * jnp.tanh(cell)
        return tuple(
            jnp.where(symbols[:, None] < 0, *each) for each in zip(state, after, strict=True)
        ), None

    zero = jnp.zeros((len(rows), HIDDEN))
    return lax.scan(step, (zero, zero), rows.T)[0][1] @ outward[1:] + outward[0]


def _loss(weights, rows, labels):
    return jax.nn.softplus(jnp.where(labels, -1, 1) * _logits(weights, rows)).mean()


@jax.jit
def _update(weights, moments, rows, labels):
    slopes = jax.grad(_loss)(weights, rows, labels)
    norm = jnp.sqrt(sum((each**2).sum() for each in slopes))
    slopes = [each / jnp.maximum(1, norm) for each in slopes]
    means = [0.9 * old + 0.1 * new for old, new in zip(moments[0], slopes, strict=True)]
    squares = [0.99 * old + 0.01 * new**2 for old, new in zip(moments[1], slopes, strict=True)]
    steps = zip(weights, means, squares, strict=True)
    return [w - RATE * mean / (jnp.sqrt(square) + 1e-8) for w, mean, square in steps], (
        means,
        squares,
    )


def accuracy(training, test, seconds):
    """It keeps the weights that did best on a tenth of the training strings."""
    tokens = sorted({token for one in (*training, *test) for token in one.string})
    columns, rng = {token: at for at, token in enumerate(tokens)}, np.random.default_rng(0)

    def arrays(examples):
        strings = [one.string for one in examples]
        return _padded(strings, columns, max(map(len, strings))), np.array(
            [e.label for e in examples]
        )

    shapes = (len(tokens), 4 * HIDDEN), (HIDDEN, 4 * HIDDEN), (HIDDEN + 1,)
    weights = [jnp.array(rng.normal(0, len(np.empty(s)) ** -0.5, s), "float32") for s in shapes]
    moments = ([0 * each for each in weights],) * 2
    (rows, labels), kept = arrays(training), len(training) // 10
    best, judged, deadline = (np.inf, weights), jax.jit(_loss), None
    while deadline is None or time.process_time() < deadline:
        for picks in rng.integers(kept, len(rows), (50, BATCH)):
            weights, moments = _update(weights, moments, rows[picks], labels[picks])
        loss = float(judged(weights, rows[:kept], labels[:kept]))
        best = min(best, (loss, weights), key=lambda one: one[0])
        deadline = deadline or time.process_time() + seconds  # once it is compiled
    rows, labels = arrays(test)
    return float(((jax.jit(_logits)(best[1], rows) > 0) == labels).mean())
