import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

import ngage
from ngage.engine.randomness import new_stream
from ngage.tasks import TaskOptions, find_task
from ngage.tasks.description import network_bits
from ngage.tasks.description_kernel import measure
from ngage.tasks.softmax_fit import RIDGE, fit
from tests.support import GRAMMARS, networks, simulate

TASK = find_task("anbn", TaskOptions(strings=30))
SHAPE = (3, 3, TASK.activation)


@pytest.mark.parametrize("seed", range(8))
def test_the_read_out_is_fitted_to_convergence(seed):
    rng = np.random.default_rng(seed)
    features = np.c_[rng.integers(2, size=(10, 5)), np.ones(10)]
    counts = (
        rng.integers(300, size=(10, 4)) * (rng.random((10, 4)) < 0.3)
        + np.eye(4)[rng.integers(4, size=10)]
    )
    free = (rng.random((6, 4)) < 0.9).astype(float)

    def loss(flat):
        weights = flat.reshape(6, 4) * free
        return (
            -(counts * log_softmax(features @ weights, axis=1)).sum() + RIDGE * (weights**2).sum()
        )

    weights = np.zeros((6, 4))
    nats = fit(features, counts, free, weights)
    assert nats + RIDGE * (weights**2).sum() == pytest.approx(loss(weights))
    assert loss(weights) < minimize(loss, np.zeros(24), method="BFGS").fun + 1e-3


def test_the_score_is_bits_for_the_network_and_for_each_string():
    network = min(networks("counters", 9, shape=SHAPE), key=lambda n: n.topology.size)
    integers = [
        w
        for w, spec in zip(network.weights, network.topology.specs, strict=True)
        if spec.kind == "int"
    ]
    bits = 2 * 15 + 4 + sum(1 + 2 * abs(weight) for weight in integers)
    assert network_bits(network) == bits
    for string in TASK.strings:
        symbols = ["#ab".index(symbol) for symbol in f"#{string}#"]
        chances = log_softmax(simulate(network, np.eye(3)[symbols[:-1]]), axis=1)
        bits -= chances[np.arange(len(chances)), symbols[1:]].sum() / math.log(2)
    assert TASK.score(network) == pytest.approx(-bits)


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_the_compiled_length_is_that_of_the_fitted_network(grammar):
    for network in networks(grammar, 2, shape=SHAPE, max_nodes=8):
        population, scores = np.tile(network.weights, (17, 1)).astype(np.float32), np.empty(17)
        TASK.scorer(network.topology, 17)(population, new_stream(np.random.default_rng(0)), scores)
        assert scores == pytest.approx(
            [TASK.score(network.with_weights(population[-1]))] * 17, 1e-3
        )
        assert scores[0] > TASK.score(network) - 1


def test_the_bound_and_the_cache_rule_out_nothing_that_is_short_enough():
    found = networks("counters", 300, shape=SHAPE, max_nodes=4)
    found = [network for network in found if network.topology == found[0].topology]
    scorer = TASK.scorer(found[0].topology, 16)
    population = scorer.extended(np.array([network.weights for network in found], np.float32))
    exact = np.full(len(found), math.inf)
    measure(scorer.job, population, exact, True)
    bounded = np.full(len(found), np.median(exact))
    measure(TASK.scorer(found[0].topology, 16).job, population, bounded, False)
    assert np.array_equal(bounded, np.where(exact <= np.median(exact), exact, math.inf))


@pytest.mark.parametrize(
    ("grammar", "optimizer"),
    [("counters", "gaussian"), ("counters", "cma"), ("srn", "integer"), ("kohonen", "integer")],
)
def test_any_grammar_and_optimiser_can_take_part(grammar, optimizer):
    result = ngage.evolve(
        grammar, TASK, optimizer=optimizer, seed=0, population=2, generations=1, max_nodes=4
    )
    unfitted = result.network.with_weights(np.zeros_like(result.network.weights))
    assert result.fitness == TASK.score(result.network) > 0.8 * TASK.score(unfitted)
