"""Runs' folders side by side."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from ngage.analysis.tabulation import Table
from ngage.errors import NgageError, flag
from ngage.options import changed
from ngage.runs.invocation import shown
from ngage.runs.manifest import NOT_OPTIONS
from ngage.runs.stored import StoredRun
from ngage.runs.summary import Summary

_TASK_OPTIONS = {"target", "job", "sequence", "strings"}


@dataclass(frozen=True)
class Comparison:
    runs: tuple[StoredRun, ...]
    summaries: tuple[Summary, ...]

    @property
    def differences(self) -> list[str]:
        """The settings that are not the same in all."""
        first, *others = given = [changed(run.settings) for run in self.runs]
        names = dict.fromkeys(name for each in given for name in each)
        return [name for name in names if any(one.get(name) != first.get(name) for one in others)]

    @property
    def notes(self) -> list[str]:
        notes = [f"{run.path} is unfinished" for run in self.runs if not run.finished]
        tasks = {_identity_of_task(run) for run in self.runs}
        if len(tasks) > 1 or _TASK_OPTIONS.intersection(self.differences):
            notes.append("the tasks or their data differ, so fitness cannot be compared")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        folders = [
            {"folder": str(run.path), "settings": run.settings, **summary.to_dict()}
            for run, summary in zip(self.runs, self.summaries, strict=True)
        ]
        return {"folders": folders, "differences": self.differences, "notes": self.notes}

    def __str__(self) -> str:
        cells = [summary.cells() for summary in self.summaries]
        rows = [
            [name if name in NOT_OPTIONS else flag(name)]
            + [shown(run.settings, name) for run in self.runs]
            for name in self.differences
            if name != "runs"
        ]
        for name in dict.fromkeys(name for each in cells for name in each):
            rows.append([name, *(each.get(name, "-") for each in cells)])
        title = "Medians, with 95% intervals where there are runs enough."
        table = Table(title, ["", *(str(run.path) for run in self.runs)], rows)
        return "\n".join([str(table), *(f"Note: {note}" for note in self.notes)])


def _identity_of_task(run: StoredRun) -> str:
    """A file is known by its content."""
    name, data = str(run.settings.get("task")), run.manifest.data
    return data.sha256 + name.partition(".py:")[2] if data else name


def compare(*folders: str | PathLike[str]) -> Comparison:
    """Set runs side by side: each folder is one run, or a series made with `runs`."""
    if not folders:
        raise NgageError("name at least one run's folder to compare")
    runs = tuple(map(StoredRun.open, folders))
    for run in runs:
        run.check_is_search("compared")
    return Comparison(runs, tuple(map(summary_of, runs)))


def summary_of(run: StoredRun) -> Summary:
    """Members that have yet to catch up with a series' larger budget are left out."""
    if not run.settings.get("runs"):
        return Summary.of([run.to_result()] if run.result else [])
    shared = run.settings | {"runs": None}
    done = (one for one in run.runs if one.has_done(shared | {"seed": one.settings["seed"]}))
    return Summary.of(one.to_result() for one in done)
