"""Does each bundled idea pay? Its grammar beside a dense one, with the same budget and seeds."""

import argparse
import multiprocessing
import tempfile
import time
from functools import partial

import numpy as np

import ngage
from problems import IDEAS
from timing import machine


def one_run(grammar, name, seed):
    problem = IDEAS[name]
    task = problem.task(np.random.default_rng(seed))
    budget = {"generations": problem.generations, "population": problem.population}
    result = ngage.evolve(grammar, task, seed=seed, workers=1, **budget)
    score = task.held_out(result.network) if hasattr(task, "held_out") else None
    score = next(one for one in (score, result.assessment.held_out, result.fitness) if one)
    baseline = max(result.assessment.baselines.values(), default=np.nan)
    return score, len(result.network.topology.trainable), result.seconds, baseline


def ideas(names, seeds):
    each = "score | weights | s"
    print(f"| problem | grammar | {each} | dense | {each} | wins | baseline |")
    print("|---" * 11 + "|")
    for name in names:
        problem, cells, scores = IDEAS[name], [name], []
        for grammar in problem.grammar, problem.dense:
            with multiprocessing.Pool() as pool:
                runs = np.array(pool.map(partial(one_run, grammar, name), seeds, 1))
            scores.append(runs[:, 0])
            error = runs[:, 0].std(ddof=1) / np.sqrt(len(runs))
            cells += [f"`{grammar}`", f"{runs[:, 0].mean():.3f} ± {error:.3f}"]
            cells += [f"{np.median(runs[:, 1]):.0f}", f"{runs[:, 2].mean():.1f}"]
        baseline = f"{runs[:, 3].mean():.3f}".replace("nan", "")
        print(
            "|", " | ".join([*cells, str((scores[0] > scores[1]).sum()), baseline]), "|", flush=True
        )


def rebuilding(seeds):
    right, seconds = {100: 0, 1_000: 0}, []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            ngage.evolve("cellular", "parity5", seed=seed, out=folder)
            for bits in right:
                right[bits] += ngage.assess(ngage.rebuild(folder, f"parity{bits}")).held_out == 1
            seconds.append(time.perf_counter() - started)
    print(f"\nRebuilt and right on every row: {right}; at most {max(seconds):.1f} s in all")


def shrinking(seeds):
    before, after, seconds = [], [], []
    for seed in seeds:
        steps = []
        result = ngage.evolve("scn", seed=seed, on_progress=steps.append)
        first = next(step for step in steps if step.solved)
        before.append(len(first.network.topology.trainable) <= 18)
        after.append(len(result.network.topology.trainable) <= 18)
        seconds.append(result.seconds - first.seconds)
    print(
        f"\nscn with at most 18 weights: {sum(before)} before shrinking and {sum(after)} after, "
        f"which takes {np.mean(seconds):.2f} s on average and {max(seconds):.2f} s at most"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="by default all, and the two other checks")
    parser.add_argument("--seeds", type=int, nargs=2, default=[1, 20], metavar=("FIRST", "LAST"))
    arguments = parser.parse_args()
    seeds = range(arguments.seeds[0], arguments.seeds[1] + 1)
    print(machine(), "\n")
    ideas(arguments.problems or IDEAS, seeds)
    if not arguments.problems:
        rebuilding(seeds)
        shrinking(seeds)


if __name__ == "__main__":
    main()
