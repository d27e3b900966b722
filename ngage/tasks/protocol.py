"""What every task has, and what more a task may offer to an optimiser that asks."""

import ast
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ngage.errors import NgageError, counted
from ngage.network import Activation, Floats, Network, Topology
from ngage.options import Names
from ngage.tasks.assessment import Assessment
from ngage.tasks.examples import Examples

if TYPE_CHECKING:
    from ngage.engine.randomness import Stream
    from ngage.tasks.evaluator import Evaluator

SERIES_OPTIONS = ("horizon", "known", "simulate", "group")
TABLE_OPTIONS = ("target", "exclude", "keep", "job", "sequence", *SERIES_OPTIONS)
# The keys of a network file that belong to the task that it last learned.
_TASK_KEYS = (
    "scaling",
    "table",
    "sequence",
    "alphabet",
    "tokens",
    "baselines",
    "series_baselines",
    "intervals",
    "task",
    "stateless",
    "checksum",
)


class Cost(Enum):
    """Of an evaluation. Python code may keep state, so it is called on one thread, in turn."""

    COMPILED = auto()  # or as quick, and safe on threads
    BATCHED = auto()  # Python, called once for a population
    SINGLE = auto()  # Python, called for each network


class Noise(IntEnum):
    NONE = 0
    ESTIMATES = 1  # the evaluator's scores of two generations cannot be compared
    SCORES = 2  # nor does `score` repeat itself, so a run reports `assess`'s `held_out`


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """What a task may need to know of the run."""

    seed: int = 0
    target: Names = None
    exclude: Names = None
    keep: Names = None
    job: str | None = None
    sequence: bool = False
    horizon: int | None = None
    known: Names = None
    simulate: bool = False
    group: str | None = None
    strings: int | None = None
    env_option: Mapping[str, Any] | None = None
    episodes: int | None = None
    workers: int | None = None
    network: Network | None = None  # the one that is to be trained or tested
    testing: bool = False
    searching: bool = False

    @property
    def env_values(self) -> dict[str, Any]:
        """In `env_option`, text that spells a number, a truth value or a list stands for that."""
        values = dict(self.env_option or {})
        for name, text in values.items():
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                values[name] = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        return values


class Task(ABC):
    name: str
    inputs: int
    outputs: int
    activation: Activation  # the one that suits the outputs
    any_outputs = False  # `outputs` is only advice to the grammar
    goal: float | None = None  # the score at which the task is solved
    ceiling = math.inf  # no score is higher
    cost, noise = Cost.COMPILED, Noise.NONE
    extras: dict[str, Any] = {}  # noqa: RUF012 (keys for the network file; replaced, not changed)
    notes: tuple[str, ...] = ()  # what the user should know about how the task was set up

    @classmethod
    def named(cls, name: str, options: TaskOptions) -> Task:
        """The task that this class's entry point offers under a name."""
        return cls()

    @abstractmethod
    def score(self, network: Network) -> float:
        """The network's fitness, in float64. Higher is better.

        A slow task may give NaN once `monitor().halt()` is true.
        """

    @abstractmethod
    def evaluator(self, topology: Topology, vectors: int) -> Evaluator:
        """The quick estimate of `score` that guides a search, for about so many vectors."""

    @abstractmethod
    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        """Test the network beyond what the search saw."""

    def finish(self, network: Network) -> Network:
        """A network of the search as the user gets it."""
        return network.with_extras(self.extras)

    def adopt(self, network: Network) -> Network:
        """A user's network as the search sees it. Raises `NgageError` unless its widths fit."""
        check_fit(network, self)
        extras = {key: value for key, value in network.extras.items() if key not in _TASK_KEYS}
        return Network(network.topology, network.weights, extras)

    def own_inputs(self, network: Network, most: int) -> Floats | None:
        """(sequences, steps, inputs): about so many rows that it meets, in the user's units."""
        return None

    def decisions(self, outputs: Floats) -> NDArray[Any] | None:
        """For each row of outputs, a row of what they decide; None if they are just numbers."""
        return None

    def solved(self, fitness: float) -> bool | None:
        return None if self.goal is None else fitness >= self.goal


@runtime_checkable
class HasExamples(Protocol):
    def draw_examples(self, stream: Stream | None) -> Examples:
        """Inputs with targets, for gradients. The stream may pick a part of too many."""


@runtime_checkable
class Refittable(Protocol):
    def for_refit(self) -> Task | None:
        """The same task, but training on its validation rows too; None if it has none."""


@runtime_checkable
class HasReadOut(Protocol):
    def fitted_weights(self, topology: Topology) -> set[int]:
        """Those that its evaluator fits by itself, and that a search need not try."""


class LeastSquares(NamedTuple):
    residuals: Callable[[Topology, Floats], Floats]  # (vectors, weights) -> (vectors, any number)
    cases: float  # about how many of them are independent
    steps: int  # for one vector
    differs: bool = False  # it is an easier problem than the task's own


@runtime_checkable
class HasResiduals(Protocol):
    def least_squares(self, rng: np.random.Generator, *, easy: bool = False) -> LeastSquares:
        """For one round of training. The generator may pick a part of too many examples."""


@runtime_checkable
class HasPrototypes(Protocol):
    def training_rows(self) -> Floats:
        """The rows that a map's prototypes are drawn to."""


@runtime_checkable
class Episodic(Protocol):
    """Its scores come from episodes, which are costly. Each call also gives the steps it took."""

    opening_steps: int  # that were played to make it

    def compile(self) -> None:
        """Whatever playing needs."""

    def judge(self, network: Network, bar: float) -> tuple[float, int]:
        """As `score`, but with few episodes for a network that is clearly below the bar."""

    def at_level(self, network: Network, level: int) -> Task:
        """The task whose evaluator has the network's scaling; a higher level is more precise."""

    def rescaled(self, network: Network, rng: np.random.Generator) -> tuple[Network, int]:
        """About the same policy, with a scaling that fits what it observes."""


@runtime_checkable
class Calibrated(Protocol):
    """It has measured something that it could not measure again, so checkpoints keep that."""

    calibration: dict[str, Any]


def for_refit(task: Task) -> Task | None:
    return task.for_refit() if isinstance(task, Refittable) else None


def check_fit(network: Network, task: Task) -> None:
    """Refuse a network whose widths are not the task's."""
    inputs, outputs = len(network.topology.inputs), len(network.topology.outputs)
    if inputs != task.inputs or (outputs != task.outputs and not task.any_outputs):
        raise NgageError(
            f"the network has {counted(inputs, 'input')} and {counted(outputs, 'output')}, but "
            f"the task {task.name} needs {task.inputs} and {task.outputs}"
        )
