"""The same network without its fixed zeros, its relay neurons and its dead neurons."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ngage.network.derivation import restricted
from ngage.network.formulas import WEIGHT
from ngage.network.graphs import reachable
from ngage.network.network import Network
from ngage.network.relays import without_relays
from ngage.network.topology import Connection, Source, Topology
from ngage.network.weights import WeightSpec

_ZERO = WeightSpec.fixed(0.0)


class Simplified(NamedTuple):
    """For each of its neurons, weights and formulas, the index that it had; past the end if new."""

    topology: Topology
    neurons: list[int]
    weights: list[int]
    formulas: list[int]

    def network(self, original: Network) -> Network:
        old, specs = original.weights, self.topology.specs
        pairs = zip(self.weights, specs, strict=True)
        weights = np.array([old[at] if at < len(old) else spec.low for at, spec in pairs])
        extras = restricted(original.extras, self.neurons, self.formulas)
        return Network(self.topology, weights, extras)


def simplified(network: Network) -> Network:
    simpler = simplify(network.topology)
    return simpler.network(network) if simpler else network


def simplify(topology: Topology, removed: frozenset[int] = frozenset()) -> Simplified | None:
    """None if there is nothing to leave out.

    The `removed` connections count as zeros. Relays then stay, so that no other changes its ends.
    """
    shorter = topology
    if removed or _ZERO in topology.specs:
        zeros = {index for index, spec in enumerate(topology.specs) if spec == _ZERO}
        numbered = enumerate(topology.connections)
        kept = [one for at, one in numbered if one[2] not in zeros and at not in removed]
        shorter = (
            replace(topology, connections=tuple(kept))
            if removed
            else without_relays(topology, kept)
        )
    live = live_neurons(shorter)
    if shorter is topology and len(live) == len(topology.neurons):
        return None
    return _restricted(shorter, live)


def live_neurons(topology: Topology) -> list[int]:
    """The inputs, and all that an output depends on, in order."""
    live = {*topology.inputs, *topology.outputs}
    # Most connections lead forwards, so a pass from the last one finds nearly all.
    unsure: dict[int, list[int]] = defaultdict(list)
    for target, term, _ in reversed(topology.connections):
        for neuron, _ in term:
            if target in live:
                live.add(neuron)
            else:
                unsure[target].append(neuron)
    return sorted(reachable(live, unsure.__getitem__) if unsure else live)


def _restricted(topology: Topology, live: list[int]) -> Simplified:
    place = {old: new for new, old in enumerate(live)}
    weights: dict[int, int] = {}

    def weight(old: int) -> int:
        return weights.setdefault(old, len(weights))

    kept = (topology.neurons[old] for old in live)
    neurons = tuple(n._replace(bias=weight(n.bias)) if n.activation else n for n in kept)
    connections = tuple(
        Connection(place[target], tuple([Source(place[n], k) for n, k in term]), weight(old))
        for target, term, old in topology.connections
        if target in place
    )
    needed = {old: new for new, old in enumerate(sorted(topology.formulas_behind(weights)))}
    formulas = tuple(
        one._replace(
            operands=tuple(map(weight if one.operation == WEIGHT else needed.__getitem__, one[1]))
        )
        for one in map(topology.formulas.__getitem__, needed)
    )
    specs = tuple(
        spec if spec.formula < 0 else WeightSpec.computed(needed[spec.formula])
        for spec in map(topology.specs.__getitem__, weights)
    )
    inputs, outputs = (
        tuple(map(place.__getitem__, p)) for p in (topology.inputs, topology.outputs)
    )
    simpler = Topology(inputs, outputs, neurons, connections, specs, formulas)
    return Simplified(simpler, live, list(weights), list(needed))
