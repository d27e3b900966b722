"""Many runs of one plan, with independent seeds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.network import Network
from ngage.runs.result import Ending, Result

if TYPE_CHECKING:
    from ngage.runs.summary import Summary

RUNS = "runs.csv"


def member_name(index: int) -> str:
    return f"run-{index + 1:03}"


def member_seed(seed: int, index: int) -> int:
    """Drawn, not counted up, so that the series of seeds 1 and 2 share no run."""
    return int(np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1)[0])


@dataclass(frozen=True)
class Series:
    results: tuple[Result, ...]
    seed: int
    interrupted: bool = False
    path: Path | None = None  # of the best network of all, if the series had a folder
    notes: tuple[str, ...] = ()  # beside those of its runs

    @property
    def best(self) -> Result:
        """By fitness and then by size: a held-out score never chooses."""
        return max(self.results, key=lambda one: one.sort_key)

    @property
    def network(self) -> Network:
        return self.best.network

    @property
    def ending(self) -> Ending:
        return Ending.INTERRUPTED if self.interrupted else self.best.ending

    @cached_property
    def summary(self) -> Summary:
        from ngage.runs.summary import Summary

        return Summary.of(self.results)

    def rows(self) -> list[dict[str, Any]]:
        """Those of runs.csv."""
        return [
            {"run": one.path and one.path.parent.name, "seed": one.seed, "ending": one.ending.value}
            | {"solved": one.solved, **one.measures()}
            for one in self.results
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the keys of the best run, and those of the series."""
        return self.best.to_dict() | {
            "seed": self.seed,
            "network": self.path and str(self.path),
            "ending": self.ending.value,
            "notes": list(dict.fromkeys((*self.best.notes, *self.notes))),
            **self.summary.to_dict(),
            "results": [one.to_dict() for one in self.results],
        }

    def __repr__(self) -> str:
        return f"<Series: {self.summary}>"
