"""What a run asks of an optimiser: short spells of search among the weights of one topology."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from ngage.network import Floats, Network, Topology
from ngage.tasks import Task

Halt = Callable[[], bool]
"""Asked every few milliseconds; true ends the spell early."""


class Spell(NamedTuple):
    state: Any  # to go on from
    weights: Floats  # the best of this spell
    estimate: float  # their score as the optimiser saw it
    generations: int
    evaluations: int
    steps: int


class Optimizer(Protocol):
    """An optimiser is its settings alone; all that changes is in the state that it hands out."""

    name: ClassVar[str]  # as `--optimizer` takes it

    @property
    def population(self) -> int:
        """Evaluations in one generation."""

    @property
    def spell(self) -> int:
        """Generations in a spell: enough to outweigh the cost of starting one."""

    def notes(self, topology: Topology) -> list[str]:
        """What a user should know about how it will do on this topology."""

    def can_train(self, topology: Topology) -> bool:
        """Whether it can change any of the weights."""

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> Any:
        """A first state: a dataclass or named tuple of numbers, and arrays that keep their shape.

        `known` marks the network's weights that are worth going on from.
        """

    def advance(
        self, state: Any, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        """Search on from a state, which is used up. `network` has the topology of `start`.

        With no generations to run, it still compiles all that it would use.
        """


class GradientFree:
    """An optimiser that goes by scores alone, and so can train any weight that may change."""

    def notes(self, topology: Topology) -> list[str]:
        return []

    def can_train(self, topology: Topology) -> bool:
        return bool(topology.trainable)
