"""What a search asks of a task."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ngage.errors import NgageError, counted
from ngage.network import Activation, Network, Topology
from ngage.tasks.assessment import Assessment
from ngage.tasks.examples import Examples

if TYPE_CHECKING:
    from ngage.tasks.evaluator import Evaluator


# The keys of a network file that belong to the task that it last learned.
_TASK_KEYS = ("scaling", "table", "sequence", "alphabet", "baselines", "task", "stateless")

Names = str | Sequence[str] | None
"""One column of a table, or several."""


@dataclass(frozen=True, kw_only=True)
class Pace:
    """How to search a task that the optimisers' defaults, made for cheap evaluators, do not suit."""

    vectors: int  # in the population of one topology
    spell: int  # generations
    restart_after: int  # flat generations
    sigma: float | None = None
    together: int | None = None  # vectors scored between two looks at the clock; by default all


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """What a task may need to know of the run."""

    seed: int = 0
    target: Names = None
    exclude: Names = None
    keep: Names = None
    job: str | None = None
    sequence: bool = False
    strings: int | None = None
    network: Network | None = None  # the one that is to be trained or tested
    testing: bool = False


class Task(ABC):
    name: str
    inputs: int
    outputs: int
    activation: Activation  # the one that suits the outputs
    goal: float | None = None  # the score at which the task is solved
    ceiling = math.inf  # no score is higher
    optimizer = "gaussian"  # the one that measures best on this kind of task
    patience = 100  # generations with no real improvement before a run with no budget ends
    any_outputs = False  # `outputs` is only advice to the grammar
    pace: Pace | None = None
    noisy = False  # the evaluator's estimates of two generations cannot be compared
    serial = False  # topologies learn one after another, on the thread that started the run
    extras: dict[str, Any] = {}  # noqa: RUF012 (keys for the network file; replaced, not changed)
    takes: tuple[str, ...] = ()  # of `target`, `sequence`, `strings` and `up_to`
    notes: tuple[str, ...] = ()  # what the user should know about how the task was set up

    @classmethod
    def named(cls, name: str, options: TaskOptions) -> "Task":
        """The task that this class's entry point offers under a name."""
        return cls()

    @abstractmethod
    def score(self, network: Network) -> float:
        """The network's fitness, in float64. Higher is better.

        A slow task may give NaN once `monitor().halt()` is true.
        """

    @property
    def repeatable(self) -> bool:
        """Whether `score` is the same every time. If not, a run reports `assess`'s `held_out`."""
        return True

    @abstractmethod
    def evaluator(self, topology: Topology, vectors: int) -> "Evaluator":
        """The quick float32 estimate of `score` that guides a search, for so many vectors."""

    @property
    def examples(self) -> Examples | None:
        """Inputs with targets, if the task has any, for optimisers that follow gradients."""
        return None

    @abstractmethod
    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        """Try the network beyond what the search saw."""

    def for_refit(self) -> "Task | None":
        """The same task with the rows that were kept back for validation among its lessons."""
        return None

    def finish(self, network: Network) -> Network:
        """A network of the search as the user gets it."""
        return Network(network.topology, network.weights, network.extras | self.extras)

    def adopt(self, network: Network) -> Network:
        """A user's network as the search sees it."""
        extras = {key: value for key, value in network.extras.items() if key not in _TASK_KEYS}
        return Network(network.topology, network.weights, extras)

    @property
    def memory(self) -> dict[str, Any]:
        """What the task has found out about itself, as JSON values for a checkpoint."""
        return {"noisy": self.noisy}

    def recall(self, memory: dict[str, Any]) -> None:
        """Go on from a `memory`, which is empty in a checkpoint of ngage 0.2."""
        self.noisy |= memory.get("noisy") is True

    def solved(self, fitness: float) -> bool | None:
        return None if self.goal is None else fitness >= self.goal


def check_fit(network: Network, task: Task) -> None:
    """Refuse a network whose widths are not the task's."""
    inputs, outputs = len(network.topology.inputs), len(network.topology.outputs)
    if inputs != task.inputs or (outputs != task.outputs and not task.any_outputs):
        raise NgageError(
            f"the network has {counted(inputs, 'input')} and {counted(outputs, 'output')}, but "
            f"the task {task.name} needs {task.inputs} and {task.outputs}"
        )
