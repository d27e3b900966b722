"""What the state neurons of a network with one-hot inputs do, read from its weights."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ngage.analysis.text import signed_sum
from ngage.network import Activation, Network, Source, Term

_SHOWN_TERMS = 8


class Reader(NamedTuple):
    neuron: int
    role: str


@dataclass(frozen=True)
class Counter:
    """A neuron that each symbol moves by a fixed amount, or sets."""

    neuron: int
    initial: float
    changes: Mapping[str, float]
    resets: Mapping[str, float]  # the value to which a symbol sets it
    stops_at_zero: bool
    readers: tuple[Reader, ...]

    @property
    def rule(self) -> str:
        parts = [f"{_number(v, '+')} on {symbol}" for symbol, v in self.changes.items() if v]
        parts += [f"set to {_number(v)} on {symbol}" for symbol, v in self.resets.items()]
        parts += [f"from {_number(self.initial)}"] if self.initial else []
        return ", ".join(parts + ["never below 0"] * self.stops_at_zero)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"readers": [reader._asdict() for reader in self.readers]}


class Wiring:
    """A network's sums, without the connections of weight 0."""

    def __init__(self, network: Network, alphabet: Sequence[str]) -> None:
        self._topology = topology = network.topology
        self._alphabet = alphabet
        self._sums: list[dict[Term, float]] = [
            {(): float(network.weights[n.bias])} if n.activation else {} for n in topology.neurons
        ]
        for target, sources, index in topology.connections:
            if weight := float(network.weights[index]):
                self._sums[target][sources] = self._sums[target].get(sources, 0.0) + weight
        # Neurons that depend on the current symbol alone have one value for each.
        everything = network.observing(range(len(topology.neurons)))
        values = everything.run(np.eye(len(alphabet)), resets=np.arange(len(alphabet)))
        self._known: dict[Source, list[float]] = {}
        for neuron, terms in enumerate(self._sums):
            if all(source in self._known for term in terms for source in term):
                self._known[Source(neuron, 0)] = values[:, neuron].tolist()

    def counter(self, neuron: int) -> Counter | None:
        """The neuron as an exact counter, if it is one."""
        activation, _, initial = self._topology.neurons[neuron]
        if activation not in (Activation.LINEAR, Activation.RELU):
            return None
        stops_at_zero = activation is Activation.RELU
        changes, resets = {}, {}
        for column, symbol in enumerate(self._alphabet):
            terms = self._given(neuron, column)
            constant = terms.pop((), 0.0)
            if terms == {(Source(neuron, 1),): 1.0}:
                changes[symbol] = constant
            elif not terms:
                resets[symbol] = max(constant, 0.0) if stops_at_zero else constant
            else:
                return None
        if not any(changes.values()):
            return None
        return Counter(neuron, initial, changes, resets, stops_at_zero, (*self._readers(neuron),))

    def rule(self, neuron: int) -> str:
        """Any neuron's value, for each symbol or set of them that has a formula of its own."""
        symbols: dict[str, list[str]] = {}
        for column, symbol in enumerate(self._alphabet):
            symbols.setdefault(self._formula(neuron, column), []).append(symbol)
        if len(symbols) == 1:
            return next(iter(symbols))
        return "; ".join(f"{formula} on {' '.join(each)}" for formula, each in symbols.items())

    def _given(self, neuron: int, column: int) -> dict[Term, float]:
        """The neuron's sum once the symbol is known."""
        terms: dict[Term, float] = {}
        for term, weight in self._sums[neuron].items():
            rest = tuple(source for source in term if source not in self._known)
            factor = math.prod(self._known[s][column] for s in term if s in self._known)
            terms[rest] = terms.get(rest, 0.0) + weight * factor
        return {term: weight for term, weight in terms.items() if weight}

    def _formula(self, neuron: int, column: int) -> str:
        parts = []
        for term, weight in sorted(self._given(neuron, column).items(), key=lambda t: not t[0]):
            factors = [f"n{n}" + ("'" * delay if delay < 3 else f"[-{delay}]") for n, delay in term]
            parts.append((weight, " ".join(factors)))
        text = signed_sum(parts[:_SHOWN_TERMS], _number) + " + ..." * (len(parts) > _SHOWN_TERMS)
        activation = self._topology.neurons[neuron].activation
        return text if activation is Activation.LINEAR else f"{activation}({text})"

    def _readers(self, counter: int) -> Iterator[Reader]:
        alone = (Source(counter, 0),)
        for neuron, terms in enumerate(self._sums):
            if neuron == counter or all(n != counter for term in terms for n, _ in term):
                continue
            if neuron in self._topology.outputs:
                symbol = self._alphabet[self._topology.outputs.index(neuron)]
                yield Reader(neuron, f"is the output for {symbol}, and reads the count itself")
            elif self._topology.neurons[neuron].activation is Activation.STEP and (
                terms.keys() == {(), alone}
            ):
                side = "above" if terms[alone] > 0 else "below"
                yield Reader(
                    neuron, f"is on while it is {side} {_number(-terms[()] / terms[alone])}"
                )
            else:
                yield Reader(neuron, f"is {self.rule(neuron)}")


def _number(value: float, sign: str = "") -> str:
    """Short, but never so short that a near miss looks like a whole number."""
    short = f"{value + 0:{sign}.6g}"
    return f"{value:{sign}}" if float(short).is_integer() and float(short) != value else short
