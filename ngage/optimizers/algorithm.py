"""What the driver asks of an optimiser. `external.py` adapts a user's three methods to this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.network import Floats, Mask, Network, Topology
from ngage.optimizers.individual import Effort
from ngage.tasks import Task

if TYPE_CHECKING:
    from ngage.engine.randomness import Stream
    from ngage.engine.simd import Float32s
    from ngage.tasks.evaluator import Evaluator

Arrays = dict[str, NDArray[Any]]
Halt = Callable[[], bool]
"""Asked every few milliseconds; true ends the training early."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """From `ngage/defaults.py`, and from the options of the same names."""

    population: int  # evaluations in one generation
    generations: int  # in one round of training: enough to outweigh the cost of starting one
    restart_after: float = math.inf  # generations with no better score
    stop_at: float = math.inf  # a score that ends a round
    chunk: int | None = None  # vectors scored between two looks at the clock; by default all
    sigma: float = 1.0
    parents: float = 0.5  # the share of a population that moves the mean of CMA-ES
    elite: int | None = None
    learning_rate: float | None = None
    sgd: bool = False
    truncation: int = 10
    interval: int = 1  # steps between two updates by a gradient
    # For a search among trees that are trained so.
    trial_rounds: int = 3  # of training, before a tree is judged
    selection: str = "fitness"
    growing: bool = False  # see docs/reference/search.md
    stalled_after: int = 0  # if the search escalates: the least rounds with no gain that end a tree


class State(NamedTuple):
    """All that changes in training. Checkpoints keep it, so the arrays' names are a format."""

    arrays: Arrays  # the algorithm's own
    stream: Stream
    levels: Floats  # for each of its independent searches, the top score since it last started
    flat: Floats  # and the generations since that score

    def copy(self) -> State:
        arrays = {name: array.copy() for name, array in self.arrays.items()}
        return State(arrays, self.stream.copy(), self.levels.copy(), self.flat.copy())


class Generations(NamedTuple):
    """What one or more of them found."""

    best: Float32s
    score: float
    effort: Effort


class Algorithm(ABC):
    """Its methods change the state in place. It is made anew for each round, so that is cheap."""

    scores_only: ClassVar[bool] = True  # it uses nothing of a task but its evaluator
    independent: ClassVar[bool] = False  # each vector is a search of its own, which restarts alone
    fixed_shapes: ClassVar[bool] = True  # a stored state must be like a new one
    resizable: ClassVar[bool] = False  # its population may change from one round to the next
    steps = 0  # that `ask` spends

    def __init__(self, network: Network, task: Task, settings: Settings) -> None:
        self.network, self.task, self.settings = network, task, settings

    @cached_property
    def evaluator(self) -> Evaluator:
        return self.task.evaluator(self.network.topology, self.settings.population)

    @abstractmethod
    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        """`known` marks the network's weights that are worth going on from."""

    @abstractmethod
    def ask(self, state: State) -> Float32s:
        """(vectors, all the topology's weights)."""

    def tell(self, state: State, population: Float32s, scores: Floats) -> None:
        """Learn from the scores of what `ask` gave, in which NaN has become minus infinity."""

    def restart(self, state: State, stale: Mask) -> None:
        """Start the marked searches afresh."""
        from ngage.engine.randomness import generator_from

        nothing = np.zeros(len(self.network.weights), bool)
        arrays = self.init(nothing, generator_from(state.stream))
        state.arrays.clear()
        state.arrays.update(arrays)

    def leader(self, state: State, population: Float32s, top: int) -> Float32s:
        """After `tell`, the best vector of the generation. `top` is where the top score was."""
        return np.array(population[top])

    def fused(self, state: State, generations: int, halt: Halt) -> Generations | None:
        """Up to so many generations in compiled code, by the driver's rules; None if it cannot."""
        return None

    def compile(self, state: State) -> None:
        """Call each kernel that it would use, with no evaluation. The state is thrown away."""
        self.evaluator  # noqa: B018
        self.restart(state, np.ones(len(state.flat), bool))
        if not self.fused(state, 0, lambda: True):
            self.tell(state, population := self.ask(state), np.zeros(len(population)))

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        """Raise `NgageError` if it cannot serve."""

    @classmethod
    def trainable(cls, topology: Topology) -> tuple[int, str | None]:
        """How many weights it can change, and why not the others that could be."""
        return len(topology.trainable), None
