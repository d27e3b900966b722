import numpy as np
import pytest

from cfl import evaluation_kernel
from cfl.evaluation import evaluate
from cfl.evaluation_sets import evaluation_set, expanded
from cfl.languages import LANGUAGES
from ngage import Network, NgageError
from tests.cfl.predictors import blocks, dyck1, dyck2, exact, is_right, tomita

ANBN = LANGUAGES["anbn"]


def verdict(network, name, up_to):
    found = evaluate(network, LANGUAGES[name], up_to)
    return found.correct_up_to, found.first_failure


def members(language, length):
    """Every string of up to so many symbols, from the machine alone."""
    paths = [("", language.start)]
    for path, state in paths:
        for symbol, following in language.successors(state).items():
            if symbol == "#":
                yield path
            elif len(path) < length:
                paths.append((path + symbol, following))


@pytest.mark.parametrize("name", LANGUAGES)
def test_an_exact_network_passes(name):
    found = evaluate(exact(name), LANGUAGES[name], None)
    assert (found.correct_up_to, found.first_failure) == (50 if name == "dyck2" else 1000, None)
    assert ("sample" in found.summary) == (name not in ("anbn", "anb2n", "anbncn", "anbncndn"))


@pytest.mark.parametrize("name", LANGUAGES)
def test_all_short_strings_are_tried_and_none_past_the_bound(name):
    tests = evaluation_set(LANGUAGES[name])
    tried = {expanded(runs) for size in range(11) for runs in tests.always(size)}
    assert tried >= set(members(LANGUAGES[name], 10))
    sizes = [tests.size(expanded(runs)) for runs in tests.strings(40, 40, sampled=True)]
    assert max(sizes) == 40


@pytest.mark.parametrize("name", LANGUAGES)
def test_damaged_networks_are_judged_as_the_definition_says(name):
    language, rng, sound = LANGUAGES[name], np.random.default_rng(0), exact(name)
    size, failures = evaluation_set(language).size, 0
    for _ in range(12):
        weights = sound.weights.copy()
        weights[rng.integers(len(weights))] += rng.choice([-1, -0.2, 0.2, 1])
        network = sound.with_weights(weights)
        reach, failure = verdict(network, name, 12)
        if failure is not None:
            failures += 1
            assert not is_right(network, language, failure)
            assert reach == max(0, size(failure) - 1)
        passed = (s for s in members(language, 8) if failure is None or size(s) < size(failure))
        assert all(is_right(network, language, string) for string in passed)
    assert failures


def test_a_failure_at_one_n_alone_is_found():
    def fault(b):
        return b.add("step", {b.exactly(b.count({"a": 1}), 5001): 1, b.x["b"]: 1}, -1)

    network = blocks("anbn", fault=fault)
    assert is_right(network, ANBN, "a" * 5002 + "b" * 5002)
    found = evaluate(network, ANBN, 10_000)
    assert (found.correct_up_to, found.first_failure) == (5000, "a" * 5001 + "b" * 5001)
    assert found.summary.endswith(
        "wrong on a^5001 b^5001: at step 5,003, after a^5001 b, it allows 'a', 'b', "
        "where the language allows 'b'"
    )


def test_a_failure_at_one_last_step_alone_is_found_across_calls(monkeypatch):
    def fault(b):
        return b.add("step", {b.exactly(b.count({s: 1}), 777): 1 for s in "ab"}, -1)

    monkeypatch.setattr(evaluation_kernel, "_WEIGHT_STEPS_PER_CALL", 5000)
    network = blocks("anbn", fault=fault)
    assert verdict(network, "anbn", 776) == (776, None)
    assert verdict(network, "anbn", 777) == (776, "a" * 777 + "b" * 777)


def test_sampled_languages_give_the_first_size_that_fails():
    assert verdict(dyck2(), "dyck2", 10_000) == (52, "[" * 53 + "]" * 53)
    reach, failure = verdict(tomita("tomita4", wrong_from=300), "tomita4", 1000)
    assert (reach, len(failure)) == (299, 300)
    network = blocks("anbmcn+m", fault=lambda b: b.above(b.count({"c": 1}), 200))
    assert verdict(network, "anbmcn+m", 1000) == (100, "a" * 101 + "b" * 100 + "c" * 201)


def test_a_leak_shows_on_a_long_shallow_string():
    reach, failure = verdict(dyck1(keep=0.999), "dyck1", 3)
    assert reach < 3
    assert len(failure) > 100


def test_the_threshold_is_exact_and_overflow_is_wrong():
    sound = blocks("anbn")
    edge = np.log(0.995 / 0.005 - 1)  # one forbidden symbol's lead over two others
    for gain, reach in ((edge + 1e-13, 5), (edge - 1e-13, 0), (np.inf, 0)):
        weights = np.where(sound.weights == 20, gain, sound.weights)
        assert verdict(sound.with_weights(weights), "anbn", 5)[0] == reach


def test_alphabets():
    assert verdict(blocks("anbn", "b#xa"), "anbn", 40) == (40, None)
    network = blocks("anbn")
    bare = Network(network.topology, network.weights)
    assert verdict(bare, "anbn", 40) == (40, None)
    with pytest.raises(NgageError, match="'c', which the network has never seen"):
        verdict(network, "anbncn", 5)
    with pytest.raises(NgageError, match=r"no alphabet.*needs 4"):
        verdict(bare, "anbncn", 5)


@pytest.mark.parametrize("up_to", [0, -1, 100_001, 2.5])
def test_the_bound_is_checked(up_to):
    with pytest.raises(NgageError, match="limit of 100,000"):
        verdict(blocks("anbn"), "anbn", up_to)
