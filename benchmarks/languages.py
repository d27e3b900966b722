"""How often a search finds an exact network: default options, and a fresh corpus for each seed.

python benchmarks/languages.py [--grammars counters stacks] [--seeds 20] [--first-seed 1]
"""

import argparse
import time

import ngage
from cfl.proof import prove
from timing import machine, spread

COUNTING = ["anbn", "anb2n", "anbncn", "anbncndn", "anbmcn+m", "dyck1"]
# For each grammar: its languages, the strings in a corpus, the bound of the test, and the seeds.
PLAN = {
    "counters": (COUNTING, 100, 10_000, 20),
    "stacks": (["dyck2"], 500, 50, 20),
    "automata": ([f"tomita{number}" for number in range(1, 8)], 500, 1_000, 20),
    "free": (["anbn", "anbncn"], 100, 10_000, 6),
}


def one_run(grammar, language, strings, bound, seed):
    start = time.perf_counter()
    network = ngage.evolve(grammar, language, strings=strings, seed=seed).network
    seconds = time.perf_counter() - start
    right = ngage.assess(network, language, up_to=bound).first_failure is None
    return right, prove(network, language).verdict == "proved", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grammars", nargs="+", choices=PLAN, default=list(PLAN))
    parser.add_argument("--seeds", type=int, help="default: 20, and 6 for free")
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    ngage.evolve("counters", "anbn", seed=0, generations=1)  # compiles
    print(machine(), "\n")
    print(
        "| grammar | language | strings | tested up to | right | proved | seconds |\n"
        + "|---" * 7
        + "|"
    )
    for grammar in arguments.grammars:
        languages, strings, bound, count = PLAN[grammar]
        seeds = range(arguments.first_seed, arguments.first_seed + (arguments.seeds or count))
        for language in languages:
            runs = [one_run(grammar, language, strings, bound, seed) for seed in seeds]
            right, proved, seconds = zip(*runs, strict=True)
            counts = [f"{sum(right)} of {len(runs)}", str(sum(proved)), spread(seconds)]
            print(
                "|",
                " | ".join([grammar, language, str(strings), f"{bound:,}", *counts]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
