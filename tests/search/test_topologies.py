import math

import numpy as np
import pytest

from cfl.tasks.stream import ZerosOnes
from ngage.grammar import Sampler
from ngage.optimizers.algorithm import Settings
from ngage.optimizers.driver import Driver
from ngage.optimizers.gaussian import GaussianEA
from ngage.options import EvolveOptions, checked
from ngage.search.topologies import TopologySearch
from ngage.search.workers import Threads
from ngage.tasks import find_task
from tests.support import driver_of, load


@pytest.fixture(autouse=True)
def a_phenotype_for_each_individual(monkeypatch):
    """These tests tell individuals apart by their phenotypes, which twins would share."""
    monkeypatch.setattr("ngage.grammar.derivation.sampling._MOST_REMEMBERED", 0)


class Scored(ZerosOnes):
    def __init__(self, by_size):
        super().__init__()
        self.by_size = by_size

    def score(self, network):
        return self.by_size(len(network.topology.neurons))


def generations(task, count, **strategy):
    sampler = Sampler(load("srn").family(task), max_nodes=20)
    driver = driver_of(GaussianEA, task, generations=1, restart_after=100)
    options = checked({"seed": 0, "population": 12, **strategy}, EvolveOptions)
    search = TopologySearch(sampler, driver, Threads(driver), options)
    for _ in range(count):
        search.advance(math.inf, math.inf, lambda: False)
        yield search


def test_the_young_are_protected_and_the_old_are_not():
    before, replaced = {}, []
    for search in generations(Scored(lambda size: -size), 15):
        now = {one.phenotype: one.individual.age for one in search.population}
        replaced += [spells for phenotype, spells in before.items() if phenotype not in now]
        assert len(now) == 12
        before = now
    assert len(replaced) > 12
    assert min(replaced) == Settings.trial_rounds


@pytest.mark.parametrize(
    ("by_size", "winner"),
    [
        (lambda size: 0.0, 3),
        (lambda size: -abs(size - 9), 9),
        (lambda size: math.nan if size < 5 else 0.0, 5),
        (lambda size: math.inf if size < 5 else 0.0, 5),
    ],
    ids=["the smaller of equals", "the fitter", "never NaN", "never infinity"],
)
@pytest.mark.parametrize("selection", ["fitness", "nsga2"])
def test_who_wins(by_size, winner, selection):
    *_, search = generations(Scored(by_size), 30, selection=selection)
    assert len(search.champion.network.topology.neurons) == winner


def choices(count=20, **strategy):
    """What made each child, where larger is fitter."""
    made = {
        one.phenotype: one.choice
        for search in generations(Scored(lambda size: size / 100), count, **strategy)
        for one in search.population
        if one.choice
    }
    return list(made.values())


def test_the_probability_of_crossover_is_kept_to():
    shares = [
        np.mean([choice.operator == "cross" for choice in choices(crossover=probability)])
        for probability in (0, 0.5, 1)
    ]
    assert shares == [0, pytest.approx(0.5, abs=0.2), 1]


@pytest.mark.parametrize("scale", ["coarse", "fine"])
def test_odds_steer_the_operators(scale):
    assert np.mean([choice.scale == scale for choice in choices(scale_odds={scale: 1e6})]) > 0.7


def test_a_random_search_breeds_nothing_but_replaces_trees():
    assert choices(random_search=True) == []
    searches = generations(Scored(lambda size: 0), 10, random_search=True)
    assert len({one.phenotype for search in searches for one in search.population}) > 24


def test_the_search_learns_that_growth_pays():
    *_, search = generations(Scored(lambda size: size / 100), 30, adaptation="learned")
    assert search.qualities["hoist",] < search.qualities["insert",]
    assert search.adaptation.at(30, search.qualities) != search.adaptation.at(0, {})


def test_nsga2_keeps_the_small_where_fitness_alone_loses_them():
    smallest = {}
    for selection in ("fitness", "nsga2"):
        *_, search = generations(Scored(lambda size: size / 100), 30, selection=selection)
        grown = [one for one in search.individuals if one.age > Settings.trial_rounds]
        smallest[selection] = min(len(one.network.topology.neurons) for one in grown)
    assert smallest["nsga2"] == 3 < smallest["fitness"]


def test_each_kind_of_transmission_gives_children_more_weights(monkeypatch):
    start, known_shares = Driver.start, []

    def watched(self, network, known, rng):
        known_shares[-1].append(known.mean())
        return start(self, network, known, rng)

    monkeypatch.setattr(Driver, "start", watched)
    for transmission in ("off", "parents", "population"):
        known_shares.append([])
        choices(transmission=transmission)
    off, parents, population = map(np.mean, known_shares)
    assert 0 == off < parents < population


class Easy:
    inputs = outputs = goal = 1

    def score(self, network):
        return 1


def test_turns_go_smallest_first_and_end_at_a_new_solution():
    for count, search in enumerate(generations(find_task(Easy), 2), 1):
        by_size = sorted(search.individuals, key=lambda one: (one.network.topology.size, -one.age))
        assert [one.age for one in by_size] == [*range(count, 0, -1), *[0] * (12 - count)]
