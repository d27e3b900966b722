"""What a run reports, as it goes and at its end."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from ngage.analysis.column_use import used_columns
from ngage.analysis.formula import formula
from ngage.network import Network
from ngage.notebook import ShownInNotebooks
from ngage.optimizers.individual import sort_key
from ngage.runs.history import History
from ngage.tasks import Assessment

FRONT, PREDICTIONS, EPISODE, FORECASTS = "front", "held-out.json", "episode.json", "forecasts.json"


def front_file(size: int) -> str:
    """No two networks of a front have one size."""
    return f"{FRONT}/size-{size}.json"


class Ending(StrEnum):
    SOLVED = "solved"
    STAGNANT = "no longer improving"
    GENERATIONS = "out of generations"
    EVALUATIONS = "out of evaluations"
    STEPS = "out of steps"
    TIME = "out of time"
    STOPPED = "stopped early"
    INTERRUPTED = "interrupted"


class TradeOff(NamedTuple):
    """A network of the front: the run saw none that beats it on both fitness and size."""

    network: Network
    fitness: float
    path: Path | None  # of its file, if the run had a folder

    @property
    def size(self) -> int:
        return self.network.topology.size

    def to_dict(self) -> dict[str, Any]:
        return {"fitness": self.fitness, "size": self.size} | _outline(self.network, self.path)


def _outline(network: Network, path: Path | None) -> dict[str, Any]:
    return {
        "network": path and str(path),
        "neurons": len(network.topology.neurons),
        "connections": len(network.topology.connections),
        "weights": len(network.topology.trainable),
    }


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The champion so far, and what it has cost."""

    network: Network
    fitness: float  # in float64, from the network as saved
    solved: bool | None  # None where the task has no goal
    generations: int
    evaluations: int
    steps: int
    seconds: float

    @property
    def sort_key(self) -> tuple[float, int]:
        return sort_key(self.network, self.fitness)


@dataclass(frozen=True, kw_only=True)
class Result(Progress, ShownInNotebooks):
    seed: int
    optimizer: str
    ending: Ending
    assessment: Assessment
    invalid: dict[str, int]  # trees that made no network, by reason
    notes: tuple[str, ...]  # what the user should know about how the run went
    path: Path | None  # of the saved network, if the run had a folder
    front: tuple[TradeOff, ...] = field(repr=False)  # from the smallest to the fittest
    history: History = field(repr=False)

    @property
    def uses(self) -> list[str] | None:
        """The columns that the network uses, if it has learned from a table."""
        return used_columns(self.network) if "table" in self.network.extras else None

    @property
    def formula(self) -> str | None:
        """A table's network as text, if it is small and feed-forward."""
        return formula(self.network) if "table" in self.network.extras else None

    def measures(self) -> dict[str, float | None]:
        """The figures by which runs are compared."""
        return {
            "fitness": self.fitness,
            "held_out": self.assessment.held_out,
            "correct_up_to": self.assessment.correct_up_to,
            "size": self.network.topology.size,
            "generations": self.generations,
            "evaluations": self.evaluations,
            "steps": self.steps,
            "seconds": self.seconds,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        counts = ("solved", "fitness", "generations", "evaluations", "steps", "seconds", "seed")
        return {name: getattr(self, name) for name in counts} | {
            **_outline(self.network, self.path),
            "ending": self.ending.value,
            "optimizer": self.optimizer,
            **self.assessment.to_dict(),
            "uses": self.uses,
            "formula": self.formula,
            "front": [point.to_dict() for point in self.front],
            "invalid": self.invalid,
            "notes": list(self.notes),
        }


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` has the best so far."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result
