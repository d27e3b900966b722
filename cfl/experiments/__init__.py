"""The published experiments, as special cases of the framework."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from importlib import import_module

from cfl.experiments.laboratory import Findings, Laboratory
from ngage.errors import NgageError, suggestion
from ngage.runs import Interrupted
from ngage.runs.clock import Clock
from ngage.runs.folder import claim
from ngage.runs.options import check_whole, choose_seed, choose_threads

__all__ = ["Findings", "reproduce"]

# Each one's module and function, and its default number of runs.
EXPERIMENTS = {
    "table1": ("performance", "table1", 100),
    "bptt": ("performance", "bptt", 100),
    "table3": ("behaviours", "table3", 150),
    "table4": ("behaviours", "table4", 150),
    "figures": ("behaviours", "figures", 150),
    "ngage": ("conjectures", "study", 30),
}
_MOST_RUNS = 100_000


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
    if name not in EXPERIMENTS:
        raise NgageError(f"unknown experiment '{name}'{suggestion(str(name), EXPERIMENTS)}")
    check_whole("runs", runs, 1, _MOST_RUNS)
    module, function, default_runs = EXPERIMENTS[name]
    runs, seed, threads = int(runs or default_runs), choose_seed(seed), choose_threads(workers)
    settings = {
        "command": f"reproduce {name}",
        "runs": runs,
        "seed": seed,
        "single_round": single_round,
    }
    with nullcontext() if out is None else claim(out, settings, f"{name}.csv") as folder:
        experiment, clock = getattr(import_module(f"{__name__}.{module}"), function), Clock(None)
        with ThreadPoolExecutor(threads) as executor, clock.hearing_ctrl_c():
            lab = Laboratory(
                runs=runs,
                seed=seed,
                rounds=1 if single_round else 3,
                folder=folder.path if folder else None,
                executor=executor,
                threads=threads,
                halt=clock.halt,
                on_progress=on_progress,
            )
            findings: Findings = replace(experiment(lab), seed=seed, seconds=clock.seconds)
        if folder:
            findings = replace(findings, path=folder.product)
            findings.write_csv(folder.product)
            folder.record(findings.to_dict())
    if clock.interrupted:
        raise Interrupted(findings)
    return findings
