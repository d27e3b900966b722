"""Small networks whose dynamics can be worked out on paper."""

import numpy as np

from ngage.network import Activation, Connection, Network, Neuron, Source, Topology, WeightSpec


def wired(*neurons, inputs=1):
    """The inputs, then each (activation, bias, {(neuron, delay): weight}); the last is output."""
    made, connections, weights = [Neuron()] * inputs, [], []
    for activation, bias, incoming in neurons:
        made.append(Neuron(Activation(activation), len(weights), Activation(activation).at_zero))
        weights.append(bias)
        for source, weight in incoming.items():
            connections.append(Connection(len(made) - 1, (Source(*source),), len(weights)))
            weights.append(weight)
    specs = (WeightSpec(),) * len(weights)
    ports = tuple(range(inputs)), (len(made) - 1,)
    return Network(Topology(*ports, tuple(made), tuple(connections), specs), weights)


def recurrent(matrix, biases, activation="logistic"):
    """x' = activation(matrix @ x + biases), whatever the input."""
    rows = zip(np.asarray(matrix, float), biases, strict=True)
    return wired(*((activation, b, {(j + 1, 1): w for j, w in enumerate(row)}) for row, b in rows))


def exact_counter():
    """Counts 0s up and 1s down in a linear neuron, and predicts 1 while the count is above 0."""
    return wired(("linear", 1, {(0, 0): -2, (1, 1): 1}), ("logistic", -5, {(1, 0): 10}))
