"""A run's folder, to read. Nothing here writes, or runs any of the user's code."""

import math
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ngage.errors import NgageError, as_path
from ngage.grammar import files
from ngage.grammar.files import SourceFile
from ngage.network import Network
from ngage.network import fields as checked
from ngage.optimizers.individual import Effort
from ngage.options import changed
from ngage.runs.history import HISTORY, History
from ngage.runs.invocation import repeating
from ngage.runs.manifest import GRAMMAR, MANIFEST, Manifest, digest
from ngage.runs.result import PREDICTIONS, Ending, Result, TradeOff, front_file
from ngage.tasks.assessment import Assessment, Predictions, read_predictions

_MOST_BYTES = 100_000_000


@dataclass(frozen=True)
class StoredRun:
    """Its files are read when they are asked for, and a fault in one raises `NgageError`."""

    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "StoredRun":
        path = as_path(folder, "a run's folder")
        return cls(path, Manifest.read(path))

    @property
    def settings(self) -> dict[str, Any]:
        return self.manifest.settings

    @property
    def versions(self) -> dict[str, str]:
        return self.manifest.versions

    @property
    def result(self) -> dict[str, Any] | None:
        """What `--json` printed; None while the run goes on, and after it was killed."""
        return self.manifest.result

    @property
    def finished(self) -> bool:
        """Whether `resume` would have nothing to do."""
        unfinished = (Ending.INTERRUPTED, Ending.STOPPED)
        return bool(self.result and self.result.get("ending") not in unfinished)

    @property
    def spent(self) -> Effort:
        """What a run that has ended cost."""
        return Effort(*(self._count(self.result, name) for name in Effort._fields))

    @cached_property
    def network(self) -> Network | None:
        return Network.load(self.path) if (self.path / Network.FILE_NAME).exists() else None

    @cached_property
    def history(self) -> History:
        return History.read(self.path / HISTORY) if (self.path / HISTORY).exists() else History()

    @cached_property
    def predictions(self) -> dict[str, Predictions]:
        """For each target of a table, how the held-out rows were predicted."""
        if not (path := self.path / PREDICTIONS).exists():
            return {}
        return checked.read(path, read_predictions, "the held-out predictions", _MOST_BYTES)

    @cached_property
    def front(self) -> list[TradeOff]:
        if not self.result or self.runs:
            return []
        points = []
        for entry in checked.listed(self.result, "front", self._where, 1, sys.maxsize):
            path = self.path / front_file(self._count(entry, "size"))
            points.append(TradeOff(Network.load(path), self._number(entry, "fitness"), path))
        return points

    @cached_property
    def grammar(self) -> list[SourceFile]:
        """The run's own copy of its grammar and the imports."""
        sources = []
        for file, name, imports, sha256 in self.manifest.grammar:
            path = self.path / GRAMMAR / file
            if not os.path.isfile(path) or digest(text := files.read(path)) != sha256:
                raise NgageError(
                    f"{path} is missing, or has changed since the run began; put it back"
                )
            sources.append(SourceFile(name, text, imports))
        return sources

    @cached_property
    def runs(self) -> list["StoredRun"]:
        """Those of a series that have begun."""
        if not self.settings.get("runs"):
            return []
        members = (path.parent for path in self.path.glob(f"run-[0-9]*/{MANIFEST}"))
        return list(map(StoredRun.open, sorted(members, key=lambda p: (len(p.name), p.name))))

    @property
    def command(self) -> str:
        """The shell command that repeats the run."""
        return repeating(self.path, self.manifest)

    def has_done(self, settings: dict[str, Any]) -> bool:
        """Whether it came to its end under these settings, wherever its data lay then."""
        return self.finished and changed(settings | {"task": None}) == changed(
            self.settings | {"task": None}
        )

    def check_is_search(self, verb: str) -> None:
        if self.settings["command"] not in ("evolve", "train"):
            raise NgageError(
                f"{self.path} holds a run of {self.settings['command']!r:.40}; "
                f"only those of evolve and train can be {verb}"
            )

    def to_result(self) -> Result:
        """The result of a single run that has ended, as the library gave it."""
        result, where = self.result, self._where
        if self.settings.get("runs"):
            raise NgageError(f"{self.path} holds a series; each of its `runs` has a result")
        if result is None:
            raise NgageError(f"{self.path} has no result yet; go on with it by ngage resume")
        invalid, solved = checked.mapping(result, "invalid", where), result.get("solved")
        if not isinstance(solved, bool | None):
            raise NgageError(f'"solved" of {where} must be true, false or null')
        reach, held_out = result.get("correct_up_to"), result.get("held_out")
        assessment = Assessment(
            summary=str(result.get("summary", "not recorded; run ngage test")),
            correct_up_to=None if reach is None else self._count(result, "correct_up_to"),
            first_failure=result.get("first_failure"),
            held_out=None if held_out is None else self._score(result, "held_out"),
            baselines=self._scores("baselines"),
            recall=self._scores("recall"),
        )
        return Result(
            network=Network.load(self.path),
            fitness=self._number(result, "fitness"),
            solved=solved,
            **self.spent._asdict(),
            seconds=self._number(result, "seconds"),
            seed=self.settings["seed"],
            optimizer=str(result.get("optimizer")),
            ending=Ending(checked.one_of(result.get("ending"), list(Ending), where)),
            assessment=assessment,
            invalid={reason: self._count(invalid, reason) for reason in invalid},
            notes=tuple(map(str, checked.listed(result, "notes", where, 0, sys.maxsize))),
            path=self.path / Network.FILE_NAME,
            front=tuple(self.front),
            history=self.history,
        )

    @property
    def _where(self) -> str:
        return f"the result in {self.path / MANIFEST}"

    def _number(self, entry: Any, key: str) -> float:
        return checked.number(checked.field(entry, key, self._where), f'"{key}" of {self._where}')

    def _score(self, entry: Any, key: str) -> float:
        """A network may overflow on rows that it has not seen."""
        if entry[key] is None:
            return math.nan
        return entry[key] if isinstance(entry[key], float) else self._number(entry, key)

    def _scores(self, key: str) -> dict[str, float]:
        scores = checked.mapping({key: {}} | (self.result or {}), key, self._where)
        return {name: self._score(scores, name) for name in scores}

    def _count(self, entry: Any, key: str) -> int:
        value = checked.field(entry, key, self._where)
        return checked.whole(value, f'"{key}" of {self._where}', -1, sys.maxsize)
