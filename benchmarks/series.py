"""Forecasting and simulation with `series` at default options, beside simple models and peers.

python benchmarks/series.py FOLDER [NAME ...] [--seeds 10] [--time 30] [--peers PYTHON]

FOLDER holds the public series. statsforecast and reservoirpy must be installed for `--peers`.
Every model learns from the first four fifths, and forecasts from each origin in the last.
"""

import argparse
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

import ngage
from ngage.tasks import TaskOptions, find_task
from series_problems import to_forecast, to_simulate
from timing import machine, spread

HORIZONS, GIVEN = (1, 24), 50  # and the rows of the truth with which a simulation starts
_PEERS = (
    "import pickle, sys; from peers.forecasters import *; given = pickle.load(sys.stdin.buffer);"
    "pickle.dump([auto_ets(*given), reservoir(*given)], sys.stdout.buffer)"
)


def rivals(table, options, python):
    """The RMSE of each, on the very steps on which ngage's champion is tested."""
    task = find_task(table, TaskOptions(**options))
    plan = task.rollouts(task.validation, len(table), sys.maxsize, exact=True)
    mean, size = task.prepared.scaling.outputs
    found = {name: one.outputs(plan)[:, 0] * size + mean for name, one in task.baselines.items()}
    y, u = table["y"].forward_fill().to_numpy(), table.drop("y").to_numpy().reshape(len(table), -1)
    given = y, u, task.validation, plan.origins, options["horizon"], task.season
    command = {
        "input": pickle.dumps(given),
        "cwd": Path(__file__).parent,
        "stdout": subprocess.PIPE,
    }
    answers = pickle.loads(subprocess.run([python, "-c", _PEERS], check=True, **command).stdout)
    asked = np.arange(options["horizon"]) < plan.lengths[:, np.newaxis]
    found |= {"ets": answers[0][0][asked], "reservoir": answers[1][0][asked]}
    truth = table["y"].to_numpy()[plan.rows]
    return {name: np.nanmean((each - truth) ** 2) ** 0.5 for name, each in found.items()}, answers[
        1
    ][1]


def forecast(name, table, horizon, given):
    options = {"target": "y", "horizon": horizon, "known": table.drop("y").columns}
    others, weights = rivals(table, options, given.peers)
    runs = [ngage.evolve("series", table, seed=s, time=given.time, **options) for s in given.seeds]
    errors = np.array([run.assessment.rmse["y"] for run in runs])
    simple = [
        others.get(n, np.nan) for n in ("no change", "last season", "linear autoregression", "ets")
    ]
    ratios = errors / np.nanmin(simple)
    return (
        *(name, horizon, f"{errors.mean():.3g}", *_costs(runs)),
        *(f"{error:.3g}".replace("nan", "") for error in simple),
        f"{ratios.mean():.3f} ({ratios.max():.3f})",
        f"{others['reservoir']:.3g} ({weights:,})",
    )


def simulate(name, record, tests, unit, given):
    options = {"target": "y", "simulate": True, "time": given.time}
    runs = [ngage.evolve("series", record, seed=seed, **options) for seed in given.seeds]
    errors = unit * np.array([[_error(run.network, test) for run in runs] for test in tests])
    shown = " / ".join(f"{e.mean():.2f} ({e.min():.2f} to {e.max():.2f})" for e in errors)
    return name, shown, *_costs(runs)


def _error(network, test):
    hidden = test.with_columns(y=pl.when(pl.int_range(pl.len()) < GIVEN).then("y"))
    errors = ngage.predict(network, hidden).outputs - test["y"].to_numpy()
    return np.square(errors[GIVEN:]).mean() ** 0.5


def _costs(runs):
    weights = [len(run.network.topology.trainable) for run in runs]
    return spread(weights), f"{np.mean([run.seconds for run in runs]):.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=lambda n: range(1, int(n) + 1), default="10")
    parser.add_argument("--time", type=float, default=30)
    parser.add_argument("--peers", default=sys.executable)
    given = parser.parse_args()
    series, systems = to_forecast(given.folder), to_simulate(given.folder)
    print(machine())
    ngage.evolve("series", series["airline"], horizon=2, generations=1)  # start-up
    for name in given.names or [*series, *systems]:
        if name in systems:
            rows = [simulate(name, *systems[name], given)]
        else:
            rows = (forecast(name, series[name], horizon, given) for horizon in HORIZONS)
        for row in rows:
            print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
