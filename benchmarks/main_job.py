"""`ngage evolve` as a user runs it: whole processes, default options, consecutive seeds.

python benchmarks/main_job.py [--seeds 20] [--first-seed 1]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import machine, spread

NGAGE = Path(sys.executable).with_name("ngage")


def timed(folder, *arguments):
    """The seconds that a command takes, and its JSON. Compiled code is cached in the folder."""
    start = time.perf_counter()
    output = subprocess.check_output(
        [NGAGE, *map(str, arguments), "--json"],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": folder},
    )
    return time.perf_counter() - start, json.loads(output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)

    print(machine(), "\n")
    with tempfile.TemporaryDirectory() as folder:
        print(f"The very first run: {timed(folder, 'evolve', 'scn', '--seed', seeds[0])[0]:.1f} s")
        print(f"check: {spread([timed(folder, 'check', 'scn')[0] for _ in seeds])} s\n")
        print("| grammar | solved | seconds | weights | right up to n | million steps a second |")
        print("|---|---|---|---|---|---|")
        for grammar in ("scn", "srn"):
            runs = [timed(folder, "evolve", grammar, "--seed", seed) for seed in seeds]
            alone = [
                timed(folder, "evolve", grammar, "--seed", s, "--workers", 1)[1] for s in seeds
            ]
            cells = [
                grammar,
                f"{sum(result['solved'] for _, result in runs)} of {len(runs)}",
                spread([seconds for seconds, _ in runs]),
                spread([result["weights"] for _, result in runs]),
                spread([result["correct_up_to"] for _, result in runs]),
                spread([result["steps"] / result["seconds"] for result in alone], 1e6),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
