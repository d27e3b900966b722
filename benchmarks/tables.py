"""Tables: held-out scores beside scikit-learn, and how time and memory grow with the rows.

python benchmarks/tables.py [--grammar sparse] [--splits 10] [--seconds 5] [--classes FILE...]
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

import ngage
from ngage.tasks import TaskOptions, find_task
from timing import machine

# The process reads its own peak, since the one that its parent is told includes the parent's.
ONE_RUN = """
import sys, ngage
ngage.evolve(sys.argv[1], "rows.csv", target="y", seed=1, generations=10)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def write_table(path, inputs, targets):
    header = ",".join([*(f"x{column}" for column in range(inputs.shape[1])), "y"])
    np.savetxt(path, np.c_[inputs, targets], "%.8g", ",", header=header, comments="")


def one_split(path, job, arguments, seed):
    """Scores for ngage, the linear model, the MLP and boosting; then the weights of ngage."""
    options = {"target": "y", "job": job, "seed": seed}
    task = find_task(path, TaskOptions(**options))
    inputs, targets = task.rows
    targets = targets.argmax(axis=1) if task.classes else targets[:, 0]
    seen, held_out = slice(task.validation), slice(task.validation, None)
    linear = LogisticRegression() if task.classes else Ridge()
    mlp = (MLPClassifier if task.classes else MLPRegressor)(max_iter=1_000, random_state=seed)
    boosting = HistGradientBoostingClassifier if task.classes else HistGradientBoostingRegressor
    scores = [
        model.fit(inputs[seen], targets[seen]).score(inputs[held_out], targets[held_out])
        for model in (linear, mlp, boosting(random_state=seed))
    ]
    result = ngage.evolve(arguments.grammar, path, time=arguments.seconds, workers=1, **options)
    return result.assessment.held_out, *scores, len(result.network.topology.trainable)


def compare(folder, arguments):
    print("| table | ngage | linear | MLP | boosting | ngage's weights |\n" + "|---" * 6 + "|")
    names = "iris", "wine", "breast_cancer", "digits", "diabetes"
    tables = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    for file in arguments.classes:
        rows = np.loadtxt(file, skiprows=1)
        tables[file.stem] = rows[:, :-1], rows[:, -1]
    for name, table in tables.items():
        write_table(path := folder / f"{name}.csv", *table)
        job = "regression" if name == "diabetes" else "classification"
        with multiprocessing.Pool() as pool:
            seeds = range(1, arguments.splits + 1)
            runs = np.array(pool.map(partial(one_split, path, job, arguments), seeds, 1))
        errors = runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
        scores = [f"{runs[:, column].mean():.3f} ± {errors[column]:.3f}" for column in range(4)]
        print(f"| {name} | {' | '.join(scores)} | {np.median(runs[:, 4]):,.0f} |", flush=True)


def grow(folder, grammar):
    print("\n| rows | seconds | peak MB |\n|---|---|---|")
    for rows in (10_000, 30_000, 100_000):
        write_table(folder / "rows.csv", *datasets.make_friedman1(rows, noise=1, random_state=0))
        start = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", ONE_RUN, grammar], cwd=folder)
        print(f"| {rows:,} | {time.perf_counter() - start:.1f} | {int(peak) / 1024:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grammar", default="sparse")
    parser.add_argument("--classes", nargs="*", type=Path, default=[], help="TSV, the class last")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=5)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(machine(), "\n")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), arguments)
        grow(Path(folder), arguments.grammar)


if __name__ == "__main__":
    main()
