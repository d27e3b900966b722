"""The network as data: neurons, connections, weights, and its file."""

from ngage.network.activations import Activation
from ngage.network.network import Network, NetworkLike
from ngage.network.topology import Connection, Neuron, Source, Term, Topology
from ngage.network.weights import Floats, Integers, Mask, WeightKind, WeightSpec

__all__ = [
    "Activation",
    "Connection",
    "Floats",
    "Integers",
    "Mask",
    "Network",
    "NetworkLike",
    "Neuron",
    "Source",
    "Term",
    "Topology",
    "WeightKind",
    "WeightSpec",
]
