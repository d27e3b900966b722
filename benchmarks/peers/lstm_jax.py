"""A standard LSTM for next-symbol prediction, trained by Adam on the whole corpus at once."""

from collections import Counter
from functools import partial

import numpy as np

from peers.jax_setup import jax, jnp, lax

EPOCHS, RATE = 2_000, 0.01


def logits(weights, symbols):
    """(steps, strings) of symbols -> (steps, strings, alphabet)."""
    embedded, recurrent, read_out, bias = weights

    def step(carried, symbol):
        h, memory = carried
        write, keep, read, news = jnp.split(embedded[symbol] + h @ recurrent, 4, axis=-1)
        memory = jax.nn.sigmoid(keep + 1) * memory + jax.nn.sigmoid(write) * jnp.tanh(news)
        h = jax.nn.sigmoid(read) * jnp.tanh(memory)
        return (h, memory), h @ read_out + bias

    zeros = jnp.zeros((symbols.shape[1], len(recurrent)))
    return lax.scan(step, (zeros, zeros), symbols)[1]


def padded(strings):
    table = np.zeros((max(map(len, strings)), len(strings)), np.int32)
    for column, string in enumerate(strings):
        table[: len(string), column] = string
    return table


def batch(strings):
    """The distinct framed strings, and how much each step counts."""
    counts = Counter(map(tuple, strings))
    worth = padded([[count] * (len(string) - 1) for string, count in counts.items()])
    return padded(list(counts)), worth / worth.sum()


def loss(weights, symbols, worth):
    chances = jax.nn.log_softmax(logits(weights, symbols[:-1]))
    return -(jnp.take_along_axis(chances, symbols[1:, :, None], -1)[..., 0] * worth).sum()


@partial(jax.jit, static_argnums=(0, 1))
def fit(alphabet, hidden, key, training, validation):
    """The weights of the epoch with the least validation loss, and that loss."""
    shapes = (alphabet, 4 * hidden), (hidden, 4 * hidden), (hidden, alphabet), (alphabet,)
    keys = jax.random.split(key, len(shapes))
    weights = [
        jax.random.uniform(k, s, minval=-1) / hidden**0.5 for k, s in zip(keys, shapes, strict=True)
    ]
    zeros = jax.tree.map(jnp.zeros_like, weights)

    def epoch(carried, number):
        weights, means, squares, best, least = carried
        gradient = jax.grad(loss)(weights, *training)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
        squares = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g**2, squares, gradient)
        rate = RATE * jnp.sqrt(1 - 0.999**number) / (1 - 0.9**number)
        weights = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), weights, means, squares
        )
        now = loss(weights, *validation)
        best = jax.tree.map(partial(jnp.where, now < least), weights, best)
        return (weights, means, squares, best, jnp.minimum(now, least)), None

    start = weights, zeros, zeros, weights, jnp.inf
    return lax.scan(epoch, start, jnp.arange(1.0, EPOCHS + 1))[0][3:]


def train(strings, alphabet):
    """A function from strings to their logits: the best of three sizes on a fifth of them."""
    order = np.random.default_rng(0).permutation(len(strings))
    validation, training = (
        batch([strings[i] for i in part]) for part in np.split(order, [len(order) // 5])
    )
    fits = [fit(alphabet, hidden, jax.random.key(0), training, validation) for hidden in (2, 4, 16)]
    weights, _ = min(fits, key=lambda found: found[1])

    def predict(inputs):
        found = np.asarray(jax.jit(logits)(weights, padded(inputs)))
        return [found[: len(string), column] for column, string in enumerate(inputs)]

    return predict
