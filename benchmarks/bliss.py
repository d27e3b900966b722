"""ngage and an LSTM on the BLISS corpora (Lan, Chemla and Katzir, 2023), beside published figures.

    python benchmarks/bliss.py FOLDER [--languages anbn dyck1] [--strings 100 500]

FOLDER is `datasets` of https://github.com/taucompling/bliss, zipped as published. The method is in
docs/results/bliss.md. No budget is in seconds, so the figures do not depend on the machine's load.
"""

import argparse
import tempfile
import zipfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ngage
from cfl.languages import END, LANGUAGES
from cfl.next_symbol import allowed, columns_of, rows_of
from cfl.proof import prove
from cfl.tasks.corpus import read_corpus
from cfl.tasks.corpus_task import CorpusTask
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec
from peers import lstm_jax

PASSWORD = b"1234"  # published; it only keeps the corpora out of web crawls
SEEDS = (1, 2, 3)
EVALUATIONS = {"counters": 300_000, "stacks": 300_000, "free": 1_500_000}
HIDDEN, RATES, RIDGES = (2, 4, 8, 16), (0.01, 0.03), (0.0, 1e-5)  # the LSTM's choices


class Entry(NamedTuple):
    folder: str
    modules: str  # our grammar of ready-made ones
    bound: int  # of the strict test
    published: dict[int, str]  # by corpus size: Table 1 of Lan, Geyer, Chemla and Katzir (2022)


CORPORA = {
    "anbn": Entry("an_bn", "counters", 15_000, {100: "100", 500: "100"}),
    "anbncn": Entry("an_bn_cn", "counters", 15_000, {100: "96.5", 500: "100"}),
    "anbncndn": Entry("an_bn_cn_dn", "counters", 15_000, {100: "68.6", 500: "99.9"}),
    "anbmcn+m": Entry("an_bm_c_n_plus_m", "counters", 15_000, {100: "98.9", 500: "100"}),
    "dyck1": Entry("dyck_1", "counters", 15_000, {100: "69.9", 500: "100"}),
    "dyck2": Entry("dyck_2", "stacks", 50, {}),
}


def published_test(language, corpus):
    """The strings on which Lan et al. (2022) test, as their code makes them, with their repeats."""
    if language.name.startswith("dyck"):
        rng = np.random.default_rng(0)
        return Counter(language.draw(rng) for _ in range(50_000))
    first = 1 + max(string.count(letter) for string in corpus for letter in "ab")
    if language.name == "anbmcn+m":
        pairs = product(range(first, first + 49), repeat=2)
        return Counter("a" * n + "b" * m + "c" * (n + m) for n, m in pairs)
    letters = language.alphabet[1:]
    return Counter("".join(c * n for c in letters) for n in range(first, first + 1_000))


def legal_steps(language, string):
    """(steps, alphabet): which symbols can come next."""
    state, rows = language.start, []
    for symbol in string + END:
        successors = language.successors(state)
        rows.append([each in successors for each in language.alphabet])
        state = successors[symbol]
    return np.array(rows)


def accuracy(network, language, strings):
    """Percent of steps. Dyck: the legal symbols are allowed. Others: a certain symbol is first."""
    right = total = 0
    for string, repeats in strings.items():
        logits = network.run(rows_of(string, language.alphabet))
        if language.name.startswith("dyck"):
            marks = (allowed(logits) == legal_steps(language, string)).all(axis=1)
        else:
            marks = logits.argmax(axis=1) == columns_of(string + END, language.alphabet)
            marks &= np.isfinite(logits).all(axis=1)
            uncertain = list("ab" if language.name == "anbmcn+m" else "a")
            marks = marks[~np.isin(list(END + string), uncertain)]
        right, total = right + repeats * marks.sum(), total + repeats * len(marks)
    return 1000 * right // total / 10  # rounded down, so that 100 means all


def reach(network, name):
    if prove(network, name).verdict == "proved":
        return "proved"
    return f"{ngage.assess(network, name, up_to=CORPORA[name].bound).correct_up_to:,}"


def evolved(grammar, corpus, language):
    # As a file, the corpus would have strings held out, and BLISS has a test set of its own.
    task, budget = CorpusTask("corpus", corpus, language.alphabet), EVALUATIONS[grammar]
    runs = [ngage.evolve(grammar, task, seed=s, evaluations=budget, workers=1) for s in SEEDS]
    return max(runs, key=lambda run: run.fitness).network


