"""A network whose past is always its initial state, as one with no delays."""

import math

from ngage.network.network import Network
from ngage.network.topology import Connection, Topology
from ngage.network.weights import WeightSpec


def without_delays(network: Network) -> Network:
    """A delayed source is then a constant, and goes into its connection's weight or the bias."""
    topology, weights = network.topology, network.weights
    values = [weights[neuron.bias] if neuron.activation else 0.0 for neuron in topology.neurons]
    neurons = [n._replace(bias=i) if n.activation else n for i, n in enumerate(topology.neurons)]
    connections = []
    for target, sources, weight in topology.connections:
        value = weights[weight] * math.prod(neurons[n].initial for n, delay in sources if delay)
        if present := tuple(source for source in sources if not source.delay):
            connections.append(Connection(target, present, len(values)))
            values.append(value)
        else:
            values[target] += value
    specs = (WeightSpec(),) * len(values)
    folded = Topology(topology.inputs, topology.outputs, tuple(neurons), tuple(connections), specs)
    return Network(folded, values, network.extras)
