"""What valid grammars mean."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ngage import Grammar, Network
from ngage.grammar import Node, Sampler, attribute, derive, extract
from ngage.network import Activation
from tests.support import (
    CASES,
    GRAMMARS,
    HEAD,
    Shape,
    is_derivable,
    load,
    network_of,
    networks,
    unit,
)


def layer_widths(network):
    depth = dict.fromkeys(network.topology.inputs, 0)
    for target, [(source, _)], _ in network.topology.connections:
        depth[target] = depth[source] + 1
    return list(Counter(depth.values()).values())


def test_funnel_halves_its_layers_and_scales_its_read_out():
    depths = set()
    for network in networks("funnel.ag", 100):
        widths = layer_widths(network)[1:-1]
        assert widths == [max(1, 8 >> depth) for depth in range(len(widths))]
        assert network.topology.specs[-1].high == 1 / len(widths)
        depths.add(len(widths))
    assert depths >= {1, 2, 3, 4, 5}


def test_lstm_with_one_cell():
    topology = min((n.topology for n in networks("lstm.ag", 10)), key=lambda t: t.size)
    fixed = [c for c in topology.connections if topology.specs[c.weight].kind == "fixed"]
    assert (len(topology.neurons), len(topology.connections), len(fixed)) == (9, 14, 4)


def test_figure_1_gives_fully_connected_layers_and_is_the_bundled_layered():
    for network in (found := networks("figure1.ag", 50, shape=(3, 2))):
        widths = layer_widths(network)
        assert (widths[0], widths[-1]) == (3, 2)
        assert len(network.topology.connections) == np.dot(widths[:-1], widths[1:])
    assert [n.topology for n in networks("layered", 50, shape=(3, 2))] == [
        n.topology for n in found
    ]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-7 // 2 + -7 % 3", -2),
        ("10 - 3 - 2", 5),
        ("min(3, 1, 2) + max(.5, 1e-1)", 1.5),
        ("1 if 2 < 3 and not 3 <= 2 else 0", 1),
        ("1 if false and 1 / 0 > 1 else 2 if true or 1 / 0 > 1 else 3", 2),
        ("1 if task.activation == logistic and relu != step else 0", 1),
        ("size(n | n[0] | none)", 5),
        ("size(n - n[1:3]) + size(n[-2:]) / 10 + size(n[:0])", 3.2),
        ("size(n[7] - n[2]) + size(n[-1] - n[4])", 0),
        ("size(product(n, n))", 15),
        ("size(previous(previous(n)) | previous(n, 2))", 5),
        ("size(previous(product(n[0], n[1])) | pairwise(previous(n[1]), previous(n[0])))", 1),
        ("size(full_connect(n, n) - one_to_one(n, n))", 20),
        ("size(\n  n  # all of them\n\n)", 5),
        (" + ".join(["1"] * 500), 500),
        ("-2 ** 2 + 2 ** -1 + 2 ** 3 ** 2", 508.5),
        ("sqrt(9) + exp(0) + log(1) + cos(0) + sin(0) + abs(-2)", 7),
        ("floor(2.5) + ceil(2.5) + round(2.6) + relu(-1)", 8),
        ("size(n[::2]) + size(n[::-1][:2] - n[3:]) + size(n[4:0:-3]) / 10", 3.2),
        ("sum(i * j for i in range(1, 4) for j in range(i))", 11),
        ("size(n[i] for i in range(4, 0, -2)) + size(n for i in range(0))", 2),
    ],
    ids=lambda given: str(given)[:40],
)
def test_expressions(expression, value):
    rule = unit("5", f"let probe = neurons(1, linear, bias = {expression})")
    rule = rule.replace("outputs = n", "outputs = n | probe").replace("linear", "relu")
    [probe] = [n for n in network_of(rule)["neurons"] if n["activation"] == "relu"]
    assert probe["bias"] == value


def test_rules_are_drawn_by_their_weights():
    rules = unit("1", items="[3]") + unit("2") + unit("3", items="[0]")
    sizes = Counter(len(n.topology.neurons) - 2 for n in networks(Grammar(HEAD + rules), 1000))
    assert sizes.keys() == {1, 2}
    assert 700 < sizes[1] < 800


def test_genes_cover_their_ranges():
    rule = "B -> k:int(1, 3) f:choice(relu, step) r:real(2, 3) {let n = neurons(k, f, bias = r); inputs = n; outputs = n}"  # noqa: E501
    found = networks(Grammar(HEAD + rule), 100)
    assert {len(n.topology.neurons) - 2 for n in found} == {1, 2, 3}
    assert {n.topology.neurons[1].activation for n in found} == {"relu", "step"}
    assert all(2 <= n.weights[0] <= 3 for n in found)


def test_each_child_of_a_repeat_inherits_its_index():
    rules = (
        "B -> cells:Cell * 3 { inputs = cells.inputs; outputs = cells[-1].outputs }\nCell -> C\n"
    )
    content = network_of(rules + unit("index + 1", symbol="C"))
    assert content["derivation"]["modules"] == [0, 7, 7, 7, 0]  # the others reach no output


def test_an_inherited_attribute_may_depend_on_a_siblings_synthesised_one():
    rules = """inherit width = 2
        B -> a:C b:C { a.width = b.made + 1; inputs = a.inputs; outputs = a.outputs | b.outputs }
    """
    content = network_of(rules + unit("width", "made = size(n) * 2", symbol="C"))
    assert Counter(content["derivation"]["modules"]) == {0: 2, 2: 5, 3: 2}


def test_every_node_has_the_papers_five_attributes():
    family = load("lstm.ag").family(Shape())
    attributed = attribute(family, derive(family, np.random.default_rng(0), max_nodes=3))
    sizes = [{key: len(v) for key, v in attributed.attributes(node).items()} for node in (0, 2)]
    assert sizes == [
        {"inputs": 1, "outputs": 1, "neurons": 9, "hidden": 7, "connections": 14},
        {"inputs": 4, "outputs": 1, "neurons": 7, "hidden": 2, "connections": 4},
    ]


def test_a_childs_insides_may_be_counted():
    rules = """B -> c:C {
        let n = neurons(size(c.hidden) * 10 + size(c.connections | none), relu)
        inputs = n; outputs = n
    }\n"""
    inner = unit("2", "let h = neurons(3, tanh); connections += full_connect(n, h)", symbol="C")
    assert sum(n["activation"] == "relu" for n in network_of(rules + inner)["neurons"]) == 36


def test_kinds_of_weight():
    statements = """let w = shared(real(2, 3))
        connections += full_connect(previous(n), n, weight = w)
        connections += full_connect(previous(n, 2), n, weight = int(-1, 1))
        connections += full_connect(previous(n, 3), n, weight = random(4, 5))
        connections += full_connect(previous(n, 4), n, weight = 7)"""
    rules = "B -> C * 2 { inputs = C.inputs; outputs = C.outputs }\n" + unit(
        "4", statements, symbol="C"
    )
    [network] = networks(Grammar(HEAD + rules))
    by_delay = {delay: set() for delay in range(5)}
    for _, [(_, delay)], weight in network.topology.connections:
        by_delay[delay].add(weight)
    values = {delay: set(network.weights[list(found)]) for delay, found in by_delay.items()}
    assert len(by_delay[1]) == 2  # one for each application of the rule
    assert (values[2], values[4]) == ({-1, 0, 1}, {7})
    assert all(4 <= value <= 5 for value in values[3])
    assert not (by_delay[3] | by_delay[4]) & set(network.topology.trainable)


def test_the_same_connection_twice_is_one():
    twice = "connections += full_connect(product(previous(n[0]), previous(n[1])), n)\n"
    twice += "connections += full_connect(product(previous(n[1]), previous(n[0])), n)"
    assert len(network_of(unit("2", twice))["connections"]) == 4 + 2


def test_the_order_of_statements_changes_nothing():
    before, body = (CASES / "grammars" / "lstm.ag").read_text().split("Cell -> {\n")
    lines = body.splitlines()[:-1]
    random.Random(0).shuffle(lines)
    shuffled = Grammar(before + "Cell -> {\n" + "\n".join(lines) + "\n}")
    assert networks(shuffled, 5) == networks("lstm.ag", 5)


SAVED_AS = {
    "no final newline": lambda text: text.rstrip().encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "accents": lambda text: text.replace("\n", " # Bodén {ü}\n").encode(),
    "accents in Latin-1": lambda text: text.replace("\n", " # Bodén\n").encode("latin-1"),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", "\n \n# so\n\n")).encode(),
    "braces below": lambda text: text.replace(" {", "  # then\n\n{").encode(),
    "broken calls": lambda text: text.replace("neurons(", "neurons(\n").encode(),
}


@pytest.mark.parametrize("change", SAVED_AS)
def test_a_file_as_people_save_it_means_the_same(change):
    Path("mine.ag").write_bytes(
        SAVED_AS[change]((CASES / "grammars" / "everything.ag").read_text())
    )
    pairs = zip(networks(Grammar.load("mine.ag"), 5), networks("everything.ag", 5), strict=True)
    assert all(a.topology == b.topology and (a.weights == b.weights).all() for a, b in pairs)


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_derivation_keeps_to_any_cap_that_fits(grammar):
    family, rng = load(grammar).family(Shape()), np.random.default_rng(0)
    for cap in range(family.smallest[family.start], 25):
        for _ in range(10):
            tree = derive(family, rng, cap)
            assert len(tree) <= cap
            assert is_derivable(family, tree)


def test_a_tree_3000_deep_evaluates_saves_and_loads():
    family = load("funnel.ag").family(Shape(), {"widest": 1})
    layer = Node(3, (Activation.TANH,), 0)
    tree = (Node(0, (), 1), *(Node(1, (), 2), layer) * 2999, Node(2, (), 1), layer)
    assert is_derivable(family, tree)
    network = extract(attribute(family, tree)).network(np.random.default_rng(0))
    network.save("deep.json")
    assert Network.load("deep.json") == network
    assert layer_widths(network) == [1] * 3002
    assert np.isfinite(network.run([[1]])).all()


def test_default_caps_make_room_for_a_large_grammar():
    rules = "B -> C * 1500 { inputs = C.inputs; outputs = C.outputs }\n" + unit(symbol="C")
    sampler = Sampler(Grammar(HEAD + rules).family(Shape()))
    assert len(sampler.draw(np.random.default_rng(0)).topology.neurons) == 1502


def test_everyday_words_are_free_as_names():
    text = """\ufeffinherit depth = neurons
    param neurons = 3
    Net -> hidden:B {
        let inputs = input_neurons(task.inputs)
        let connections = full_connect(previous(inputs, 0), hidden.inputs)
        inputs = inputs
        outputs = neurons(1, linear)
            connections += full_connect(hidden.outputs, outputs)
        connections += connections
    }
    B -> { let hidden = neurons(depth, tanh); inputs = hidden; outputs = hidden }"""
    assert len(networks(Grammar(text))[0].topology.connections) == 3 + 3


def test_a_grammar_for_wide_tasks_only_loads():
    grammar = Grammar(HEAD + unit("task.inputs // 28", "let first = n[0]"))
    assert len(networks(grammar, shape=(56, 1))[0].topology.neurons) == 59


def test_a_grammar_for_a_task_of_fixed_width_loads():
    grammar = Grammar(HEAD.replace("task.inputs", "7") + unit())
    assert len(networks(grammar, shape=(7, 1))[0].topology.inputs) == 7
