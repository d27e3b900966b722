"""SRBench's black-box regressions: ngage beside peers, on the same rows and one core each.

python benchmarks/srbench.py FOLDER [--models ngage boosting operon] [--half other]
"""

import argparse
import csv
import multiprocessing
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import ParameterSampler, cross_val_score

import ngage
from ngage.tasks import TaskOptions, find_task
from timing import machine

BOOSTING = {
    "n_estimators": [100, 300],
    "learning_rate": [0.03, 0.1],
    "max_depth": [2, 3, 5],
    "subsample": [0.5, 1],
}


def boosting(inputs, targets, seconds, seed):
    """The best by cross-validation of as many settings as there is time for."""
    deadline, tried = time.perf_counter() + seconds, []
    for settings in ParameterSampler(BOOSTING, 24, random_state=seed):
        if not tried or time.perf_counter() < deadline:
            model = GradientBoostingRegressor(**settings, random_state=seed)
            tried.append((cross_val_score(model, inputs, targets, cv=3).mean(), model))
    return max(tried, key=lambda pair: pair[0])[1].fit(inputs, targets)


def operon(inputs, targets, seconds, seed):
    from pyoperon.sklearn import SymbolicRegressor

    return SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,sin,exp,tanh,constant,variable",
        population_size=500,
        max_length=50,
        optimizer_iterations=5,
        generations=10**6,
        max_evaluations=10**9,
        max_time=int(seconds),
        n_threads=1,
        random_state=seed,
    ).fit(np.asfortranarray(inputs), targets)


def score(job):
    path, model, seconds, seed = job
    options = {"target": "target", "job": "regression", "seed": seed}
    if model == "ngage":
        result = ngage.evolve("sparse", path, time=seconds, workers=1, **options)
        tested = result.assessment
        return (
            tested.held_out,
            len(result.network.topology.trainable),
            tested.baselines["linear model"],
        )
    task = find_task(path, TaskOptions(**options))
    inputs, targets, seen = task.rows.inputs[:], task.rows.targets[:, 0], task.validation
    fitted = globals()[model](inputs[:seen], targets[:seen], seconds, seed)
    predictions = np.nan_to_num(fitted.predict(np.asfortranarray(inputs[seen:])))
    return (r2_score(targets[seen:], predictions),)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with the tables and published.csv")
    parser.add_argument("--models", nargs="+", default=["ngage", "boosting", "operon"])
    parser.add_argument("--half", choices=["tuning", "other"])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    paths = sorted(given.folder.glob("*.tsv"))
    tuning = set(paths[::2])
    paths = [p for p in paths if given.half in (None, "tuning" if p in tuning else "other")]
    with (given.folder / "published.csv").open() as file:
        published = {row["dataset"]: row for row in csv.DictReader(file)}
    columns = {
        f"{name} (published)": [float(published[path.stem][f"{name}_r2"]) for path in paths]
        for name in ("operon", "xgboost")
    }
    print(machine())
    with multiprocessing.Pool() as pool:
        for model in given.models:
            rows = pool.map(score, [(path, model, given.seconds, given.seed) for path in paths], 1)
            columns |= zip((model, "weights", "linear"), zip(*rows, strict=True), strict=False)
    synthetic = np.array(["fri_" in path.stem for path in paths])
    other = np.array([path not in tuning for path in paths])
    groups = {"all": np.ones(len(paths), bool), "synthetic": synthetic, "real": ~synthetic}
    groups |= {f"{name}, not tuned on": some & other for name, some in groups.items()}
    print("| tables |", " | ".join(columns), "|")
    for index, path in enumerate(paths):
        print(f"| {path.stem} |", " | ".join(f"{c[index]:.3f}" for c in columns.values()), "|")
    for name, some in ((name, some) for name, some in groups.items() if some.any()):
        medians = (f"{np.median(np.array(column)[some]):.3f}" for column in columns.values())
        print(f"| {name} ({some.sum()}) |", " | ".join(medians), "|")


if __name__ == "__main__":
    main()
