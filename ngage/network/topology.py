"""The shape of a network: everything but the values of its weights."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ngage.errors import counted
from ngage.network.activations import Activation
from ngage.network.formulas import NUMBER, WEIGHT, Formula, results_of
from ngage.network.graphs import reachable
from ngage.network.weights import Floats, WeightSpec


class Neuron(NamedTuple):
    """A neuron. An input has no activation and no bias, and its past is 0."""

    activation: Activation | None = None
    bias: int = -1  # an index into the weights
    initial: float = 0.0


class Source(NamedTuple):
    neuron: int
    delay: int


Term = tuple[Source, ...]
"""The sources whose product a connection carries; most often there is one."""


class Connection(NamedTuple):
    target: int
    sources: Term
    weight: int  # an index into the weights; shared weights have one index


@dataclass(frozen=True)
class Topology:
    """Neurons, in an order in which they can be computed, and the connections among them."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    neurons: tuple[Neuron, ...]
    connections: tuple[Connection, ...]
    specs: tuple[WeightSpec, ...]  # one for each weight
    formulas: tuple[Formula, ...] = ()

    @cached_property
    def trainable(self) -> tuple[int, ...]:
        """The indices of the weights that an optimiser may change."""
        return tuple(index for index, spec in enumerate(self.specs) if spec.trainable)

    @cached_property
    def operands(self) -> tuple[int, ...]:
        """The indices of the weights that formulas read."""
        return tuple(each.operands[0] for each in self.formulas if each.operation == WEIGHT)

    def uses(self) -> Counter[int]:
        """How many neurons, connections and formulas have each weight."""
        biases = [neuron.bias for neuron in self.neurons if neuron.activation]
        return Counter([*biases, *[each.weight for each in self.connections], *self.operands])

    def formulas_behind(
        self, weights: Iterable[int], through: Callable[[str], object] = bool
    ) -> list[int]:
        """Those that give some weights, by way of the operations that `through` lets pass."""

        def operands(index: int) -> tuple[int, ...]:
            operation, earlier, _ = self.formulas[index]
            return earlier if operation != WEIGHT and through(operation) else ()

        last = (self.specs[weight].formula for weight in weights)
        return reachable((index for index in last if index >= 0), operands)

    def weights_behind(
        self, weights: Iterable[int], through: Callable[[str], object] = bool
    ) -> list[int]:
        """Those from which some are computed."""
        formulas = (self.formulas[index] for index in self.formulas_behind(weights, through))
        return [each.operands[0] for each in formulas if each.operation == WEIGHT]

    def factor_of(self, weight: int) -> int | None:
        """The weight itself, or the one of which it is a multiple; None for any other formula."""
        if (formula := self.specs[weight].formula) < 0:
            return weight
        operation, operands, _ = self.formulas[formula]
        while operation == "multiply" and self.formulas[operands[0]].operation == NUMBER:
            operation, operands, _ = self.formulas[operands[1]]
        return operands[0] if operation == WEIGHT else None

    def completed(self, weights: ArrayLike) -> Floats:
        """A copy of (..., weights), in which those that formulas give are worked out."""
        complete = np.array(weights, np.float64)
        if self.formulas:
            results = results_of(self.formulas, complete)
            for index, spec in enumerate(self.specs):
                if spec.formula >= 0:
                    complete[..., index] = results[spec.formula]
        return complete

    @cached_property
    def state_slots(self) -> tuple[Source, ...]:
        """Each past value that must be remembered, inputs aside: by delay, then by neuron."""
        longest: dict[int, int] = {}
        for connection in self.connections:
            for neuron, delay in connection.sources:
                if self.neurons[neuron].activation:
                    longest[neuron] = max(delay, longest.get(neuron, 0))
        pairs = sorted((delay + 1, n) for n, most in longest.items() for delay in range(most))
        return tuple(Source(neuron, delay) for delay, neuron in pairs)

    @cached_property
    def has_delays(self) -> bool:
        return any(delay for connection in self.connections for _, delay in connection.sources)

    @property
    def size(self) -> int:
        """Neurons plus connections: what decides between two networks of equal fitness."""
        return len(self.neurons) + len(self.connections)

    def __str__(self) -> str:
        return (
            f"{counted(len(self.neurons), 'neuron')}, "
            f"{counted(len(self.connections), 'connection')}, "
            f"{counted(len(self.trainable), 'trainable weight')}"
        )
