"""What a search asks of a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ngage.errors import NgageError, counted
from ngage.network import Activation, Network, Topology
from ngage.tasks.examples import Examples

if TYPE_CHECKING:
    from ngage.tasks.scorer import Scorer


@dataclass(frozen=True)
class Assessment:
    """How far a network generalises. It never guides a search."""

    correct_up_to: int
    first_failure: str | None  # the string, if there was one
    summary: str


class Task(ABC):
    name: str
    inputs: int
    outputs: int
    activation: Activation  # the one that suits the outputs
    goal: float | None = None  # the score at which the task is solved

    @abstractmethod
    def score(self, network: Network) -> float:
        """The network's fitness, in float64 and the same every time. Higher is better."""

    @abstractmethod
    def scorer(self, topology: Topology, vectors: int) -> "Scorer":
        """The quick float32 estimate of `score` that guides a search, for so many vectors."""

    @property
    def examples(self) -> Examples | None:
        """Inputs with targets, if the task has any, for optimisers that follow gradients."""
        return None

    @abstractmethod
    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        """Try the network beyond what the search saw."""

    def solved(self, fitness: float) -> bool | None:
        return None if self.goal is None else fitness >= self.goal


def check_fit(network: Network, task: Task) -> None:
    """Refuse a network whose widths are not the task's."""
    inputs, outputs = len(network.topology.inputs), len(network.topology.outputs)
    if (inputs, outputs) != (task.inputs, task.outputs):
        raise NgageError(
            f"the network has {counted(inputs, 'input')} and {counted(outputs, 'output')}, but "
            f"the task {task.name} needs {task.inputs} and {task.outputs}"
        )
