"""What the search does where one round tells a tree's worth, and with a user's selection."""

import runpy

import numpy as np
import pytest

import ngage
from ngage import NgageError
from ngage.grammar import derive
from ngage.search.operators import Operators
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised
from tests.runs.jobs import essence
from tests.support import ROOT, Shape, is_derivable, load

EXAMPLE = ROOT / "examples" / "map_elites.py"
X = np.random.default_rng(0).normal(size=(900, 15))
Y = X[:, [3]] * X[:, [11]] + X[:, [3]] + np.abs(X[:, [7]]) + X[:, [14]] / 20
TASK = Supervised("t", Rows(X, Y / Y.std()), training=300, validation=400)


def test_the_search_finds_the_columns_that_random_trees_miss():
    found, drawn = (
        ngage.evolve("sparse", TASK, seed=1, evaluations=100_000, random_search=random)
        for random in (False, True)
    )
    topology = found.network.topology
    read = {n for one in topology.connections for n, _ in one.sources if n in topology.inputs}
    assert {3, 7, 11, 14} <= read
    assert len(read) <= 5
    assert found.assessment.held_out > 0.99 > drawn.assessment.held_out


def test_a_child_that_only_adds_starts_as_its_parent_ended():
    with ngage.start("sparse", TASK, seed=1) as run:
        run.step()
        search, rng, checked = run._search, np.random.default_rng(0), 0
        parent = max(search.population, key=lambda one: one.individual.fitness)
        search.breeder.options["transmission"] = "parents"
        for _ in range(60):
            child = search.breeder.child_of([parent], search.adaptation.at(1, {}), rng)
            old, new = (one.individual.network for one in (parent, child))
            rules = [[n["rule"] for n in one.extras["derivation"]["nodes"]] for one in (old, new)]
            if child.choice.operator == "insert" and rules[1].count("Module") == rules[0].count(
                "Module"
            ):
                assert new.run(X[:5]) == pytest.approx(old.run(X[:5]))
                checked += 1
        assert checked > 5


def test_trees_that_gain_nothing_rest_and_children_take_their_turns():
    with ngage.start("sparse", TASK, seed=1, population=8, no_stop=True) as run:
        spent = [run.step().evaluations for _ in range(20)]
        ages = [one.individual.age for one in run._search.population]
    assert max(np.diff(spent)) <= 8 * 80
    assert len(ages) > 8
    assert max(ages) < 10


def test_a_graft_keeps_all_of_one_parent_and_adds_a_subtree_of_the_other():
    family, rng = load("sparse").family(Shape(9, 1)), np.random.default_rng(0)
    operators, grafted = Operators(family, 40), 0
    for _ in range(60):
        first, second = derive(family, rng, 20), derive(family, rng, 20)
        tree, origins = operators.graft(first, second, operators.sites("graft", first, second), rng)
        assert is_derivable(family, tree)
        assert len(tree) <= 40
        if origins:
            assert [at for parent, at in filter(None, origins) if not parent] == [
                *range(len(first))
            ]
            assert all(
                node == second[o[1]] for node, o in zip(tree, origins, strict=True) if o and o[0]
            )
            grafted += any(origin and origin[0] for origin in origins)
    assert grafted > 30


@pytest.mark.parametrize("as_object", [False, True])
def test_your_own_selection_is_heeded_and_resumed(as_object):
    function = runpy.run_path(str(EXAMPLE))["map_elites"]
    selection = function if as_object else f"{EXAMPLE}:map_elites"
    options = {"seed": 1, "population": 3, "no_stop": True}
    whole = ngage.evolve("sparse", TASK, selection=selection, generations=24, **options)
    assert essence(whole) != essence(ngage.evolve("sparse", TASK, generations=24, **options))
    ngage.evolve("sparse", TASK, selection=selection, generations=20, out="run", **options)
    if as_object:
        with pytest.raises(NgageError, match="give it again as selection"):
            ngage.resume("run", TASK, generations=24)
    again = {"selection": function} if as_object else {}
    assert essence(ngage.resume("run", TASK, generations=24, **again)) == essence(whole)


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        (lambda candidates, count, rng: [], "expected the positions"),
        (lambda candidates, count, rng: candidates, "expected the positions"),
        (lambda candidates, count, rng: 1 / 0, "ZeroDivisionError"),
        ("nsga", "did you mean 'nsga2'"),
    ],
)
def test_a_faulty_selection_is_named(selection, cause):
    with pytest.raises(NgageError, match=cause):
        ngage.evolve("sparse", TASK, selection=selection, seed=1, generations=3)


def test_a_generation_may_be_halted_while_every_tree_rests():
    with ngage.start("sparse", TASK, seed=1) as run:
        run.step()
        search = run._search
        search.population = [one._replace(flat_rounds=5) for one in search.population]
        assert search.advance(1, 1e9, lambda: True).effort.evaluations == 0


def test_a_population_of_weight_vectors_chooses_backpropagation():
    [network] = ngage.sample("backprop", TASK, seed=0)
    assert ngage.train(network, TASK, population=4, generations=1).optimizer == "bptt"
