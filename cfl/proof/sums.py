"""A network as sums of exact terms, and what depends on what."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from ngage.network import Activation, Network, Source, Term
from ngage.network.graphs import reachable


class Unit(NamedTuple):
    activation: Activation
    terms: list[tuple[Fraction, Term]]  # the bias is the first, a product of nothing

    @property
    def is_within_one(self) -> bool:
        return all(abs(end) <= 1 for end in self.activation.facts.bounds)

    def without_zeros(self) -> Unit:
        bias, *others = self.terms
        return self._replace(terms=[bias, *(term for term in others if term[0])])


def units_of(network: Network) -> dict[int, Unit]:
    """All neurons but the inputs. Each weight is the rational that its float is."""
    topology, weights = network.topology, network.weights.tolist()
    units = {
        index: Unit(activation, [(Fraction(weights[bias]), ())])
        for index, (activation, bias, _) in enumerate(topology.neurons)
        if activation
    }
    for target, sources, weight in topology.connections:
        units[target].terms.append((Fraction(weights[weight]), sources))
    return units


def longest_delays(units: Mapping[int, Unit], roots: Iterable[int]) -> dict[int, int]:
    """How far back each neuron that the roots depend on is read."""

    def sources(neuron: int) -> list[Source]:
        terms = units[neuron].terms if neuron in units else []
        return [source for _, term in terms for source in term]

    delays = dict.fromkeys(reachable(roots, lambda n: (s.neuron for s in sources(n))), 0)
    for reader in delays:
        for neuron, delay in sources(reader):
            delays[neuron] = max(delay, delays[neuron])
    return delays
