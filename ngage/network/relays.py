"""A relay is a linear neuron with a fixed bias of 0 and one source: its readers can read that."""

import math
from collections import Counter
from dataclasses import replace

from ngage.limits import MAX_DELAY
from ngage.network.activations import Activation
from ngage.network.formulas import NUMBER, WEIGHT, Formula
from ngage.network.topology import Connection, Source, Topology
from ngage.network.weights import WeightKind, WeightSpec


def without_relays(topology: Topology, connections: list[Connection]) -> Topology:
    """With these of its connections, so led that relays are dead; itself, if nothing changes."""
    zero, specs = WeightSpec.fixed(0.0), topology.specs
    sums = [
        i
        for i, n in enumerate(topology.neurons)
        if n[0] is Activation.LINEAR and specs[n[1]] == zero
    ]
    terms = Counter([target for target, term, _ in connections for _ in term]) if sums else {}
    if len(connections) == len(topology.connections) and all(terms.get(n, 0) > 1 for n in sums):
        return topology
    wiring = _Rewiring(topology, connections)
    for neuron in sums:
        wiring.bypass(neuron)
    if not wiring.changed and len(connections) == len(topology.connections):
        return topology
    return replace(
        topology,
        outputs=tuple(wiring.outputs),
        connections=tuple(sorted(wiring.connections.values(), key=lambda one: one[:2])),
        specs=tuple(wiring.specs),
        formulas=tuple(wiring.formulas),
    )


class _Rewiring:
    def __init__(self, topology: Topology, connections: list[Connection]) -> None:
        self.neurons, self.outputs = topology.neurons, list(topology.outputs)
        self.specs, self.formulas = list(topology.specs), list(topology.formulas)
        self.connections, self.changed = dict(enumerate(connections)), False
        self._incoming: list[list[int]] = [[] for _ in self.neurons]
        self._readers: list[list[int]] = [[] for _ in self.neurons]
        self._products: dict[tuple[float, int], int] = {}
        for index, (target, term, _) in enumerate(connections):
            self._incoming[target].append(index)
            for neuron, _ in term:
                self._readers[neuron].append(index)

    def fixed(self, weight: int) -> float | None:
        spec = self.specs[weight]
        return spec.low if spec.kind is WeightKind.FIXED else None

    def bypass(self, neuron: int) -> None:
        incoming = [self.connections[i] for i in self._incoming[neuron] if i in self.connections]
        if not incoming and not self.neurons[neuron].initial:  # it is always 0
            for index in self._readers[neuron]:
                self.changed |= self.connections.pop(index, None) is not None
        elif len(incoming) == 1 and len(incoming[0].sources) == 1:
            self._bypass(neuron, *incoming[0].sources, incoming[0].weight)

    def _bypass(self, relay: int, source: Source, weight: int) -> None:
        factor, origin = self.fixed(weight), self.neurons[source.neuron]
        is_output = relay in self.outputs
        can_be_output = factor == 1 and origin.activation and not source.delay
        if source.neuron == relay or (
            is_output and (not can_be_output or source.neuron in self.outputs)
        ):
            return
        past = origin.initial and (math.nan if factor is None else factor * origin.initial)
        readers = {i: self.connections[i] for i in self._readers[relay] if i in self.connections}
        for _, term, other in readers.values():
            delays = [delay for neuron, delay in term if neuron == relay]
            scale = self.fixed(other)
            if (
                (any(delays) and past != self.neurons[relay].initial)
                or max(delays) + source.delay > MAX_DELAY
                or (factor != 1 and len(delays) > 1)
                or (factor is None and scale is None)  # two weights are searched, and stay two
                or not math.isfinite((factor or 1) * (scale or 1))
            ):
                return
        for index, (target, term, other) in readers.items():
            moved = (
                Source(source.neuron, one.delay + source.delay) if one.neuron == relay else one
                for one in term
            )
            product = self._product(weight, other)
            self.connections[index] = Connection(target, tuple(sorted(moved)), product)
        self._readers[source.neuron] += readers
        if is_output:
            self.outputs = [source.neuron if one == relay else one for one in self.outputs]
        for index in self._incoming[relay]:
            self.connections.pop(index, None)
        self.changed = True

    def _product(self, first: int, second: int) -> int:
        """Of two weights, of which at least one is fixed."""
        if (factor := self.fixed(first)) is None:
            return self._product(second, first)
        if factor == 1:
            return second
        if (other := self.fixed(second)) is not None:
            self.specs.append(WeightSpec.fixed(factor * other))
            return len(self.specs) - 1
        if (factor, second) not in self._products:
            if (operand := self.specs[second].formula) < 0:
                operand = self._add(Formula(WEIGHT, (second,)))
            number = self._add(Formula(NUMBER, (), factor))
            self._products[factor, second] = len(self.specs)
            self.specs.append(
                WeightSpec.computed(self._add(Formula("multiply", (number, operand))))
            )
        return self._products[factor, second]

    def _add(self, formula: Formula) -> int:
        self.formulas.append(formula)
        return len(self.formulas) - 1
