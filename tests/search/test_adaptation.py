from collections import Counter

import numpy as np
import pytest

from ngage.grammar import derive
from ngage.options import EvolveOptions, checked
from ngage.search.adaptation import Adaptation, Choice, Probabilities, reinforce
from ngage.search.operators import Operators
from ngage.search.sites import classify
from tests.support import Shape, load


def adaptation(kind, **odds):
    family = load("figure1.ag").family(Shape())
    return Adaptation(
        checked({"adaptation": kind, **odds}, EvolveOptions), family, Operators(family, 50).symbols
    )


def test_one_symbol_is_found_at_every_scale():
    family, rng = load("srn").family(Shape()), np.random.default_rng(0)
    tree = max((derive(family, rng, 40) for _ in range(100)), key=len)
    sites = classify(family, tree, range(len(tree)))
    assert sites["coarse"]["Network"] == [0]
    assert {at for at, node in enumerate(tree) if not node.arity} <= {*sites["fine"]["State"]}
    assert all(sites[scale]["State"] for scale in ("coarse", "medium", "fine"))


def test_a_pick_follows_the_probabilities_among_the_sites_that_there_are():
    own = Probabilities({"coarse": 0.1, "medium": 0.6, "fine": 0.3}, {"A": 0.8, "B": 0.2})
    sites, rng = {"coarse": {"B": [0]}, "fine": {"A": [1], "B": [2, 3]}}, np.random.default_rng(0)
    shares = {k: n / 4000 for k, n in Counter(own.pick(sites, rng) for _ in range(4000)).items()}
    expected = {("coarse", "B"): 0.25, ("fine", "A"): 0.6, ("fine", "B"): 0.15}
    assert shares == pytest.approx(expected, abs=0.02)


def test_fixed_probabilities_are_the_odds_given():
    fixed = adaptation("fixed", scale_odds={"fine": 2})
    assert fixed.at(0, {}) == fixed.at(99, {("cross", "scale", "fine"): 1})
    assert fixed.at(0, {})["cross"].scale == {"coarse": 0.25, "medium": 0.25, "fine": 0.5}


def test_the_schedule_goes_from_coarse_to_fine():
    course = [adaptation("schedule").at(generation, {})["regrow"] for generation in range(0, 99, 7)]
    fine = [own.scale["fine"] for own in course]
    start = [next(iter(own.symbol.values())) for own in course]
    assert fine == sorted(fine)
    assert fine[0] < 0.05 < 0.6 < fine[-1]
    assert start == sorted(set(start), reverse=True)


def test_a_choice_is_not_blamed_for_being_the_only_one_tried():
    learned, qualities = adaptation("learned"), {}
    for _ in range(20):
        reinforce(qualities, Choice("hoist", "coarse", "B"), 0.1)
    assert learned.at(0, qualities) == learned.at(0, {})


def test_rewards_move_one_operator_and_rule_nothing_out():
    learned, qualities = adaptation("learned"), {}
    before = learned.at(0, qualities)
    good, bad, *_ = before["regrow"].symbol
    for _ in range(50):
        reinforce(qualities, Choice("regrow", "fine", good), 1)
        reinforce(qualities, Choice("regrow", "coarse", bad), 0)
    after = learned.at(0, qualities)
    assert after["cross"] == before["cross"]
    for shares, winner, loser in zip(after["regrow"], ("fine", good), ("coarse", bad), strict=True):
        assert shares[winner] > 0.7
        assert 0.03 < shares[loser] == min(shares.values())
        assert sum(shares.values()) == pytest.approx(1)
