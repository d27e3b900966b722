"""ngage and an LSTM on the BLISS corpora (Lan, Chemla and Katzir, 2023), beside published figures.

    python benchmarks/bliss.py FOLDER [--strings 100 500]

FOLDER holds the training corpora of https://github.com/taucompling/bliss, zipped as published.
Accuracy is the share of steps at which exactly the legal symbols are allowed, on a seeded sample
of each language's 15,000 shortest strings.
"""

import argparse
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
from cfl.proof import prove

import ngage
from cfl.corpus import read_corpus
from cfl.languages import END, LANGUAGES
from cfl.next_symbol import allowed
from cfl.spelling import columns_of, rows_of
from peers import lstm_jax
from timing import machine

PASSWORD = b"1234"  # published; it only keeps the corpora out of web crawls
SHORTEST, SAMPLE = 15_000, 30
# Each folder's language, our grammar of modules, and by corpus size the accuracy in Table 1 of
# Lan, Geyer, Chemla and Katzir (2022).
CORPORA = {
    "an_bn": ("anbn", "counters", {100: 100, 500: 100}),
    "an_bn_cn": ("anbncn", "counters", {100: 96.5, 500: 100}),
    "an_bn_cn_dn": ("anbncndn", "counters", {100: 68.6, 500: 99.9}),
    "an_bm_c_n_plus_m": ("anbmcn+m", "counters", {100: 98.9, 500: 100}),
    "dyck_1": ("dyck1", "counters", {100: 69.9, 500: 100}),
    "dyck_2": ("dyck2", "stacks", {}),
}


def shortest(language):
    """Functions that give the language's shortest strings, since some are too long to hold."""
    if language.name in ("anbn", "anbncn", "anbncndn"):
        letters = language.alphabet[1:]
        return [lambda n=n: "".join(c * n for c in letters) for n in range(1, SHORTEST + 1)]
    found, prefixes = [], [("", language.start)]
    while len(found) < SHORTEST:
        grown = [
            (p, s, after)
            for p, state in prefixes
            for s, after in language.successors(state).items()
        ]
        found += [lambda prefix=prefix: prefix for prefix, symbol, _ in grown if symbol == END]
        prefixes = [(prefix + symbol, after) for prefix, symbol, after in grown if symbol != END]
    return found[:SHORTEST]


@cache
def test_set(name):
    """Some strings, and for each of their steps the legal symbols, in sorted order."""
    language, strings, legal = LANGUAGES[name], [], []
    pool, alphabet = shortest(language), sorted(language.alphabet)
    for index in np.random.default_rng(0).choice(SHORTEST, SAMPLE, replace=False):
        strings.append(pool[index]())
        state = language.start
        for symbol in strings[-1] + END:
            successors = language.successors(state)
            legal.append([each in successors for each in alphabet])
            state = successors[symbol]
    return strings, np.array(legal)


def row(path, name, modules):
    alphabet, (strings, legal) = sorted(LANGUAGES[name].alphabet), test_set(name)

    def accuracy(logits):
        share = (allowed(np.concatenate(logits)) == legal).all(axis=1).mean()
        return "100" if share == 1 else f"{np.floor(1000 * share) / 10:.1f}"

    cells = []
    for grammar in (modules, "free"):
        network = ngage.evolve(grammar, path, seed=1).network
        proved = prove(network, name).verdict == "proved"
        cells.append(
            accuracy([network.run(rows_of(s, alphabet)) for s in strings]) + ", proved" * proved
        )
    corpus = [columns_of(END + string + END, alphabet) for string in read_corpus(path)]
    lstm = lstm_jax.train(corpus, len(alphabet))
    return [*cells, accuracy(lstm([columns_of(END + string, alphabet) for string in strings]))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strings", type=int, nargs="+", default=[100, 500])
    arguments = parser.parse_args()
    print(machine(), "\n")
    print(
        "| language | strings | ready-made modules | `free` | LSTM | published |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for folder, (name, modules, published) in CORPORA.items():
            for size in arguments.strings:
                corpus = f"train_{size}_p_0_3_seed_100.txt"
                with zipfile.ZipFile(arguments.folder / folder / f"{corpus}.zip") as archive:
                    path = archive.extract(corpus, scratch, PASSWORD)
                cells = [name, str(size), *row(path, name, modules), str(published.get(size, ""))]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
