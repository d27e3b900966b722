import math

import numpy as np
import pytest

from cfl.tasks.stream import ZerosOnes
from ngage.optimizers.gaussian import GaussianEA
from ngage.optimizers.stagnation_kernels import note_scores
from ngage.optimizers.weights import widen
from ngage.tasks import find_task
from tests.support import driver_of, networks, never, started

[SRN] = networks("srn", units=2)


def ea_of(**settings):
    return driver_of(GaussianEA, ZerosOnes(), **settings)


def next_generation(ea, state, scores):
    """Mark each individual by its first weight, and give the marks of the next generation."""
    algorithm, population = GaussianEA(SRN, ea.task, ea.settings), state.arrays["population"]
    population[:] = 0
    population[:, 0] = 1000 * np.arange(len(population))
    scores = np.array(scores, float)
    note_scores(scores, state.levels, state.flat)
    algorithm.tell(state, population, scores)
    return np.round(algorithm.ask(state)[:, 0] / 1000).astype(int)


def test_the_elite_is_kept_and_the_rest_are_its_noisy_copies_by_rank():
    ea = ea_of(population=20_020, elite=20, sigma=0.3)
    state = started(ea, SRN)
    parents = next_generation(ea, state, -np.arange(ea.settings.population))
    assert parents[:20].tolist() == list(range(20))
    assert not state.arrays["population"][:20, 1:].any()
    assert state.arrays["population"][20:, 1:].std() == pytest.approx(0.3, rel=0.01)
    falling = 20_000 * np.arange(39, 0, -2) / 400
    assert np.abs((np.bincount(parents[20:]) - falling) / np.sqrt(falling)).max() < 4


def test_ties_fall_at_random_and_nan_never_wins():
    ea = ea_of(population=10, elite=2)
    state = started(ea, SRN)
    scores = [np.nan, np.nan, -5] + [1] * 7
    winners = np.bincount([next_generation(ea, state, scores)[0] for _ in range(1400)])
    assert not winners[:3].any()
    assert winners[3:].min() > 150


@pytest.mark.parametrize(("restart_after", "restarts"), [(5, [6, 12]), (math.inf, [])])
def test_flat_generations_bring_a_restart(restart_after, restarts):
    flat = find_task(type("Flat", (), {"inputs": 1, "outputs": 1, "score": lambda *_: 0}))
    ea = driver_of(
        GaussianEA, flat, population=10, elite=1, sigma=1e-9, restart_after=restart_after
    )
    state, seen = started(ea, SRN), []
    ea.run(state, SRN, 13, never, lambda _, population, scores: seen.append(population[:, 0].std()))
    assert [
        number for number, spread in enumerate(seen) if spread > 0.1 and seen[number - 1] < 0.1
    ] == restarts


def test_every_kind_of_weight_keeps_to_its_kind():
    network = max(
        networks("everything.ag", 20), key=lambda n: len({s.kind for s in n.topology.specs})
    )
    ea = ea_of(sigma=0.1, restart_after=7)
    best = ea.run(state := started(ea, network, False), network, 30, never).best
    assert {spec.kind for spec in network.topology.specs} == {"real", "int", "random", "fixed"}
    for index, spec in enumerate(network.topology.specs):
        column = state.arrays["population"][:, index]
        if spec.trainable:
            assert len(set(column)) > 1
            assert all(spec.admits(value) for value in column.tolist())
        else:
            assert widen(network, best).weights[index] == network.weights[index]
            assert set(column) == {np.float32(network.weights[index])}


def test_a_search_does_not_depend_on_how_it_is_cut_into_rounds():
    ea = ea_of()
    whole, parts = started(ea, SRN, False), started(ea, SRN, False)
    assert ea.run(whole, SRN, 30, never).effort == (30, 30 * 128, 30 * 128 * 330)
    for generations in (11, 19):
        ea.run(parts, SRN, generations, never)
    np.testing.assert_equal(tuple(whole), tuple(parts))


def test_known_weights_are_gone_on_from():
    population = started(ea_of(sigma=0.01), SRN).arrays["population"]
    assert np.array_equal(population[0], SRN.weights.astype(np.float32))
    assert np.abs(population - SRN.weights).max() < 0.1
