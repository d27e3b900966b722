import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngage import Grammar
from ngage.grammar import attribute, derive, extract
from ngage.grammar.trees import subtree_ends
from ngage.search.inheritance import inherit
from ngage.search.operators import Offspring, Operators
from ngage.search.sites import classify
from tests.support import GRAMMARS, HEAD, Shape, is_derivable, load, unit

NAMES = ["cross", "regrow", "insert", "hoist", "mutate_gene"]


def some_sites(operators, name, first, second, rng):
    """Those of one scale and symbol, as the search would give them."""
    sites = classify(operators.family, first, operators.sites(name, first, second))
    groups = [group for by_symbol in sites.values() for group in by_symbol.values()]
    return groups[rng.integers(len(groups))] if groups else []


def vary(operators, name, first, second, rng, sites=None):
    if not (sites := sites or some_sites(operators, name, first, second, rng)):
        return Offspring(first, tuple((0, at) for at in range(len(first))))
    assert name in operators.symbols
    return getattr(operators, name)(*(first, second)[: 1 + (name == "cross")], sites, rng)


@pytest.mark.parametrize("grammar", GRAMMARS)
@given(st.lists(st.sampled_from(NAMES), min_size=10), st.integers(0, 20), st.integers(0, 2**32))
def test_any_sequence_of_operators_keeps_trees_derivable_and_within_the_cap(
    grammar, names, room, seed
):
    family, rng = load(grammar).family(Shape()), np.random.default_rng(seed)
    cap = family.smallest[family.start] + room
    operators, trees = Operators(family, cap), [derive(family, rng, cap) for _ in range(2)]
    for name in names:
        parents = trees[-1], trees[rng.integers(len(trees))]  # sometimes one and the same
        tree, origins = vary(operators, name, *parents, rng)
        assert len(tree) <= cap
        assert is_derivable(family, tree)
        for node, origin in zip(tree, origins, strict=True):
            assert origin is None or parents[origin[0]][origin[1]].rule == node.rule
        trees.append(tree)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cross", {-1, 0, 1}),
        ("regrow", {-1, 0, 1}),
        ("insert", {1}),
        ("hoist", {-1}),
        ("mutate_gene", {-1, 0, 1}),
    ],
)
def test_each_operator_does_its_kind_of_change(name, changes):
    family, rng = load("everything.ag").family(Shape()), np.random.default_rng(0)
    state, operators, seen = random.getstate(), Operators(family, 60), set()
    for _ in range(200):
        first, second = derive(family, rng, 30), derive(family, rng, 30)
        tree, _ = vary(operators, name, first, second, rng)
        if tree != first:
            seen.add(np.sign(len(tree) - len(first)))
    assert seen == changes
    assert random.getstate() == state


@pytest.mark.parametrize("name", NAMES)
def test_an_operator_changes_only_the_subtree_at_a_site_that_it_is_given(name):
    family, rng = load("everything.ag").family(Shape()), np.random.default_rng(0)
    operators, changed = Operators(family, 60), 0
    for _ in range(100):
        first, second = derive(family, rng, 30), derive(family, rng, 30)
        sites = some_sites(operators, name, first, second, rng)
        tree, origins = vary(operators, name, first, second, rng, sites)
        if tree != first:
            changed += 1
            own = [(0, at) for at in range(len(first))]
            assert any(
                tree[:at] == first[:at]
                and list(origins[:at] + origins[subtree_ends(tree)[at] :])
                == own[:at] + own[subtree_ends(first)[at] :]
                for at in sites
                if at < len(tree)
            )
    assert changed > 10


def weights_by_module(phenotype, weights, nodes):
    """The biases and inner weights of the neurons that some nodes made."""
    topology = phenotype.topology
    inside = {index for index, node in enumerate(phenotype.modules) if node in nodes}
    biases = [weights[topology.neurons[index].bias] for index in inside]
    inner = [
        weights[weight]
        for target, sources, weight in topology.connections
        if inside.issuperset([target, *(neuron for neuron, _ in sources)])
    ]
    return sorted(biases + inner)


@given(st.integers(0, 2**32))
def test_a_subtrees_weights_survive_crossover(seed):
    family, rng = load("figure1.ag").family(Shape()), np.random.default_rng(seed)
    parents = [extract(attribute(family, derive(family, rng, 30))) for _ in range(2)]
    donors = [(parent, parent.network(rng).weights) for parent in parents]
    tree, origins = vary(Operators(family, 100), "cross", parents[0].tree, parents[1].tree, rng)
    child = extract(attribute(family, tree))
    weights, known = inherit(child, origins, donors, rng)

    for start, end in enumerate(subtree_ends(tree)):
        parent, was_at = origins[start]
        if start and all(origin[0] == parent for origin in origins[start:end]):
            before = weights_by_module(*donors[parent], range(was_at, was_at + end - start))
            assert weights_by_module(child, weights, range(start, end)) == before != []
    assert (np.isin(weights, np.concatenate([values for _, values in donors])) == known).all()


@pytest.mark.parametrize("grammar", GRAMMARS)
@given(st.sampled_from(NAMES), st.integers(0, 2**32))
def test_inherited_weights_obey_the_childs_own_rules(grammar, name, seed):
    family, rng = load(grammar).family(Shape()), np.random.default_rng(seed)
    parents = [extract(attribute(family, derive(family, rng, 15))) for _ in range(2)]
    tree, origins = vary(Operators(family, 30), name, parents[0].tree, parents[1].tree, rng)
    child = extract(attribute(family, tree))
    other = extract(attribute(family, derive(family, rng, 15)))
    *donors, teacher = [(one, one.network(rng).weights) for one in (*parents, other)]
    weights, _ = inherit(child, origins, donors, rng, [teacher])
    assert all(
        map(
            lambda spec, value: spec.admits(value),
            child.topology.specs,
            weights.tolist(),
            strict=True,
        )
    )


def test_a_layer_that_widens_keeps_the_weights_that_it_had():
    family = Grammar(HEAD + unit("k", items="k:int(2, 3)")).family(Shape())
    rng = np.random.default_rng(0)
    narrow, wide = sorted({derive(family, rng) for _ in range(20)})
    parent, child = (extract(attribute(family, tree)) for tree in (narrow, wide))
    values = parent.network(rng).weights
    weights, known = inherit(child, [(0, 0), (0, 1)], [(parent, values)], rng)
    assert sorted(weights[known]) == sorted(values)
