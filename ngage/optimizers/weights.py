"""Between a network's weights and the float32 vectors that an optimiser searches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.engine.per_topology import per_topology
from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Network, Topology, WeightKind
from ngage.network.weights import draw_weights

MAX_POPULATION_WEIGHTS = 150_000_000


class Kinds(NamedTuple):
    """For each weight, whether it is of a kind."""

    real: NDArray[np.bool_]
    integer: NDArray[np.bool_]
    trainable: NDArray[np.bool_]
    low: Float32s  # and its range
    high: Float32s


@per_topology
def kinds_of(topology: Topology) -> Kinds:
    real, integer = (
        np.array([spec.kind is kind for spec in topology.specs], bool)
        for kind in (WeightKind.REAL, WeightKind.INT)
    )
    with np.errstate(over="ignore"):
        low, high = np.array([spec[1:3] for spec in topology.specs], np.float32).reshape(-1, 2).T
    return Kinds(real, integer, real | integer, low.copy(), high.copy())


def initialise(
    network: Network, known: np.ndarray, size: int, sigma: float, rng: np.random.Generator
) -> Float32s:
    """(size, weights): known weights as they are in the first, and with noise in the others."""
    specs = network.topology.specs
    if size * len(specs) > MAX_POPULATION_WEIGHTS:
        raise NgageError(
            f"{size:,} vectors of {len(specs):,} weights are past the limit of "
            f"{MAX_POPULATION_WEIGHTS:,} weights in a population"
        )
    population = draw_weights(specs, rng, size)
    kinds = kinds_of(network.topology)
    np.copyto(population, network.weights, where=known | ~kinds.trainable)
    noisy = known & kinds.real
    if count := np.count_nonzero(noisy):
        population[1:, noisy] += rng.normal(0, sigma, (size - 1, count))
    with np.errstate(over="ignore"):
        return population.astype(np.float32)


def widen(network: Network, vector: Float32s) -> Network:
    """The network with a vector as its weights. Those that cannot change keep all their digits."""
    trainable = kinds_of(network.topology).trainable
    return network.with_weights(np.where(trainable, vector, network.weights))
