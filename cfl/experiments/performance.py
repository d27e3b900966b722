"""Table 1, and the comparison with BPTT: how often and how soon a run succeeds."""

import math
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from cfl.experiments import published
from cfl.experiments.runner import Findings, Runner
from cfl.experiments.trials import BPTT_BATCH, TRIALS, Trial, by_bptt, by_evolution
from cfl.tasks.stream import ZerosOnes, ZerosOnesOneHot
from ngage.analysis.statistics import Estimate, bootstrap, percentage
from ngage.analysis.tabulation import Table

_LONGEST_TRIED = 100
_MEASURES = ("reliability", "efficiency", "generalization", "best_generalization")
_FORMATS = {
    "reliability": ".0f",
    "efficiency": ",.0f",
    "generalization": ".1f",
    "best_generalization": ".0f",
    "solved": ".0f",
    "no_gap": ".1f",
}


def table1(runner: Runner) -> Findings:
    # Run by run, so that an interrupted table is even.
    plan = [(cell, run) for run in range(runner.runs) for cell in published.TABLE_1]
    jobs = (partial(by_evolution, runner, *cell, run) for cell, run in plan)
    trials: dict[tuple[str, float], list[Trial]] = defaultdict(list)
    outcomes = runner.perform(f"{len(plan):,} runs", jobs, TRIALS)
    for (cell, _), done in zip(plan, outcomes, strict=False):
        trials[cell] += done
    rows = [
        _Row(
            {"network": name, "sigma": sigma},
            trials[name, sigma],
            ZerosOnes(),
            paper,
            generations=sum(int(trial.cost) for trial in trials[name, sigma]),
        )
        for (name, sigma), paper in published.TABLE_1.items()
    ]
    return _findings("Table 1: the EA. Efficiency is in generations", rows)


def bptt(runner: Runner) -> Findings:
    rows = []
    for name, paper in published.BPTT.items():
        jobs = (
            partial(by_bptt, runner, name, b) for b in range(math.ceil(runner.runs / BPTT_BATCH))
        )
        batches = runner.perform(f"{name}, batches", jobs, TRIALS)
        trials = [trial for batch in batches for trial in batch]
        rows.append(_Row({"network": name}, trials[: runner.runs], ZerosOnesOneHot(), paper))
    return _findings("BPTT. Efficiency is in strings", rows)


class _Row:
    def __init__(
        self,
        labels: dict[str, Any],
        trials: list[Trial],
        task: ZerosOnes,
        paper: tuple[float, ...],
        **totals: int,
    ) -> None:
        self.labels, self.paper = labels, dict(zip(_MEASURES, paper, strict=False))
        winners = [trial.network for trial in trials if trial.network]
        right = [np.array([*task.ascending(network, _LONGEST_TRIED)]) for network in winners]
        largest = [int(np.flatnonzero(each).max(initial=-1)) + 1 for each in right]
        self.measures = {
            "reliability": percentage([trial.network is not None for trial in trials]),
            "efficiency": bootstrap([trial.cost for trial in trials if trial.network]),
            "generalization": bootstrap(largest),
            "best_generalization": Estimate(max(largest, default=None)),
            "solved": percentage([bool(task.solved(task.score(network))) for network in winners]),
            "no_gap": bootstrap([int(each.cumprod().sum()) for each in right]),
        }
        self.cell = labels | {"runs": len(trials)} | totals
        for name, estimate in self.measures.items():
            self.cell |= (
                {name: estimate.value} if name == "best_generalization" else estimate.columns(name)
            )
        self.cell |= {f"paper_{name}": value for name, value in self.paper.items()}

    def shown(self, names: tuple[str, ...]) -> list[str]:
        cells = [str(label).upper() for label in self.labels.values()]
        for name in names:
            beside = f" / {self.paper[name]:,}" if name in self.paper else ""
            cells.append(format(self.measures[name], _FORMATS[name]) + beside)
        return cells


def _findings(title: str, rows: list[_Row]) -> Findings:
    labels = list(rows[0].labels)
    tables = [
        Table(
            f"{title}. Each cell: ours (95% interval) / the paper's.",
            [*labels, "reliability %", "efficiency", "generalization", "best"],
            [row.shown(_MEASURES) for row in rows],
        ),
        Table(
            "Of the successful networks:",
            [*labels, "really solved %", "largest n with no gap below it"],
            [row.shown(("solved", "no_gap")) for row in rows],
        ),
    ]
    return Findings([row.cell for row in rows], tables)
