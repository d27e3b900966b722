"""Keeping a network's outputs within bounds, by ordinary neurons with fixed weights."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ngage.network.activations import Activation
from ngage.network.network import Network
from ngage.network.topology import Connection, Neuron, Source, Topology
from ngage.network.weights import WeightKind, WeightSpec

Bounds = tuple[float, float]
_ANY = (-math.inf, math.inf)


def clipped(network: Network, bounds: Sequence[Bounds]) -> Network:
    """An output that cannot leave its bounds is left as it is, so clipping twice adds nothing."""
    topology = network.topology
    neurons, connections = list(topology.neurons), list(topology.connections)
    fixed: list[float] = []

    def weight(value: float) -> int:
        fixed.append(value)
        return len(topology.specs) + len(fixed) - 1

    def add(activation: Activation, bias: float, terms: dict[int, float]) -> int:
        neurons.append(Neuron(activation, weight(bias)))
        for source, value in terms.items():
            connections.append(Connection(len(neurons) - 1, (Source(source, 0),), weight(value)))
        return len(neurons) - 1

    def clip(output: int, low: float, high: float) -> int:
        if _stays_within(topology, output, low, high):
            return output
        # Each side is measured from the point nearest 0, so that a far bound costs no digits.
        origin, sides = min(max(0.0, low), high), {}
        for reach in filter(None, (low - origin, high - origin)):
            activation = Activation.CLAMP if math.isfinite(reach) else Activation.RELU
            unit = reach if math.isfinite(reach) else math.copysign(1, reach)
            sides[add(activation, -origin / unit, {output: 1 / unit})] = unit
        return add(Activation.LINEAR, origin, sides)

    outputs = tuple(clip(one, *ends) for one, ends in zip(topology.outputs, bounds, strict=True))
    if not fixed:
        return network
    extras = dict(network.extras)
    if isinstance(tree := extras.get("derivation"), dict) and "modules" in tree:
        added = len(neurons) - len(topology.neurons)
        extras["derivation"] = tree | {"modules": [*tree["modules"], *[0] * added]}  # the root's
    longer = replace(
        topology,
        outputs=outputs,
        neurons=tuple(neurons),
        connections=tuple(connections),
        specs=(*topology.specs, *map(WeightSpec.fixed, fixed)),
    )
    return Network(longer, [*network.weights, *fixed], extras)


def _stays_within(topology: Topology, neuron: int, low: float, high: float) -> bool:
    least, most = _range(topology, neuron)
    return (least >= low or math.isclose(least, low)) and (most <= high or math.isclose(most, high))


def _range(topology: Topology, neuron: int) -> Bounds:
    """That of its activation; for a linear neuron with fixed weights, that of its sum."""
    activation, bias, _ = topology.neurons[neuron]
    specs = topology.specs
    if activation is not Activation.LINEAR or specs[bias].kind is not WeightKind.FIXED:
        return _bounds(activation)
    least = most = specs[bias].low
    for _, ((source, delay), *others), weight in (
        one for one in topology.connections if one.target == neuron
    ):
        if others or delay or specs[weight].kind is not WeightKind.FIXED:
            return _ANY
        if value := specs[weight].low:
            ends = [value * end for end in _bounds(topology.neurons[source].activation)]
            least, most = least + min(ends), most + max(ends)
    return least, most


def _bounds(activation: Activation | None) -> Bounds:
    return activation.facts.bounds if activation else _ANY
