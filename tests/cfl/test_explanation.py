import json
from pathlib import Path

import pytest

from cfl.explanation import explain_memory, typical_string
from cfl.languages import LANGUAGES
from ngage import Network
from ngage.network import Activation
from tests.cfl.predictors import Builder, blocks, dyck2, is_right, tomita
from tests.support import command, networks


def test_a_counter_is_explained(capsys):
    blocks("anb2n").save("net.json")
    out = command(capsys, "analyze", "net.json")[1]
    assert "neuron 3: +2 on a, -1 on b\n    neuron 4 is on while it is above 0\n" in out
    assert "Symbol a: no fixed point; the state drifts by (2) a step" in out
    found = json.loads(command(capsys, "analyze", "net.json", "--json")[1])
    assert [counter["changes"] for counter in found["counters"]] == [{"#": 0, "a": 2, "b": -1}]
    assert [system["symbol"] for system in found["systems"]] == ["#", "a", "b"]
    assert found["states"] == []


def test_leaks_and_stacks_are_no_counters():
    leaky, stack = explain_memory(blocks("anbn", keep=1 - 1e-9)), explain_memory(dyck2())
    assert leaky.counters == stack.counters == ()
    assert "0.999999999 n3' + 1 on a" in leaky.others[3]
    assert stack.others[5] == "n5' on #; 2 n5' on (; n6' on ) ]; 2 n5' + 1 on ["


def test_biases_resets_floors_and_thresholds():
    b = Builder("#ab")
    terms = {b.itself: 1, frozenset([b.x["#"], b.itself]): -1, b.x["b"]: -3}
    b.add("step", {b.add("relu", terms, bias=1): -2}, 5)
    (counter,) = explain_memory(b.network({})).counters
    assert counter.rule == "+1 on a, -2 on b, set to 1 on #, never below 0"
    assert counter.readers == ((4, "is on while it is below 2.5"),)


def test_finite_memory_is_an_automaton():
    assert explain_memory(tomita("tomita2")).states == ({"#": None, "1": 1}, {"0": 0})


def test_the_default_string_is_of_the_language():
    network = blocks("anbncn")
    string = typical_string(network)
    assert len(string) > 6
    assert is_right(network, LANGUAGES["anbncn"], string)


@pytest.mark.parametrize("grammar", ["counters", "stacks", "automata", "free", "layered"])
def test_any_network_with_an_alphabet_is_analysed(capsys, grammar):
    drawn = networks(grammar, shape=(3, 3, Activation.LINEAR), max_nodes=12)[0]
    Network(drawn.topology, drawn.weights, {"alphabet": ["$", "#", "ж"]}).save("net.json")
    status, out, err = command(capsys, "analyze", "net.json", "--json", "--plot", "plot.svg")
    assert (status, err) == (0, "")
    found = json.loads(out)
    explained = sorted(each["neuron"] for each in found["counters"] + found["other_memory"])
    assert explained == [neuron for neuron, _ in drawn.topology.state_slots]
    assert "allowed next" in Path("plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--string", "ab"], "give --plot"),
        (["--string", "abc", "--plot", "p.png"], "'c', which the network has never seen"),
        (["--string", "ab#ab", "--plot", "p.png"], "inside it"),
        (["--string", "a" * 10_001, "--plot", "p.png"], "limit of 10,000"),
    ],
)
def test_a_bad_string_gets_one_clear_line(capsys, arguments, cause):
    blocks("anbn").save("net.json")
    status, out, err = command(capsys, "analyze", "net.json", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
