"""What a run reports, as it goes and at its end."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from ngage.network import Network
from ngage.tasks import Assessment


class Ending(StrEnum):
    SOLVED = "solved"
    STAGNANT = "no longer improving"
    GENERATIONS = "out of generations"
    EVALUATIONS = "out of evaluations"
    TIME = "out of time"
    INTERRUPTED = "interrupted"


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


@dataclass(frozen=True, kw_only=True)
class Result(Progress):
    seed: int
    optimizer: str
    ending: Ending
    assessment: Assessment
    invalid: dict[str, int]  # trees that made no network, by reason
    notes: tuple[str, ...]  # what the user should know about how the run went
    path: Path | None  # of the saved network, if the run had a folder

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        counts = ("solved", "fitness", "generations", "evaluations", "steps", "seconds", "seed")
        topology = self.network.topology
        return {name: getattr(self, name) for name in counts} | {
            "network": self.path and str(self.path),
            "ending": self.ending.value,
            "neurons": len(topology.neurons),
            "connections": len(topology.connections),
            "weights": len(topology.trainable),
            "optimizer": self.optimizer,
            "correct_up_to": self.assessment.correct_up_to,
            "held_out": self.assessment.held_out,
            "invalid": self.invalid,
            "notes": list(self.notes),
        }


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` has the best so far."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result
