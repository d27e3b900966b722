"""The weight vectors from which an optimiser starts."""

import numpy as np

from ngage.engine.simd import Singles
from ngage.errors import NgageError
from ngage.network import Floats, Network, WeightKind
from ngage.network.weights import draw_weights

MAX_POPULATION_WEIGHTS = 150_000_000


def scatter(
    network: Network, known: np.ndarray, size: int, sigma: float, rng: np.random.Generator
) -> Singles:
    """(size, weights): known weights as they are in the first, and with noise in the others."""
    specs = network.topology.specs
    if size * len(specs) > MAX_POPULATION_WEIGHTS:
        raise NgageError(
            f"{size:,} vectors of {len(specs):,} weights are past the limit of "
            f"{MAX_POPULATION_WEIGHTS:,} weights in a population"
        )
    population = draw_weights(specs, rng, size)
    kept = known | np.array([not spec.trainable for spec in specs], bool)
    population[:, kept] = network.weights[kept]
    noisy = known & np.array([spec.kind is WeightKind.REAL for spec in specs], bool)
    population[1:, noisy] += rng.normal(0, sigma, (size - 1, noisy.sum()))
    with np.errstate(over="ignore"):
        return population.astype(np.float32)


def widen(network: Network, vector: Singles) -> Floats:
    """A vector as the network's weights. Those that cannot change keep all their digits."""
    weights, trainable = network.weights.copy(), list(network.topology.trainable)
    weights[trainable] = vector[trainable]
    return weights
