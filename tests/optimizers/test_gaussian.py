import math

import numpy as np
import pytest

from cfl.stream import ZerosOnes
from ngage.optimizers.gaussian import GaussianEA
from ngage.optimizers.gaussian_kernels import tell
from tests.support import networks

[SRN] = networks("srn", units=2)


def started(ea, network=SRN, known=False):
    known = np.full(len(network.weights), known)
    return ea.start(network, known, np.random.default_rng(0))


def next_generation(ea, state, scores):
    """Mark each individual by its first weight, and give the marks of the next generation."""
    state.population[:] = 0
    state.population[:, 0] = 1000 * np.arange(ea.population)
    tell(ea._breeding(SRN.topology), state, np.array(scores, float))
    return np.round(state.population[:, 0] / 1000).astype(int)


def test_the_elite_is_kept_and_the_rest_are_its_noisy_copies_by_rank():
    ea = GaussianEA(population=20_020, elite=20, sigma=0.3)
    state = started(ea)
    parents = next_generation(ea, state, -np.arange(ea.population))
    assert parents[:20].tolist() == list(range(20))
    assert not state.population[:20, 1:].any()
    assert state.population[20:, 1:].std() == pytest.approx(0.3, rel=0.01)
    falling = 20_000 * np.arange(39, 0, -2) / 400
    assert np.abs((np.bincount(parents[20:]) - falling) / np.sqrt(falling)).max() < 4


def test_ties_fall_at_random_and_nan_never_wins():
    ea = GaussianEA(population=10, elite=2, patience=math.inf)
    state = started(ea)
    scores = [np.nan, np.nan, -5] + [1] * 7
    winners = np.bincount([next_generation(ea, state, scores)[0] for _ in range(1400)])
    assert not winners[:3].any()
    assert winners[3:].min() > 150


@pytest.mark.parametrize(("patience", "restarts"), [(5, [5, 11]), (math.inf, [])])
def test_flat_generations_bring_a_restart(patience, restarts):
    ea = GaussianEA(population=10, elite=2, patience=patience)
    state = started(ea)
    parents = [next_generation(ea, state, range(10)) for _ in range(12)]
    assert [number for number, marks in enumerate(parents) if marks[0] != 9] == restarts


def test_every_kind_of_weight_keeps_to_its_kind():
    network = max(
        networks("everything.ag", 20), key=lambda n: len({s.kind for s in n.topology.specs})
    )
    ea = GaussianEA(sigma=0.1, patience=7)
    spell = ea.advance(started(ea, network), network, ZerosOnes(), 30, lambda: False)
    assert {spec.kind for spec in network.topology.specs} == {"real", "int", "random", "fixed"}
    for index, spec in enumerate(network.topology.specs):
        column = spell.state.population[:, index]
        if spec.trainable:
            assert len(set(column)) > 1
            assert all(spec.admits(value) for value in column.tolist())
        else:
            assert spell.weights[index] == network.weights[index]
            assert set(column) == {np.float32(network.weights[index])}


def test_a_search_does_not_depend_on_how_it_is_cut_into_spells():
    ea, task = GaussianEA(), ZerosOnes()
    whole = ea.advance(started(ea), SRN, task, 30, lambda: False)
    first = ea.advance(started(ea), SRN, task, 11, lambda: False)
    second = ea.advance(first.state, SRN, task, 19, lambda: False)
    assert np.array_equal(whole.state.population, second.state.population)
    assert (whole.evaluations, whole.steps) == (30 * 128, 30 * 128 * 330)


def test_known_weights_are_gone_on_from():
    population = started(GaussianEA(sigma=0.01), known=True).population
    assert np.array_equal(population[0], SRN.weights.astype(np.float32))
    assert np.abs(population - SRN.weights).max() < 0.1
