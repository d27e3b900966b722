"""The shape of a network: everything but the values of its weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ngage.errors import counted
from ngage.network.activations import Activation
from ngage.network.weights import WeightSpec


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

    @cached_property
    def trainable(self) -> tuple[int, ...]:
        """The indices of the weights that an optimiser may change."""
        return tuple(index for index, spec in enumerate(self.specs) if spec.trainable)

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
