"""Fixed points of logistic SRNs and SCNs, by a method that shares nothing with the analyser."""

import numpy as np
from scipy.special import expit


def affine_part(network, symbol):
    """W and b of x' = logistic(Wx + b) under a constant input, from the file's content."""
    content = network.to_dict()
    state = sorted({s["neuron"] for c in content["connections"] for s in c["from"] if s["delay"]})
    matrix = np.zeros((len(state), len(state)))
    biases = np.array([content["neurons"][neuron]["bias"] for neuron in state])
    for connection in content["connections"]:
        if connection["to"] in state:
            past = [state.index(s["neuron"]) for s in connection["from"] if s["delay"]]
            weight = connection["weight"] * symbol ** (len(connection["from"]) - len(past))
            (matrix if past else biases)[(state.index(connection["to"]), *past)] += weight
    return matrix, biases


def brute_force(matrix, biases, starts):
    """Newton's method on the sums u = W logistic(u) + b, rather than on the states."""
    rng, shape = np.random.default_rng(5), (starts // 2, len(biases))
    sums = np.vstack(
        [rng.uniform(-0.2, 1.2, shape).clip(0, 1) @ matrix.T + biases, rng.normal(0, 3, shape)]
    )
    for _ in range(50):
        x = expit(sums)
        slopes = matrix * (x * (1 - x))[:, None, :] - np.eye(len(biases))
        moves = np.linalg.solve(slopes, (sums - x @ matrix.T - biases)[..., None])[..., 0]
        allowed = 2 + np.abs(sums).max(axis=1) / 2
        sums += moves / np.maximum(1, np.abs(moves).max(axis=1) / allowed)[:, None]
    x = expit(sums)
    x = x[np.abs(x @ matrix.T + biases - sums).max(axis=1) < 1e-10]
    return x[np.unique(x.round(7), axis=0, return_index=True)[1]]


def multistable(rng, size, scale):
    """Large weights, centred so that many neurons can rest at either end."""
    matrix = rng.normal(0, scale, (size, size)) + np.eye(size) * scale * rng.choice([0, 2])
    return matrix, rng.normal(0, scale / 5, size) - matrix.sum(axis=1) / 2
