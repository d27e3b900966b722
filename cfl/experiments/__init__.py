"""The published experiments, as special cases of the framework."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module

from cfl.experiments.outcomes import OUTCOMES
from cfl.experiments.runner import Findings, Runner
from ngage.analysis.tabulation import dicts_as_csv
from ngage.errors import NgageError, as_path, suggestion
from ngage.option_kinds import check_whole
from ngage.options import MOST_RUNS, RunOptions, checked
from ngage.runs import Interrupted
from ngage.runs.executors import choose_threads
from ngage.runs.folder import claim, reopen
from ngage.runs.manifest import Manifest

__all__ = ["Findings", "reproduce", "resume"]

# Each one's module and function, and its default number of runs.
EXPERIMENTS = {
    "table1": ("performance", "table1", 100),
    "bptt": ("performance", "bptt", 100),
    "table3": ("behaviours", "table3", 150),
    "table4": ("behaviours", "table4", 150),
    "figures": ("behaviours", "figures", 150),
    "ngage": ("conjectures", "study", 30),
}


def reproduce(
    name: str,
    *,
    runs: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    single_round: bool = False,
    out: str | os.PathLike[str] | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> Findings:
    """Run an experiment. With `out`, its CSV and any pictures are written to that folder.

    Ctrl-C raises `Interrupted`, whose `result` has the findings from the runs that were done.
    """
    _check(name, runs, workers)
    settings = {
        "command": f"reproduce {name}",
        "runs": int(runs or EXPERIMENTS[name][2]),
        "seed": checked({"seed": seed}, RunOptions)["seed"],
        "single_round": single_round,
    }
    files = f"{name}.csv", OUTCOMES
    with nullcontext() if out is None else claim(out, Manifest(settings), {}, files) as folder:
        return _perform(name, Runner(settings, folder, choose_threads(workers), on_progress))


def resume(
    folder: str | os.PathLike[str],
    *,
    workers: int | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> Findings:
    """Go on with an experiment, doing only the jobs that its folder has no outcome of."""
    with reopen(as_path(folder, "a run's folder")) as held:
        settings = held.manifest.settings
        name = settings["command"].removeprefix("reproduce ")
        _check(name, settings.get("runs") or 0, workers)
        return _perform(name, Runner(settings, held, choose_threads(workers), on_progress))


def _check(name: str, runs: int | None, workers: int | None) -> None:
    if name not in EXPERIMENTS:
        raise NgageError(f"unknown experiment '{name}'{suggestion(str(name), EXPERIMENTS)}")
    check_whole("runs", runs, 1, MOST_RUNS)
    checked({"workers": workers}, RunOptions)


def _perform(name: str, runner: Runner) -> Findings:
    module, function, _ = EXPERIMENTS[name]
    experiment = getattr(import_module(f"{__name__}.{module}"), function)
    folder, clock = runner.folder, runner.clock
    with runner.executor, clock.hearing_ctrl_c():
        findings: Findings = replace(experiment(runner), seed=runner.seed, seconds=clock.seconds)
    if folder:
        path = folder.write(f"{name}.csv", dicts_as_csv(findings.cells))
        findings = replace(findings, path=path, notes=tuple(folder.notes))
        folder.record(result=findings.to_dict())
    if clock.interrupted:
        raise Interrupted(findings)
    return findings
