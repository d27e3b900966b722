"""Fuzz one parser, on Linux. A fault is a crash, a hang, runaway memory, or any exception but
NgageError. A case's number is its seed: `--first N --seconds 0` repeats it alone."""

import argparse
import contextlib
import faulthandler
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from typing import Any

from fuzz.targets import TARGETS, Files, Target, attempt

CPU_SECONDS_A_CASE = 15
MOST_BYTES = 4 * 2**30
NEXT, ACCEPTED, FAULTS = range(3)  # the tally that outlives a child


def make_samples(target: Target) -> list[Files]:
    return list(target.samples())


def work(target: Target, samples: list[Files], tally: Any, deadline: float) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)  # it kills even a compiled loop
    seen = set()
    while True:
        case, tally[NEXT] = tally[NEXT], tally[NEXT] + 1
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_A_CASE)
        try:
            tally[ACCEPTED] += attempt(target, samples, case)
        except Exception as error:
            tally[FAULTS] += 1
            kind = type(error), str(traceback.extract_tb(error.__traceback__)[-1])
            if kind not in seen:
                seen.add(kind)
                print(f"case {case}: {error!a:.200}", *traceback.format_tb(error.__traceback__))
        if time.monotonic() > deadline:
            return


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    arguments = parser.parse_args()
    target, forks = TARGETS[arguments.target], multiprocessing.get_context("fork")
    tally = forks.RawArray("q", [arguments.first, 0, 0])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        # Made elsewhere: once this process had started Polars' threads, its forks would hang.
        with forks.Pool(1) as pool:
            samples = pool.apply(make_samples, [target])
        deadline = time.monotonic() + arguments.seconds
        while tally[NEXT] == arguments.first or time.monotonic() < deadline:
            child = forks.Process(target=work, args=(target, samples, tally, deadline))
            child.start()
            child.join()
            if child.exitcode:
                tally[FAULTS] += 1
                print(f"case {tally[NEXT] - 1}: ended with status {child.exitcode}", flush=True)
    minutes = (os.times().children_user + os.times().children_system) / 60
    print(
        f"{tally[NEXT] - arguments.first:,} cases in {minutes:.1f} CPU minutes: "
        f"{tally[ACCEPTED]:,} accepted, {tally[FAULTS]:,} faults"
    )
    return bool(tally[FAULTS])


if __name__ == "__main__":
    sys.exit(main())
