import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfl.stream import ZerosOnes
from ngage.grammar import Sampler
from ngage.learning.gaussian import GaussianEA
from ngage.search import TopologySearch
from ngage.search.topologies import YOUTH
from tests.support import load


class Scored(ZerosOnes):
    def __init__(self, by_size):
        super().__init__()
        self.by_size = by_size

    def score(self, network):
        return self.by_size(len(network.topology.neurons))


def generations(task, count):
    sampler, optimizer = Sampler(load("srn").family(task), max_nodes=20), GaussianEA(spell=1)
    with ThreadPoolExecutor(1) as executor:
        search = TopologySearch(sampler, task, optimizer, 0, size=12, executor=executor)
        for _ in range(count):
            search.advance(math.inf, math.inf, lambda: False)
            yield search


def test_the_young_are_protected_and_the_old_are_not():
    before, replaced = {}, []
    for search in generations(Scored(lambda size: -size), 15):
        now = {one.blueprint: one.learner.spells for one in search.population}
        replaced += [spells for blueprint, spells in before.items() if blueprint not in now]
        assert len(now) == 12
        before = now
    assert len(replaced) > 12
    assert min(replaced) == YOUTH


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
def test_who_wins(by_size, winner):
    *_, search = generations(Scored(by_size), 30)
    assert len(search.champion.network.topology.neurons) == winner
