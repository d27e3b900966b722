"""ngage, with its defaults, beside neat-python: the time to solve three tasks on one core.

python benchmarks/beside_neat.py [--seeds 20] [--cap 4] [--tasks xor parity5]
python benchmarks/beside_neat.py --tune    tries each of neat-python's settings on other seeds

A run that has not succeeded by the cap is a failure, and counts as taking the cap.
"""

import argparse
import functools
import time
from statistics import mean
from typing import NamedTuple

from figures import Row, show, verdict
from timing import pin_to_one_core

# For each task, our grammar, and the settings of neat-python that did best under --tune.
# None of them solved parity5 or 0n1n there.
TASKS = {
    "xor": ("layered", "2 hidden"),
    "parity5": ("layered", "4 hidden, gentle"),
    "0n1n": ("scn", "xor example"),
}
FIRST_TUNING_SEED = 1_000


class Run(NamedTuple):
    solved: bool
    seconds: float
    evaluations: int


class Stopwatch:
    def start(self, cap):
        self.cap, self.started = cap, time.perf_counter()

    def read(self, solved, evaluations):
        seconds = time.perf_counter() - self.started
        solved = solved and seconds <= self.cap
        return Run(solved, seconds if solved else self.cap, evaluations)


def make_task(name, seed):
    from ngage.tasks import TaskOptions, find_task

    return find_task(name, TaskOptions(seed=seed))


def run_ngage(name, seed, cap, watch):
    """Timed from the call to the first solution, which is then not shrunk."""
    import ngage

    grammar, task, readings = ngage.Grammar.load(TASKS[name][0]), make_task(name, seed), []

    def note(now):
        readings.append(watch.read(now.solved, now.evaluations))
        return now.solved

    watch.start(cap)
    ngage.evolve(grammar, task, seed=seed, workers=1, time=cap, stop_when=note)
    return readings[-1]


def run_neat(variant, name, seed, cap, watch):
    from peers import neat_python

    run = neat_python.prepare(make_task(name, seed), variant, seed)
    watch.start(cap)
    return watch.read(*run(cap))


def compare(name, contenders, seeds, cap, watch):
    for run in contenders.values():
        run(name, 0, 0.3, watch)  # start-up
    turns = [[run(name, seed, cap, watch) for run in contenders.values()] for seed in seeds]
    (_, ours), *peers = zip(contenders, zip(*turns, strict=True), strict=True)
    for label, theirs in peers:
        lead = mean(run.seconds for run in theirs) / mean(run.seconds for run in ours)
        work = f"{name}, from `{TASKS[name][0]}`"
        yield Row(work, describe(ours), f"{label}: {describe(theirs)}", *verdict(lead, 10))


def describe(runs):
    solved, seconds, evaluations = zip(*runs, strict=True)
    return (
        f"{mean(seconds):.3f} ({min(seconds):.3f} to {max(seconds):.3f}); {sum(solved)} solved; "
        f"{mean(evaluations):,.0f} evaluations"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cap", type=float, default=4, help="seconds for each run")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    pin_to_one_core()
    from peers.neat_python import VARIANTS

    first, watch = FIRST_TUNING_SEED if arguments.tune else 1, Stopwatch()
    seeds = range(first, first + arguments.seeds)
    for name in arguments.tasks:
        grammar, best = TASKS[name]
        contenders = {f"ngage, {grammar}": run_ngage}
        for variant in VARIANTS if arguments.tune else [best]:
            contenders[f"neat-python, {variant}"] = functools.partial(run_neat, variant)
        show(compare(name, contenders, seeds, arguments.cap, watch))


if __name__ == "__main__":
    main()