def as_network(weights):
    """The peer's LSTM as a network of ngage, so that the same code judges every contender."""
    embedded, recurrent, read_out, biases = weights
    hidden, width = read_out.shape
    neurons, connections, values = [Neuron()] * width, [], []

    def add(activation, terms, bias=0.0):
        neurons.append(Neuron(activation, len(values)))
        values.append(bias)
        for weight, *sources in terms:
            connections.append(Connection(len(neurons) - 1, tuple(sources), len(values)))
            values.append(weight)
        return Source(len(neurons) - 1, 0)

    # The gates come first, and then each cell's memory, its tanh and its output.
    past = [Source(width + 4 * hidden + 3 * cell + 2, 1) for cell in range(hidden)]
    seen = [*(Source(column, 0) for column in range(width)), *past]
    gates = [
        add(
            Activation.TANH if index >= 3 * hidden else Activation.LOGISTIC,
            zip(column, seen, strict=True),
        )
        for index, column in enumerate(np.vstack([embedded, recurrent]).T)
    ]
    cells = []
    for cell in range(hidden):
        write, keep, read, news = gates[cell::hidden]
        memory = add(Activation.LINEAR, [(1, keep, Source(len(neurons), 1)), (1, write, news)])
        cells.append(add(Activation.LINEAR, [(1, read, add(Activation.TANH, [(1, memory)]))]))
    outputs = tuple(
        add(Activation.LINEAR, zip(column, cells, strict=True), bias).neuron
        for column, bias in zip(read_out.T, biases, strict=True)
    )
    specs = (WeightSpec(),) * len(values)
    topology = Topology(tuple(range(width)), outputs, tuple(neurons), tuple(connections), specs)
    return ngage.Network(topology, values)


def lstm(strings, alphabet, *settings):
    framed = [tuple(columns_of(END + string + END, alphabet)) for string in strings]
    weights = lstm_jax.train(framed, len(alphabet), *settings)
    network, longest = as_network(weights), np.array(max(framed, key=len)[:-1])
    theirs = lstm_jax.logits(weights, longest[:, None])[:, 0]
    np.testing.assert_allclose(network.run(np.eye(len(alphabet))[longest]), theirs, atol=0.01)
    return network


def tuned_lstm(corpus, language):
    """Its settings are chosen on a fifth of the corpus; then each seed learns all of it."""

    def sort_key(network, strings):
        bits = CorpusTask("corpus", strings, language.alphabet).corpus_bits(network)
        return accuracy(network, language, Counter(strings)), -bits

    shuffled = [corpus[index] for index in np.random.default_rng(0).permutation(len(corpus))]
    held, taught = shuffled[: len(corpus) // 5], shuffled[len(corpus) // 5 :]
    settings = max(
        product(HIDDEN, RATES, RIDGES),
        key=lambda each: sort_key(lstm(taught, language.alphabet, *each, 0), held),
    )
    networks = [lstm(corpus, language.alphabet, *settings, seed) for seed in SEEDS]
    return max(networks, key=lambda network: sort_key(network, corpus))


def cells(name, path):
    language, corpus = LANGUAGES[name], read_corpus(path)
    networks = [evolved(grammar, corpus, language) for grammar in (CORPORA[name].modules, "free")]
    networks.append(tuned_lstm(corpus, language))
    strings = published_test(language, corpus)
    return [f"{accuracy(each, language, strings):g} ({reach(each, name)})" for each in networks]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument(
        "--strings", type=int, nargs="+", choices=[100, 250, 500, 1000], default=[100, 500]
    )
    arguments = parser.parse_args()
    print("| language | strings | ready-made modules | `free` | LSTM | published |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, size in product(arguments.languages, arguments.strings):
            entry, corpus = CORPORA[name], f"train_{size}_p_0_3_seed_100.txt"
            with zipfile.ZipFile(arguments.folder / entry.folder / f"{corpus}.zip") as archive:
                path = archive.extract(corpus, scratch, PASSWORD)
            row = [name, str(size), *cells(name, path), entry.published.get(size, "")]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
