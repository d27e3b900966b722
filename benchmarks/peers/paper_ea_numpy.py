"""The paper's EA on an SRN in numpy, with the population as the last axis."""

import numpy as np

from peers.paper import ELITE, LENGTHS, POPULATION, SIGMA, STEPS, weight_count


def fitness(weights, hidden, rng):
    lengths = rng.permuted(np.tile(LENGTHS, (POPULATION, 1)), axis=1)
    worth = np.stack([np.zeros(lengths.shape), 1 / lengths], axis=-1).astype(np.float32)
    shares = np.repeat(worth, np.repeat(lengths, 2)).reshape(POPULATION, STEPS).T.copy()
    ones = shares > 0
    recurrent = -weights[: hidden**2].reshape(hidden, hidden, POPULATION)
    from_input, bias, to_output = weights[hidden**2 : -1].reshape(3, hidden, POPULATION)
    states = -(ones[:, None] * from_input + bias)
    state = np.full((hidden, POPULATION), 0.5, np.float32)
    with np.errstate(over="ignore"):
        for now in states:
            now += np.einsum("ijp,jp->ip", recurrent, state)
            np.exp(now, out=now)
            now += 1
            state = np.reciprocal(now, out=now)
    says_one = np.einsum("tip,ip->tp", states, to_output) + weights[-1] > 0
    return (shares * (says_one == np.roll(ones, -1, axis=0))).sum(axis=0) / len(LENGTHS)


def prepare(hidden):
    rng = np.random.default_rng(0)
    weights = rng.uniform(-1, 1, (weight_count(hidden), POPULATION)).astype(np.float32)

    def advance():
        scores = fitness(weights, hidden, rng)
        elite = weights[:, np.lexsort((rng.random(POPULATION), -scores))[:ELITE]]
        children = elite[:, rng.integers(ELITE, size=(2, POPULATION - ELITE)).min(axis=0)]
        children += SIGMA * rng.standard_normal(children.shape, np.float32)
        weights[:] = np.hstack([elite, children])
        return POPULATION * STEPS

    return advance
