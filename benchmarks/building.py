"""Deriving, crossing and building networks: their share of a run, and how they grow with size.

All times are CPU time, with one worker. A run's share is all of a generation but its rounds of
training: the work that workers cannot share, of which building is the most.
"""

import contextlib
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
from sklearn import datasets

import ngage
from figures import Row, show
from ngage.grammar import Grammar, Sampler, derive
from ngage.optimizers.driver import Driver
from ngage.search.inheritance import inherit
from ngage.search.operators import Operators
from ngage.search.topologies import TopologySearch
from ngage.tasks import find_task
from tables import write_table
from timing import spread

RUNS = {
    "0n1n": ("scn", "srn"),
    "parity5": ("layered",),
    "wine.csv": ("modular", "backprop"),
    "anbn": ("lstm", "recurrent", "counters"),
}
SEEDS = (1, 2, 3)
SECONDS = 1.5
REPEATS = 5
# A tree node for each neuron, and three connections.
UNITS = """
param units = 1
Network -> units:Unit * units {
    let x = input_neurons(task.inputs)
    let o = neurons(task.outputs, task.activation)
    inputs = x
    outputs = o
    connections += full_connect(x, units.inputs) | full_connect(units.outputs, o)
}
Unit -> f:choice(tanh, relu) {
    let n = neurons(1, f)
    inputs = n
    outputs = n
    connections += full_connect(previous(n), n)
}
"""


def serial_share(grammar, task, seed):
    """Within the generations, which leaves out loading and compiling."""
    spent = Counter()

    def timing(owner, name):
        work = getattr(owner, name)

        def timed(*arguments):
            start = time.thread_time()
            outcome = work(*arguments)
            spent[name] += time.thread_time() - start
            return outcome

        return mock.patch.object(owner, name, timed)

    target = "y" if task.endswith(".csv") else None
    with timing(TopologySearch, "advance"), timing(Driver, "train"):
        ngage.evolve(grammar, task, target=target, seed=seed, workers=1, time=SECONDS, no_stop=True)
    return 100 * (1 - spent["train"] / spent["advance"])


def least_time(work):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def steps(neurons):
    """Each step of making a child of so many neurons, as a function."""
    family = Grammar(UNITS).family(find_task("0n1n"), {"units": neurons - 2})
    rng, operators = np.random.default_rng(1), Operators(family, neurons)
    samplers = [Sampler(family) for _ in range(REPEATS)]  # one would remember its tree
    parents = [samplers[0].draw(rng) for _ in range(2)]
    trees = [parent.tree for parent in parents]
    donors = [(parent, parent.network(rng).weights) for parent in parents]

    def cross():
        return operators.cross(*trees, operators.sites("cross", *trees), rng)

    tree, origins = cross()
    child = Sampler(family).build(tree)
    return {
        "derive": lambda: derive(family, rng, neurons),
        "cross": cross,
        "build": lambda: samplers.pop().build(tree),
        "inherit": lambda: inherit(child, origins, donors, rng),
    }


def rows():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_table(Path("wine.csv"), *datasets.load_wine(return_X_y=True))
        for task, grammars in RUNS.items():
            for grammar in grammars:
                shares = [serial_share(grammar, task, seed) for seed in SEEDS]
                goal = "20" + " **missed**" * (median(shares) > 20)
                yield Row(f"`{grammar}` on {task}: % outside learning", spread(shares), goal=goal)
    for neurons in (100, 1_000, 10_000):
        times = {name: 1e3 * least_time(work) for name, work in steps(neurons).items()}
        each = ", ".join(f"{name} {time:,.2f}" for name, time in times.items())
        rate = f"{1e3 * sum(times.values()) / neurons:.0f} µs a neuron"
        yield Row(f"a child of {neurons:,} neurons, ms", each, result=rate, goal="linear")


if __name__ == "__main__":
    show(rows())
