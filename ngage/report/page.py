"""A run's folder as one HTML page."""

import math
import os
from pathlib import Path
from typing import Any

from ngage.errors import NgageError, as_path
from ngage.network import Network
from ngage.options import RunOptions, checked
from ngage.report import charts
from ngage.report.charts import fit
from ngage.report.exhibits import Subject, exhibits_of
from ngage.report.modules import network_view
from ngage.report.rendering import render
from ngage.runs import Result, StoredRun
from ngage.runs.comparison import summary_of
from ngage.runs.plan import task_options
from ngage.storage import write_atomically

FILE_NAME = "report.html"
_MARK = b'<meta name="generator" content="ngage">'
_MOST_FITS = 8  # targets that get a picture
_OPENING = 2_000  # bytes, among which a page has its mark


def write_report(folder: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write the page of a run's folder, by default into that folder, and give its path.

    It reads nothing but the folder, and runs no user's code. Only an earlier page, or an empty
    file, is ever replaced. Raises `NgageError`.
    """
    whole = StoredRun.open(folder)
    whole.check_is_search("reported")
    path = whole.path / FILE_NAME if out is None else as_path(out, "a file for --out")
    _check_replaceable(path)
    write_atomically(path, _page(whole))
    return path


def _check_replaceable(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not os.path.isfile(path):
        raise NgageError(f"{path} is a folder, link or device; give --out a file's name")
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING)
    except OSError as error:
        raise NgageError(f"cannot write {path}: {error.strerror}") from None
    if opening and _MARK not in opening:
        raise NgageError(
            f"{path} exists and is no page of ngage's; give --out another name, or delete it first"
        )


def _page(whole: StoredRun) -> str:
    members = [(run, run.to_result() if run.result else None) for run in whole.runs or [whole]]
    run, result = max(members, key=lambda member: _sort_key(member[0]))
    parts: dict[str, Any] = {"name": whole.path.resolve().name, "command": whole.command}
    parts |= {"run": run, "result": result, "sources": run.grammar}
    if whole.runs:
        parts |= {"members": members, "series": summary_of(whole)}
    if run.history:
        history = run.history.columns
        others = [one.history.columns for one in whole.runs if one is not run and one.history]
        parts["progress"] = charts.progress(history, others)
        parts["rule_use"] = charts.rule_use(history)
        parts["probabilities"] = charts.probabilities(history)
    if result:
        parts["fits"] = [
            fit(name, found) for name, found in list(run.predictions.items())[:_MOST_FITS]
        ]
    if len(run.front) > 1:
        parts["front"] = charts.front(run.front)
    if run.network:
        by_length, dynamics = exhibits_of(_subject(run.settings, run.network, result))
        parts |= {"view": network_view(run.network), "dynamics": dynamics, "by_length": by_length}
        parts["lengths"] = by_length and charts.generalisation(by_length)
    return render("page.html", **parts)


def _sort_key(run: StoredRun) -> tuple[float, int]:
    """By the search's own score, never by a test's."""
    return (run.history[-1].fitness, -run.history[-1].size) if run.history else (-math.inf, 0)


def _subject(settings: dict[str, Any], network: Network, result: Result | None) -> Subject:
    # An object may bear the name of any task.
    task = "" if settings.get("task_is_object") else str(settings.get("task"))
    given = {name: settings.get(name) for name in ("seed", "data_seed", "strings")}
    options = task_options(checked(given, RunOptions), network=network)
    return Subject(task, options, network, result.assessment.correct_up_to if result else None)
