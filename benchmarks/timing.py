"""Times contenders side by side: on one core, in one process, taking turns."""

import argparse
import os
import platform
import statistics
import time
from pathlib import Path

ROUNDS = 5


def pin_to_one_core():
    """Call before importing a peer, so that every thread that it starts is held too."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def machine():
    names = [x for x in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in x]
    cpu = names[0].partition(":")[2].strip() if names else platform.machine()
    return f"{cpu}, Python {platform.python_version()}"


def race(contenders, seconds):
    """Each contender does some work a call, and gives its amount. The first call is not timed.

    Gives each one's rate in every round.
    """
    for advance in contenders.values():
        advance()
    rates = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, advance in contenders.items():
            done, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < seconds:
                done += advance()
            rates[name].append(done / elapsed)
    return rates


def spread(values, unit=1.0):
    """The median, then the least and the most."""
    median, low, high = (f(values) / unit for f in (statistics.median, min, max))
    digits = (
        0 if median >= 100 or all(isinstance(v, int) for v in values) else 1 if median >= 10 else 2
    )
    return f"{median:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"


def options(description, hidden):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--hidden", type=int, nargs="+", default=hidden)
    parser.add_argument("--seconds", type=float, default=1, help="for each turn")
    return parser.parse_args()


def beside_jax(contenders, arguments):
    """Print a table. `contenders(hidden)` gives ngage, JAX's variants, and the others."""
    print(machine(), "\n")
    print("| hidden units | contender | million steps a second | ngage's lead |\n|---|---|---|---|")
    for hidden in arguments.hidden:
        ours, variants, others = contenders(hidden)
        jax = {f"JAX, {variant}": advance for variant, advance in variants.items()}
        rates = race({"ngage": ours} | jax | others, arguments.seconds)
        medians = {name: statistics.median(values) for name, values in rates.items()}
        for name in ("ngage", max(jax, key=medians.get), *others):
            lead = "" if name == "ngage" else f"{medians['ngage'] / medians[name]:,.1f}x"
            print(f"| {hidden} | {name} | {spread(rates[name], 1e6)} | {lead} |", flush=True)
