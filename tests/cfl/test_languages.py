import re
from itertools import groupby, product
from pathlib import Path

import numpy as np
import pytest

import ngage
from cfl.languages import END, LANGUAGES
from cfl.next_symbol import allowed, rows_of


def blocks(letters, lengths):
    def holds(string):
        runs = [(letter, len(list(run))) for letter, run in groupby(string)]
        counts = [count for _, count in runs]
        return "".join(letter for letter, _ in runs) == letters and counts == lengths(*counts[:2])

    return holds


def balanced(string):
    while (shorter := string.replace("()", "").replace("[]", "")) != string:
        string = shorter
    return not string


def tomita3(string):
    odd = "".join(symbol for symbol, run in groupby(string) if len(list(run)) % 2)
    return "10" not in odd


DEFINITIONS = {
    "anbn": blocks("ab", lambda n, _: [n, n]),
    "anb2n": blocks("ab", lambda n, _: [n, 2 * n]),
    "anbncn": blocks("abc", lambda n, _: [n] * 3),
    "anbncndn": blocks("abcd", lambda n, _: [n] * 4),
    "anbmcn+m": blocks("abc", lambda n, m: [n, m, n + m]),
    "dyck1": balanced,
    "dyck2": balanced,
    "tomita1": lambda s: "0" not in s,
    "tomita2": lambda s: re.fullmatch("(10)*", s),
    "tomita3": tomita3,
    "tomita4": lambda s: "000" not in s,
    "tomita5": lambda s: s.count("0") % 2 == s.count("1") % 2 == 0,
    "tomita6": lambda s: (s.count("0") - s.count("1")) % 3 == 0,
    "tomita7": lambda s: re.fullmatch("0*1*0*1*", s),
}


def accepts(language, string):
    state = language.start
    for symbol in string + END:
        if symbol not in (legal := language.successors(state)):
            return False
        state = legal[symbol]
    return True


@pytest.mark.parametrize("name", LANGUAGES)
def test_each_machine_is_its_language_and_has_no_dead_end(name):
    language, holds = LANGUAGES[name], DEFINITIONS[name]
    letters = language.alphabet[1:]
    for length in range({2: 12, 3: 9, 4: 8}[len(letters)] + (name == "anbncndn")):
        for string in map("".join, product(letters, repeat=length)):
            assert accepts(language, string) == bool(holds(string)), string
    rng = np.random.default_rng(0)
    assert all(holds(language.draw(rng)) for _ in range(300))


def test_counts_are_geometric():
    rng = np.random.default_rng(0)
    strings = [LANGUAGES["anbmcn+m"].draw(rng) for _ in range(3000)]
    for letter in "ab":
        assert np.mean([s.count(letter) for s in strings]) == pytest.approx(1 / 0.3, rel=0.05)


def test_a_users_own_language_in_any_script():
    counts = np.random.default_rng(0).geometric(0.3, 100)
    Path("mine.txt").write_text("\n".join("я" * n + "ю" + "ж" * 2 * n for n in counts), "utf-8")
    ngage.evolve("counters", "mine.txt", seed=0, generations=4, out="out")
    network = ngage.Network.load("out")
    alphabet, string = network.extras["alphabet"], "я" * 900 + "ю" + "ж" * 1800
    said = [
        {alphabet[i] for i in np.flatnonzero(row)}
        for row in allowed(network.run(rows_of(string, alphabet)))
    ]
    assert said == [{"я"}, *[{"я", "ю"}] * 900, *[{"ж"}] * 1800, {END}]
    with pytest.raises(ngage.NgageError, match="never seen"):
        ngage.assess(network, "anbn")
    assert (
        ngage.train(network, "mine.txt", seed=0, generations=5).network.extras["alphabet"]
        == alphabet
    )


def test_one_seed_gives_one_corpus_and_one_result():
    one, two = (
        ngage.evolve("stacks", "dyck1", seed=1, strings=50, generations=4, workers=n)
        for n in (1, 2)
    )
    assert (one.network, one.history) == (two.network, two.history)


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("xor", {"strings": 5}, "named language"),
        ("anbn", {"strings": 0}, "strings"),
        ("anbn", {"target": "y"}, "a table"),
        ("anbn", {"optimizer": "bptt"}, "no examples"),
        ("missing.txt", {}, "cannot read"),
        ("dyk2", {}, "did you mean 'dyck2'"),
    ],
)
def test_bad_requests(task, options, cause):
    with pytest.raises(ngage.NgageError, match=cause):
        ngage.evolve("counters", task, **options)


def test_a_large_alphabet_hears_its_time_budget():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvw"), 6)) for _ in range(30)]
    Path("words.txt").write_text("\n".join(words))
    result = ngage.evolve("counters", "words.txt", seed=0, time=1e-9, workers=1)
    assert 0 < result.evaluations <= 3 * 16


@pytest.mark.parametrize("task", ["xor", "corpus.txt"])
def test_only_a_named_language_has_a_bound(task):
    Path("corpus.txt").write_text("ab")
    network = next(ngage.sample("srn", task, seed=0))
    with pytest.raises(ngage.NgageError, match=f"named language.*, which {task} is not"):
        ngage.assess(network, task, up_to=5)
