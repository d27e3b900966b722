"""What is refused, and how."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngage import Grammar, NgageError
from ngage.grammar import GrammarError, Sampler
from tests.support import CASES, HEAD, Shape, networks, unit

CAUSES = {
    "circular": "circular definition",
    "instant-cycle": "cycle with no previous",
    "missing-import": "cannot find 'no-such-file.ag'",
    "never-ends": "never ends",
    "no-outputs": "does not set 'outputs'",
    "number-as-port": "must be a set of neurons, but this is a number",
    "reaches-into-hidden": "'a.hidden' is inside the module 'a'",
    "too-large": "limit of 10,000 neurons",
    "undefined-symbol": "'Blok' is undefined",
    "unknown-activation": "did you mean 'tanh'?",
}
PORTS = "inputs = a.inputs; outputs = a.outputs"
LEAF = unit(symbol="C")


def refusal(text):
    with pytest.raises(GrammarError) as error:
        Grammar(text, "g.ag")
    return str(error.value)


@pytest.mark.parametrize("path", sorted((CASES / "bad-grammars").iterdir()), ids=lambda p: p.stem)
def test_bad_grammars_are_refused_with_line_caret_and_cause(path):
    lines = path.read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if "# <-" in line]
    with pytest.raises(GrammarError) as error:
        Grammar.load(path)
    message, line, caret = str(error.value).splitlines()
    assert message.startswith(f"{path}:{number}:{len(caret)}: ")
    assert CAUSES[path.stem] in message
    assert (line, caret.strip()) == (lines[number - 1], "^")


def connecting(expression, size="2"):
    return unit(size, f"connections += {expression}")


# In each, ¡ marks where the caret must point.
FAULTS = [
    # syntax
    ("B ¡= C", "expected '->' or ':', found '='"),
    ("B -> C ¡-> D", "found '->'"),
    ("B -> ¡{ inputs = none", "this '{' is not closed"),
    ("B -> { let n = neurons¡(1, tanh\n inputs = n }", "this '(' is not closed"),
    (unit("1 +¡"), "expected an expression"),
    (unit("¡$"), "unexpected character '$'"),
    (unit() + "¡{ }", "follows no rule"),
    (unit("¡1e999"), "too large"),
    # names
    (unit() + "B -> ¡Nett", "did you mean 'Net'?"),
    (unit() + "start ¡Network", "did you mean 'Net'?"),
    ("param width = 1\n" + unit("¡widht"), "did you mean 'width'?"),
    (connecting("¡ful_connect(n, n)"), "did you mean 'full_connect'?"),
    (connecting("full_connect(n, n, ¡wieght = 1)"), "did you mean 'weight'?"),
    (connecting("¡full_connect(n)"), "lacks its argument 'targets'"),
    (unit("task.¡input"), "did you mean 'inputs'?"),
    ("B -> a:C { inputs = a.¡input; outputs = none }\n" + LEAF, "did you mean 'inputs'?"),
    (unit(more="let ¡n = 2"), "defined twice"),
    ("B -> C ¡C { inputs = none; outputs = none }\n" + LEAF, "give each item an alias"),
    ("param a = ¡b\nparam b = 1\n" + unit(), "declared before"),
    ("param a = 1\nparam ¡a = 2\n" + unit(), "already declared"),
    (unit(items="k:int(1, 2) [¡k]"), "only inherited attributes, params"),
    ("R: " + unit() + "¡R: " + unit(), "already has a rule named 'R'"),
    # rules
    ("¡B -> a:C b:C\n" + LEAF, "no body"),
    ("¡B -> k:int(1, 2)", "no body"),
    (unit(more="depth = 1") + "¡" + unit(), "does not set 'depth'"),
    (unit(more="depth = 1") + "¡B -> C\n" + LEAF, "does not set 'depth'"),
    (unit(items="[¡-1]"), "negative"),
    ("¡" + unit(items="[0]"), "has the weight 0"),
    (unit(items="k:¡int(3, 1)"), "empty"),
    (unit(items="k:¡int(0.5, 1)"), "whole numbers"),
    (unit(items="k:choice(1, ¡tanh)"), "must be a number"),
    (unit(items="C * ¡k k:int(1, 2)") + LEAF, "must stand before"),
    (unit(items="k:real(1, 2) C * ¡k") + LEAF, "only an 'int' gene"),
    (unit(more="¡connections = none"), "connections += "),
    (unit(more="let x = ¡input_neurons(1)"), "only rules of the start symbol"),
    # weights, loops and reuse
    (unit(more="let a = -¡n"), "an operand of '-' must be a number or a weight"),
    (unit(more="let a = exp(¡n)"), "an argument of 'exp' must be"),
    (unit(more="let a = n[¡tanh]"), "an index must be a number"),
    (unit(more="let a = real(0, 1) ¡// 2"), "'//' cannot combine a weight"),
    (unit(more="let a = ¡log(0)"), "log(0) has no value"),
    (unit(more="let a = (-8) ¡** 0.5"), "-8 ** 0.5 has no value"),
    (unit(more="let a = 10 ¡** 400"), "too large"),
    (unit(more="let a = ¡n[::0]"), "a step cannot be 0"),
    (unit(more="let a = ¡n(1)"), "what is called must be an activation"),
    (unit(more="let a = ¡tahn(1)"), "did you mean 'tanh'"),
    (unit(more="let a = ¡i for i in range(3)"), "without sum(...)"),
    (unit(more="let a = n for i in ¡size(n)"), "a loop runs over range"),
    (unit(more="let a = ¡n for i in range(1e9)"), "units of work"),
    (unit(more="let a = ¡sum(1, 2)"), "'sum' is for loops"),
    (unit(items="c:¡copies(2, C)") + LEAF, "copies(Symbol, count)"),
    (unit(items="c:shared(C, ¡1.5)") + LEAF, "a number of copies must be a whole"),
    (unit("¡c.w", items="c:C") + "C -> { w = real(0, 1) }", "can hold a weight"),
    (unit(more="let a = c.outputs", items="c:C") + "¡C -> { w = 1 }", "does not set 'outputs'"),
    (
        "inherit k = 0\n"
        + unit(more="c.k = size(¡d.outputs)", items="c:C d:D")
        + unit(items="[k]", symbol="C")
        + unit(symbol="D"),
        "'k' shapes the tree",
    ),
    (
        "inherit x = none\n" + unit(more="connections += full_connect(n, ¡x)"),
        "must be a set of neurons, but this is a set of sources",
    ),
    (
        "inherit x = none\n"
        + unit(more="c.x = n", items="c:C")
        + "C -> d:D { connections += ¡full_connect(neurons(1, tanh), d.outputs) }\n"
        + "D -> { outputs = x }",
        "only lead into a neuron of this module",
    ),
    ("inherit k = 0\n¡" + unit(items="[k]"), "has the weight 0 where k = 0"),
    (
        "inherit k = 0\n¡B -> b:B [1 if k < 1 else 0] { b.k = k - 1; inputs = b.inputs; "
        "outputs = b.outputs }\n" + unit(items="[1 if k == 1 else 0]"),
        "does not stop within the limit of 10,000 levels",
    ),
    (
        "inherit k = 40\n¡B -> b:copies(B, 2) [k] { b.k = k - 1; inputs = none; outputs = none }\n"
        + unit(items="[1 if k == 0 else 0]"),
        "past the limit of 100,000 nodes",
    ),
    # integrity and types
    (unit(more="inner = ¡n"), "may hold a number, a weight, a truth value or an activation"),
    (unit("size(previous(¡a.neurons))", items="a:C") + LEAF, "inside the module"),
    (f"B -> a:C {{ a.¡width = 1; {PORTS} }}\n" + LEAF, "not an inherited attribute"),
    (f"inherit w = 1\nB -> a:C {{ a.w = ¡tanh; {PORTS} }}\n" + LEAF, "must be a number"),
    (unit(more="depth = 1") + unit(more="depth = ¡true"), "as in the other rules"),
    (connecting("full_connect(n, ¡previous(n))"), "must be a set of neurons"),
    (connecting("¡n"), "must be a set of connections"),
    (connecting("full_connect(n ¡+ n, n)"), "united with '|'"),
    (unit("1 if ¡1 else 2"), "truth value"),
    # circularity through a child
    (
        f"inherit w = 1\nB -> a:C {{ ¡a.w = size(a.outputs); {PORTS} }}\nC -> D\n"
        + unit("w", symbol="D"),
        "circular definition: a.w needs a.outputs needs a.w",
    ),
    # what evaluation shows for every tree
    (connecting("¡one_to_one(previous(n[0]), n)"), "must agree, but are 1 and 2"),
    (unit("1 ¡/ 0"), "division by zero"),
    ("B -> { let n = ¡neurons(1.5, tanh); inputs = n; outputs = n }", "whole number"),
    (
        connecting("full_connect(previous(n), n) ¡| one_to_one(previous(n), n, 1)"),
        "different weights",
    ),
    (unit("k", "¡connections += full_connect(n, n)", "k:int(1, 4)"), "cycle"),
    (
        f"Back: B -> a:C {{ {PORTS}; ¡connections += full_connect(a.outputs, a.inputs) }}\n" + LEAF,
        "rule 'Back' makes a cycle",
    ),
    (unit("1 if 1 < 2 ¡< 3 else 2"), "do not chain"),
    ("B -> ¡{ inputs = none\nC -> B", "this '{' is not closed before '->'"),
    # limits
    (unit("k", items="k:int(20000, 30000)").replace("neurons", "¡neurons"), "limit of 10,000"),
    (unit(more="let p = ¡previous(n, 1000 + task.inputs)"), "limit of 1,000"),
    (connecting("full_connect(¡previous(previous(n, 1000)), n)"), "limit of 1,000"),
    (connecting("¡full_connect(previous(n), n)", "1001"), "limit of 1,000,000 connections"),
    (unit("3000", "let p = ¡product(n, n)"), "limit of 1,000,000"),
    (
        unit(
            more="let p = product(product(n, n), product(n, n)); let q = ¡product(product(p, p), n)"
        ),
        "product of 9 sources, past the limit of 8",
    ),
    ("¡" + unit(items="C * 1000000000") + LEAF, "limit of 100,000 nodes"),
]


@pytest.mark.parametrize(("rules", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_each_kind_of_fault_is_pointed_at(rules, cause):
    before = (HEAD + rules).partition("¡")[0].split("\n")
    message = refusal(HEAD + rules.replace("¡", "")).splitlines()[0]
    assert cause in message
    assert message.startswith(f"g.ag:{len(before)}:{len(before[-1]) + 1}: ")


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        ("outputs = o; connections += full_connect(o, o)", "cycle"),
        ("outputs = o; let h = neurons(20000, tanh)", "limit of 10,000"),
        ("outputs = none", "no outputs"),
    ],
)
def test_a_fault_in_the_start_rule_is_not_put_down_to_the_task(statements, cause):
    text = f"Net -> {{ inputs = input_neurons(1); let o = neurons(1, tanh); {statements} }}"
    assert cause in refusal(text)


def test_long_statements_on_many_nodes_are_refused():
    statements = "; ".join(f"let a{number} = 1" for number in range(1000))
    rules = unit(items="C * 20000") + unit("0", statements, symbol="C")
    assert "units of work" in refusal(HEAD + rules)


def test_a_fault_of_some_ancestors_only_makes_those_trees_invalid():
    rules = f"inherit w = 3\nB -> C\nB -> a:D {{ a.w = 1; {PORTS} }}\nD -> C\n{LEAF}"
    picky = unit("w", "connections += one_to_one(previous(n[0]), n)", symbol="C")
    sizes = {len(n.topology.connections) for n in networks(Grammar(HEAD + rules + picky), 30)}
    assert sizes == {2, 3}


def test_several_faults_are_reported_in_one_pass():
    assert refusal(HEAD + unit("a") + unit("b")).count("^") == 2


@pytest.mark.parametrize("text", ["", "# nothing\n", 'import "scn.ag"'])
def test_a_file_with_no_rule_or_start(text):
    assert "no rule of its own" in refusal(text)


@pytest.mark.parametrize(
    ("opening", "closing"), [("(", ")"), ("- -", ""), ("min(1, ", ")"), ("1 if true else ", "")]
)
def test_nesting_is_limited(opening, closing):
    def nested(depth):
        return f"param p = {opening * depth}1{closing * depth}\n" + HEAD + unit()

    deepest = 100 // max(1, opening.count("-"))
    assert "p" in Grammar(nested(deepest)).params
    for depth in (deepest + 1, 60_000):
        assert "limit of 100" in refusal(nested(depth))


def test_a_large_file_is_refused():
    Path("large.ag").write_text(HEAD + unit() + "#" * 1_000_000)
    with pytest.raises(GrammarError, match="limit of 1 MB"):
        Grammar.load("large.ag")


def test_limits_are_checked_before_memory_is_taken():
    tracemalloc.start()
    assert "past the limit" in refusal(HEAD + connecting("full_connect(previous(n), n)", "9000"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000_000


def test_a_fault_of_some_genes_only_makes_those_trees_invalid():
    rule = unit("k", "connections += one_to_one(previous(n[0:2]), n)", "k:int(1, 4)")
    sampler, rng = Sampler(Grammar(HEAD + rule).family(Shape())), np.random.default_rng(0)
    assert {len(sampler.draw(rng).topology.neurons) - 2 for _ in range(50)} == {1, 2}
    [(reason, count)] = sampler.invalid.items()
    assert "must agree" in reason
    assert 20 < count < 100


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"unit": 2}, "did you mean 'units'"),
        ({"units": "two"}, "must be a number"),
        ({"units": "nan"}, "must be a number"),
        ({"units": True}, "must be a number"),
        ({"units": 2.5}, "whole number"),
        ({"units": 2_000}, "limit of 1,000,000"),
        ({"units": 20_000}, "limit of 10,000"),
    ],
)
def test_bad_params(given, cause):
    with pytest.raises(NgageError, match=cause):
        Grammar.load("scn", set=given)


def test_params_of_every_type_can_be_set_from_text():
    text = "param f = tanh\nparam on = false\n" + unit("2 if on else 1").replace("tanh", "f")
    [network] = networks(Grammar(HEAD + text), f="relu", on="true")
    assert [neuron.activation for neuron in network.topology.neurons].count("relu") == 2


EVERYTHING = (CASES / "grammars" / "everything.ag").read_text()
WORDS = EVERYTHING.replace("(", " ( ").replace(")", " ) ").replace("\n", " \n ").split(" ")


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), st.sampled_from(WORDS)), max_size=3))
def test_a_garbled_grammar_works_or_is_refused(swaps):
    text = " ".join(dict(swaps).get(place, word) for place, word in enumerate(WORDS))
    try:
        outcome = networks(Grammar(text), 2)[0].run([[1]]).shape
    except NgageError as error:
        outcome = "^" in str(error)
    assert outcome in ((1, 1), True)
