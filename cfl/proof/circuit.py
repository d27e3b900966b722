"""A network in exact arithmetic: each weight is the rational that its float is."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from cfl.proof.overflow import Overflow
from cfl.proof.sums import longest_delays, units_of
from cfl.proof.terms import EXACT_FORMS, ONE, ZERO, Value, product, total
from cfl.proof.verdict import UndecidedError
from ngage.network import Activation, Network, Source

_MAX_CONNECTIONS = 5_000
_MAX_SLOTS = 200
_MAX_PLACES = 52


class Circuit:
    """The neurons that the outputs depend on. Raises `UndecidedError` if a proof cannot hold them.

    A weight of 0 is no dependence, except on a neuron that `overflow` cannot bound by itself.
    """

    def __init__(self, network: Network, alphabet: tuple[str, ...]) -> None:
        topology, weights = network.topology, network.weights.tolist()
        if len(topology.connections) > _MAX_CONNECTIONS:
            raise UndecidedError(f"a proof takes at most {_MAX_CONNECTIONS:,} connections")
        if not all(map(math.isfinite, weights + [n.initial for n in topology.neurons])):
            raise UndecidedError("the network has a weight that is not finite")
        units = units_of(network)
        self.overflow = Overflow(topology, units)
        units = {index: unit.without_zeros() for index, unit in units.items()}
        delays = longest_delays(units, [*topology.outputs, *self.overflow.runaways()])
        if sum(delays.values()) > _MAX_SLOTS:
            raise UndecidedError(f"a proof takes at most {_MAX_SLOTS} remembered values")

        self.units = {index: unit for index, unit in units.items() if index in delays}
        for index, unit in self.units.items():
            if unit.activation not in EXACT_FORMS:
                raise UndecidedError(
                    f"neuron {index} is {unit.activation}, and a proof covers only "
                    f"{', '.join(EXACT_FORMS)} neurons"
                )
        self.alphabet = alphabet
        self.inputs = dict(zip(topology.inputs, alphabet, strict=True))
        self.outputs = topology.outputs
        self.slots = [Source(n, d + 1) for n in sorted(delays) for d in range(delays[n])]
        self.initial = tuple(Fraction(topology.neurons[n].initial) for n, _ in self.slots)
        self.places = self._binary_places()

    def step(
        self, state: Sequence[Value], symbol: str, noise: Mapping[int, Value] | None = None
    ) -> tuple[list[Value], list[Value]]:
        """The next state and the logits. `noise` is added to some neurons' sums."""
        values = dict(zip(self.slots, state, strict=True))
        for neuron, own in self.inputs.items():
            values[Source(neuron, 0)] = ONE if own == symbol else ZERO
        for neuron, (activation, terms) in self.units.items():
            parts = [product(w, [values[s] for s in sources]) for w, sources in terms if w]
            parts.append(noise.get(neuron, ZERO) if noise else ZERO)
            values[Source(neuron, 0)] = EXACT_FORMS[activation](total(parts))
        after = [values[Source(neuron, delay - 1)] for neuron, delay in self.slots]
        return after, [values[Source(neuron, 0)] for neuron in self.outputs]

    def is_binary(self, neuron: int) -> bool:
        return neuron in self.inputs or self.units[neuron].activation is Activation.STEP

    def is_whole(self, neuron: int) -> bool:
        """Whether every value that the neuron computes is an integer, whatever it is fed."""
        return self.is_binary(neuron) or self.units[neuron].activation is Activation.FLOOR

    def places_of_sum(self, neuron: int, places: Mapping[int, float]) -> float:
        """The most binary places that a term of the neuron's sum can have."""
        return max(
            (
                _places(weight) + sum(places[source] for source, _ in sources)
                for weight, sources in self.units[neuron].terms
                if weight
            ),
            default=0,
        )

    def _binary_places(self) -> dict[int, float]:
        """The most binary places that each neuron's value, or its past, can have; inf if many."""
        places = dict.fromkeys([*self.inputs, *self.units], 0.0)
        for (neuron, _), value in zip(self.slots, self.initial, strict=True):
            places[neuron] = _places(value)
        while True:
            before = dict(places)
            for neuron in self.units:
                if not self.is_whole(neuron):
                    most = max(places[neuron], self.places_of_sum(neuron, places))
                    places[neuron] = most if most <= _MAX_PLACES else math.inf
            if places == before:
                return places


def _places(number: Fraction) -> int:
    return number.denominator.bit_length() - 1
