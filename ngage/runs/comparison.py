"""Runs' folders side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

from ngage.analysis.tabulation import Table
from ngage.errors import NgageError, flag
from ngage.options import changed
from ngage.runs.contrasts import Contrast, contrasts
from ngage.runs.invocation import shown
from ngage.runs.manifest import NOT_OPTIONS
from ngage.runs.result import Ending, Result
from ngage.runs.stored import StoredRun
from ngage.runs.summary import Summary
from ngage.tasks.protocol import SERIES_OPTIONS

_TASK_OPTIONS = ("target", "job", "sequence", "strings", "env_option", *SERIES_OPTIONS)
OTHER_TASKS = "the tasks or their data differ, so fitness cannot be compared"


@dataclass(frozen=True, repr=False)
class Comparison:
    runs: tuple[StoredRun, ...]
    results: tuple[list[Result], ...]  # for each folder, those of its runs that have ended

    @classmethod
    def of(cls, folders: Sequence[str | PathLike[str]]) -> Comparison:
        if not folders:
            raise NgageError("name at least one run's folder to compare")
        runs = tuple(map(StoredRun.open, folders))
        for run in runs:
            run.check_is_search("compared")
        return cls(runs, tuple(map(ended_results, runs)))

    @property
    def names(self) -> list[str]:
        return [str(run.path) for run in self.runs]

    @cached_property
    def summaries(self) -> tuple[Summary, ...]:
        return tuple(map(Summary.of, self.results))

    @property
    def differences(self) -> list[str]:
        """The settings that are not the same in all."""
        first, *others = given = [changed(run.settings) for run in self.runs]
        names = dict.fromkeys(name for each in given for name in each)
        return [name for name in names if any(one.get(name) != first.get(name) for one in others)]

    @property
    def tasks_differ(self) -> bool:
        return not all(_same_task(self.runs[0], run) for run in self.runs)

    @property
    def tests(self) -> list[dict[str, Any]]:
        """For each later folder and measure, how it differs from the first folder's."""
        return [
            {"folder": self.names[one.place], "measure": one.measure, **one.to_dict()}
            for one in self._tested[0]
        ]

    @cached_property
    def _tested(self) -> tuple[list[Contrast], dict[int, list[str]]]:
        places = [at for at, run in enumerate(self.runs) if at and _same_task(self.runs[0], run)]
        return contrasts(self.results[0], {place: self.results[place] for place in places})

    @property
    def notes(self) -> list[str]:
        notes = [f"{run.path} is unfinished" for run in self.runs if not run.finished]
        notes += [OTHER_TASKS] * self.tasks_differ
        (first, *later), (found, remarks) = self.runs, self._tested
        for place, run in enumerate(later, 1):
            own = [*remarks.get(place, ["no test, as the tasks differ"])]
            if run.data_seed != first.data_seed and any(one.place == place for one in found):
                own.append("the data seeds differ, so any split, corpus or episodes differ too")
            notes += [f"{run.path} against {first.path}: {remark}" for remark in own]
        return notes

    def rows(self) -> list[dict[str, Any]]:
        """Those of `--csv`: one for each folder and measure."""
        tests = {(one.place, one.measure): one.to_dict() for one in self._tested[0]}
        return [
            {"folder": self.names[place], "measure": measure, "runs": summary.runs}
            | estimate._asdict()
            | tests.get((place, measure), {})
            for place, summary in enumerate(self.summaries)
            for measure, estimate in (
                {"success_rate": summary.success_rate} | summary.medians
            ).items()
            if estimate.value is not None
        ]

    def tables(self) -> list[Table]:
        """The settings that differ above the medians; and the tests, if there are any."""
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
        medians = Table(title, ["", *self.names], rows)
        return [medians, self._table_of_tests()] if self._tested[0] else [medians]

    def _table_of_tests(self) -> Table:
        found = self._tested[0]
        title = (
            f"Each folder minus '{self.names[0]}', with 95% intervals. "
            "The effect runs from -1 (always lower) to 1 (always higher)."
        )
        p = "p (Holm)" if len({one.place for one in found}) > 1 else "p"
        rows = [[self.names[one.place], *one.cells()] for one in found]
        return Table(title, ["", "measure", "mean difference", "effect", p, "test"], rows)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        folders = [
            {"folder": str(run.path), "settings": run.settings, **summary.to_dict()}
            for run, summary in zip(self.runs, self.summaries, strict=True)
        ]
        found = {"differences": self.differences, "tests": self.tests, "notes": self.notes}
        return {"folders": folders, **found}

    def __str__(self) -> str:
        tables = "\n\n".join(map(str, self.tables()))
        return "\n".join([tables, *(f"Note: {note}" for note in self.notes)])

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(self.names)}>"


def _same_task(first: StoredRun, second: StoredRun) -> bool:
    a, b = changed(first.settings), changed(second.settings)
    same_options = all(a.get(name) == b.get(name) for name in _TASK_OPTIONS)
    return same_options and _identity_of_task(first) == _identity_of_task(second)


def _identity_of_task(run: StoredRun) -> str:
    """A file is known by its content."""
    name, data = str(run.settings.get("task")), run.manifest.data
    return data.sha256 + name.partition(".py:")[2] if data else name


def ended_results(run: StoredRun) -> list[Result]:
    """Members that have yet to catch up with a series' larger budget are left out."""
    if run.settings.get("runs"):
        shared = run.settings | {"runs": None}
        done = [one for one in run.runs if one.has_done(shared | {"seed": one.settings["seed"]})]
    else:
        done = [run] if run.result else []
    return [one for one in map(StoredRun.to_result, done) if one.ending is not Ending.INTERRUPTED]
