"""New connections that start at zero, so that a network that has grown behaves as it did."""

from ngage.network.topology import Topology
from ngage.network.weights import Floats, Mask, WeightKind


def silence_new(topology: Topology, weights: Floats, known: Mask) -> list[int]:
    """Set to 0, and give, the weights that are not known and lead into a neuron that has some."""
    old = {
        index for index, one in enumerate(topology.neurons) if one.activation and known[one.bias]
    }
    old.update(target for target, _, weight in topology.connections if known[weight])
    new = [
        weight
        for target, _, weight in topology.connections
        if target in old and not known[weight] and topology.specs[weight].kind is WeightKind.REAL
    ]
    weights[new] = 0
    return new
