"""That nothing overflows in float64, where even a weight of 0 passes infinity on, as NaN.

So an idle neuron, which the outputs read only through zeros, must still be finite. That needs no
invariant unless it is in a loop that amplifies: any other loop adds a bounded amount a step.
"""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

import networkx

from cfl.proof.sums import Unit, longest_delays
from cfl.proof.terms import EXACT_FORMS, ONE
from ngage.network import Topology

OVERFLOW = 2**900
# Rounding compounds by less than this over 10**12 steps of 10**5 operations, which is 10**17 of
# 2**-53 each. The limits on neurons, connections and factors allow no more.
_COMPOUNDING = 2**32


class Overflow:
    def __init__(self, topology: Topology, units: Mapping[int, Unit]) -> None:
        read = longest_delays(units, topology.outputs)
        self._units = {neuron: unit for neuron, unit in units.items() if neuron in read}
        self._initial = {n: abs(Fraction(topology.neurons[n].initial)) for n in read}
        self._groups = list(self._find_groups())

    def runaways(self) -> list[int]:
        """The neurons in loops that may amplify. Only an invariant can bound them."""
        return [n for group in self._groups if self._may_amplify(group) for n in sorted(group)]

    def is_ruled_out(self, known: Mapping[int, Fraction], length: int) -> bool:
        """On strings of this length, given a bound on what each of the runaways computes.

        `known` may bound other neurons too, and must then bound all that are in a loop with them.
        """
        sizes = {n: max(ONE, start, known.get(n, ONE)) for n, start in self._initial.items()}
        for group in self._groups:
            if not group <= known.keys():
                size = self._size(group, sizes, length)
                if size > OVERFLOW:
                    return False
                sizes |= dict.fromkeys(group, size)
        return all(
            sum(max(abs(w), ONE) * math.prod(sizes[n] for n, _ in term) for w, term in unit.terms)
            <= OVERFLOW
            for unit in self._units.values()
        )

    def _find_groups(self) -> Iterator[set[int]]:
        """Unbounded neurons, alone or with all that share a loop, after those that they read."""
        growing = [n for n, unit in self._units.items() if not unit.is_within_one]
        graph = networkx.DiGraph()
        graph.add_nodes_from(growing)
        for neuron in growing:
            for weight, term in self._units[neuron].terms:
                graph.add_edges_from((n, neuron) for n, _ in term if weight and n in graph)
        groups = networkx.condensation(graph)
        return (groups.nodes[index]["members"] for index in networkx.topological_sort(groups))

    def _may_amplify(self, group: set[int]) -> bool:
        if any(self._units[neuron].activation not in EXACT_FORMS for neuron in group):
            return True  # nothing is known of how it grows
        return any(
            sum(
                abs(weight) if len(term) == 1 else 2  # another factor may be of any size
                for weight, term in self._units[neuron].terms
                if weight and any(n in group for n, _ in term)
            )
            > 1
            for neuron in group
        )

    def _size(self, group: set[int], sizes: Mapping[int, Fraction], length: int) -> Fraction:
        """Each neuron raises the group's greatest value by no more than it takes from outside."""
        intake = sum(
            abs(weight) * math.prod(sizes[n] for n, _ in term)
            for neuron in group
            for weight, term in self._units[neuron].terms
            if not any(n in group for n, _ in term)
        )
        a_step = intake + len(group)  # a floor may add 1
        return _COMPOUNDING * (max(sizes[neuron] for neuron in group) + (length + 1) * a_step)
