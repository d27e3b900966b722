import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ngage import Grammar
from ngage.grammar import Node, Sampler, attribute, derive, extract
from ngage.search.inheritance import inherit
from ngage.search.matching import match
from tests.support import HEAD, Shape, load, unit

RULES = """
inherit width = 2
B -> a:C b:C {
    inputs = a.inputs; outputs = b.outputs; connections += full_connect(a.outputs, b.inputs)
}
B -> a:C { inputs = a.inputs; outputs = a.outputs }
B -> a:C { a.width = 3; inputs = a.inputs; outputs = a.outputs }
""" + unit("width", "connections += full_connect(previous(n), n)", symbol="C")
NET, PAIR, SINGLE, WIDER, CELL = (Node(r, (), arity) for r, arity in enumerate([1, 2, 1, 1, 0]))


def donors(*trees):
    sampler, rng = Sampler(Grammar(HEAD + RULES).family(Shape())), np.random.default_rng(0)
    return [(one, one.network(rng).weights) for one in map(sampler.build, trees)]


def test_a_module_is_found_in_another_place_unless_its_attributes_differ():
    pair, single, wider = donors((NET, PAIR, CELL, CELL), (NET, SINGLE, CELL), (NET, WIDER, CELL))
    assert match(single[0], pair[0]) == {0: 0, 2: 2}
    assert match(pair[0], single[0]) == {0: 0, 2: 2}  # one cell is not lent twice
    assert match(wider[0], pair[0]) == {0: 0}


def test_the_best_match_among_the_others_fills_only_what_the_parents_leave():
    parent, poor, twin = donors((NET, SINGLE, CELL), (NET, WIDER, CELL), (NET, PAIR, CELL, CELL))
    origins, rng = [(0, 0), None, (0, 2), None], np.random.default_rng(1)
    alone, from_parent = inherit(twin[0], origins, [parent], rng)
    weights, known = inherit(twin[0], origins, [parent], rng, [poor, twin])
    assert known.all()
    assert 0 < from_parent.mean() < 1
    assert (weights == np.where(from_parent, alone, twin[1])).all()


@given(st.integers(0, 2**32))
def test_matches_are_one_to_one_and_of_one_rule(seed):
    family, rng = load("everything.ag").family(Shape()), np.random.default_rng(seed)
    child, other = (extract(attribute(family, derive(family, rng, 20))) for _ in range(2))
    matches = match(child, other)
    assert len(set(matches.values())) == len(matches)
    assert all(child.tree[here].rule == other.tree[there].rule for here, there in matches.items())
    assert match(child, child) == {at: at for at in range(len(child.tree))}
