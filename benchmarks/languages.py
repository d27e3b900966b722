"""How often a search finds an exact network, and how its cost grows with the corpus.

    python benchmarks/languages.py [--tables rates growth] [--grammars counters stacks]
        [--languages anbn dyck2] [--seeds 20] [--first-seed 1]

Rates are with default options, and a fresh corpus for each seed.
"""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import ngage
from cfl.proof import prove
from ngage.tasks import TaskOptions, find_task
from timing import machine, spread

COUNTING = ["anbn", "anb2n", "anbncn", "anbncndn", "anbmcn+m", "dyck1"]
# A grammar, a language, the strings in a corpus, the bound of the test, and the seeds.
RATES = [
    *(("counters", language, 100, 10_000, 20) for language in COUNTING),
    *(("free", language, 100, 10_000, 6) for language in ("anbn", "anbncn")),
    *(("automata", f"tomita{number}", 500, 1_000, 20) for number in range(1, 8)),
    ("stacks", "dyck2", 500, 50, 20),
    ("machines", "dyck2", 500, 1_000, 6),
    ("machines", "anbncn", 100, 1_000, 6),
]
GROWTH = [("counters", "anbmcn+m"), ("stacks", "dyck2"), ("automata", "tomita4")]
SIZES, GENERATIONS, GROWTH_SEEDS = (1_000, 10_000), 3, 3


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def one_run(grammar, language, strings, bound, seed):
    start = time.perf_counter()
    network = ngage.evolve(grammar, language, strings=strings, seed=seed).network
    seconds = time.perf_counter() - start
    right = ngage.assess(network, language, up_to=bound).first_failure is None
    return right, prove(network, language).verdict == "proved", seconds


def cost(grammar, language, strings, seed):
    """Symbols in the distinct strings, CPU seconds, and the peak of allocated megabytes."""

    def search():
        task = find_task(language, TaskOptions(seed=seed, strings=strings))
        ngage.evolve(grammar, task, seed=seed, generations=GENERATIONS, workers=1)
        return len(task.text.symbols)

    start = time.process_time()
    symbols = search()
    seconds = time.process_time() - start
    tracemalloc.start()  # it slows Python, so it has a run of its own
    search()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return symbols, seconds, peak / 1e6


def large_alphabet(seed, symbols=50, strings=2_000):
    """A corpus from a random automaton of 20 states, each of which allows 8 symbols and the end."""
    rng, lines = np.random.default_rng(seed), []
    allows = [rng.choice(symbols, 8, replace=False) for _ in range(20)]
    moves = rng.integers(20, size=(20, 8))
    for _ in range(strings):
        state, line = 0, "#"
        while rng.random() > 0.08:
            way = rng.integers(8)
            line, state = line + chr(0x410 + allows[state][way]), moves[state, way]
        lines.append(line + "#")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "corpus.txt")).write_text("\n".join(lines), encoding="utf-8")
        start = time.perf_counter()
        test = ngage.evolve("machines", file, seed=seed).assessment
    return time.perf_counter() - start, test.held_out, test.baselines["n-gram"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    tables, grammars = ["rates", "growth", "alphabet"], list(dict.fromkeys(row[0] for row in RATES))
    languages = list(dict.fromkeys(row[1] for row in RATES))
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--grammars", nargs="+", choices=grammars, default=grammars)
    parser.add_argument("--languages", nargs="+", choices=languages, default=languages)
    parser.add_argument(
        "--seeds", type=int, help="default: 20; 6 for free and machines; 3 for growth"
    )
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()

    def chosen(rows):
        return [r for r in rows if r[0] in arguments.grammars and r[1] in arguments.languages]

    def seeds(default):
        return range(arguments.first_seed, arguments.first_seed + (arguments.seeds or default))

    ngage.evolve("counters", "anbn", seed=0, generations=1)  # compiles
    print(machine())
    if "rates" in arguments.tables:
        print_head("grammar", "language", "strings", "tested up to", "right", "proved", "seconds")
        for grammar, language, strings, bound, count in chosen(RATES):
            runs = [one_run(grammar, language, strings, bound, seed) for seed in seeds(count)]
            right, proved, seconds = zip(*runs, strict=True)
            counts = f"{sum(right)} of {len(runs)}", sum(proved)
            print_row(grammar, language, strings, f"{bound:,}", *counts, spread(seconds))
    if "alphabet" in arguments.tables:
        print_head("seconds", "bits a symbol", "n-gram")
        print_row(*map(spread, zip(*map(large_alphabet, seeds(3)), strict=True)))
    if "growth" in arguments.tables:
        print_head("grammar", "language", "strings", "symbols", "CPU seconds", "peak MB")
        for grammar, language in chosen(GROWTH):
            for strings in SIZES:
                runs = [cost(grammar, language, strings, seed) for seed in seeds(GROWTH_SEEDS)]
                symbols, seconds, peak = map(statistics.median, zip(*runs, strict=True))
                figures = f"{symbols:,.0f}", f"{seconds:.2f}", f"{peak:.1f}"
                print_row(grammar, language, f"{strings:,}", *figures)


if __name__ == "__main__":
    main()
