"""Which optimiser suits which kind of task? On one core, with the development seeds.

python benchmarks/optimizers.py [--seeds 10] [--cap 3] [--tasks xor parity5]

A run that is not solved counts the cap. Pendulum has no goal, so compare its fresh episodes.
"""

import argparse
from pathlib import Path
from statistics import mean, median

from timing import machine, pin_to_one_core

OWN_TASK = f"{Path(__file__).parents[1]}/examples/own_task.py:Mooring"
TASKS = {
    "xor": ("layered", "xor"),
    "parity5": ("layered", "parity5"),
    "0n1n": ("scn", "0n1n"),
    "mountain-car": ("policy", "mountain-car"),
    "pendulum": ("policy", "pendulum"),
    "Mooring": ("srn", OWN_TASK),
}
FIRST_SEED = 1_000


def measure(name, optimizer, seeds, cap):
    import ngage

    grammar, task = TASKS[name]
    runs = [
        ngage.evolve(
            grammar,
            task,
            seed=seed,
            optimizer=optimizer,
            workers=1,
            time=cap,
            stop_when=lambda now: now.solved,
        )
        for seed in range(FIRST_SEED, FIRST_SEED + seeds)
    ]
    fresh = [run.assessment.held_out for run in runs]
    return [
        "" if runs[0].solved is None else f"{sum(run.solved for run in runs)} of {seeds}",
        f"{mean(run.seconds if run.solved else cap for run in runs):.3f}",
        f"{mean(run.evaluations for run in runs):,.0f}",
        f"{median(run.fitness for run in runs):.4g}",
        "" if None in fresh else f"{median(fresh):.4g}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cap", type=float, default=3, help="seconds for each run")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    pin_to_one_core()
    from ngage.defaults import defaults_for, properties_of
    from ngage.tasks import find_task

    print(machine(), "\n")
    print("| task | optimiser | solved | mean seconds | mean evaluations | median fitness ", end="")
    print("| on fresh episodes |\n" + "|---" * 7 + "|")
    for name in arguments.tasks:
        task = find_task(TASKS[name][1])
        properties = properties_of(task)
        default = defaults_for(task, properties)["optimizer"]
        for optimizer in ["gaussian", "cma", *["bptt"] * ("gradients" in properties)]:
            label = optimizer + " (default)" * (optimizer == default)
            cells = measure(name, optimizer, arguments.seeds, arguments.cap)
            print("|", " | ".join([name, label, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
