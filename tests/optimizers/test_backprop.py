import numpy as np
import pytest

import ngage
from cfl.tasks.stream import ZerosOnes
from ngage import Grammar, NgageError
from ngage.optimizers.backprop import Backprop, reached_by_gradient
from ngage.tasks.examples import Examples
from tests.support import (
    GRAMMARS,
    HEAD,
    driver_of,
    finite_differences,
    networks,
    never,
    of_size,
    started,
    unit,
)

STEPS = 7


class OneEpisode(ZerosOnes):
    inputs = outputs = 2

    def __init__(self):
        super().__init__(rounds=1)
        rows = np.random.default_rng(0).uniform(-1, 1, (2, STEPS, 2)).astype(np.float32)
        self.examples = Examples(*rows, np.array([0]), STEPS, episodes=1)


def trained(network, generations=1, *, rate, adam=False, population=64, **settings):
    """Each vector after so many episodes; all start from the network's weights."""
    settings |= {"learning_rate": rate, "sgd": not adam, "population": population}
    driver = driver_of(Backprop, OneEpisode(), **settings)
    state = started(driver, network)
    state.arrays["population"][:] = network.weights
    driver.run(state, network, generations, never)
    return state.arrays["population"]


def mean_loss(network):
    inputs, targets = OneEpisode().examples[:2]
    return ((network.run(inputs) - targets) ** 2).sum() / 2 / STEPS


@pytest.mark.parametrize("population", [1, 19, 70])
@pytest.mark.parametrize("grammar", GRAMMARS)
def test_gradients_agree_with_finite_differences(grammar, population):
    moved = 0
    for network in networks(grammar, 6, shape=(2, 2), max_nodes=10):
        after = trained(network, population=population, rate=1, interval=STEPS, truncation=STEPS)
        expected = finite_differences(network, mean_loss)
        own = [spec.kind != "formula" for spec in network.topology.specs]
        steps = (network.weights - after)[:, own]
        np.testing.assert_allclose(steps, [expected[own]] * population, 2e-3, 2e-6)
        assert set(np.flatnonzero(expected)) <= reached_by_gradient(network.topology)
        moved += np.count_nonzero(expected)
    assert bool(moved) == (grammar != "cellular")  # all of whose units are steps


@pytest.mark.parametrize("population", [1, 19])
@pytest.mark.parametrize("grammar", ["lstm", "scn"])
def test_gradients_through_tiles_of_every_size_and_kind(grammar, population):
    network = of_size(grammar, 15)
    network = network.with_weights(network.weights / 2)
    after = trained(network, population=population, rate=1, interval=STEPS, truncation=STEPS)
    expected = finite_differences(network, mean_loss)
    np.testing.assert_allclose(network.weights - after, [expected] * population, 2e-3, 2e-6)


@pytest.mark.parametrize("truncation", [1, 3, 20])
def test_an_update_every_step_goes_back_as_far_as_the_truncation(truncation):
    """For a linear self-loop, h = a h' + ..., the gradient k steps back is scaled by a**k."""
    text = """Net -> {
        inputs = input_neurons(2); outputs = neurons(2, linear)
        connections += one_to_one(previous(outputs), outputs, weight = 0.5)
    }"""
    [network] = networks(Grammar(text), shape=(2, 2))
    bias, state = network.weights[:2].copy(), np.zeros(2)
    for step, target in enumerate(OneEpisode().examples.targets):
        state = bias + 0.5 * state
        bias -= 0.1 * (state - target) * sum(0.5**k for k in range(min(truncation, step + 1)))
    after = trained(network, rate=0.1, truncation=truncation)
    np.testing.assert_allclose(after[0], [*bias, 0.5, 0.5], 1e-5)


def test_adam_is_that_of_kingma_and_ba():
    [network] = networks("scn", shape=(2, 2), units=2)
    weights, mean, square = network.weights.copy(), 0, 0
    for t in range(1, 6):
        gradient = finite_differences(network.with_weights(weights), mean_loss)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= 0.05 * mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.999**t))
    after = trained(network, 5, adam=True, rate=0.05, interval=STEPS)
    np.testing.assert_allclose(after[-1], weights, atol=1e-3)


@pytest.mark.parametrize("sgd", [False, True])
def test_train_and_evolve_solve_the_task(sgd):
    options = {"task": "0n1n-onehot", "optimizer": "bptt", "sgd": sgd, "seed": 0}
    [network] = networks("scn", shape=(2, 2), units=2)
    assert ngage.train(network, fresh=True, **options).solved
    assert ngage.evolve("srn", **options).solved


def test_weights_with_no_gradient_are_mentioned():
    [network] = networks(Grammar(HEAD + unit().replace("tanh", "step")))
    [note] = ngage.train(network, "0n1n", optimizer="bptt", generations=1).notes
    assert note.startswith("2 of 4 trainable weights get no gradient")
    [network] = networks(Grammar(HEAD.replace("task.activation", "floor") + unit()))
    with pytest.raises(NgageError, match=r"none of the weights.*step or floor"):
        ngage.train(network, "0n1n", optimizer="bptt")


def test_divergence_does_no_harm():
    [network] = networks(Grammar(HEAD.replace("task.activation", "linear") + unit()))
    result = ngage.train(
        network, "0n1n", optimizer="bptt", sgd=True, learning_rate=1e9, generations=5
    )
    assert np.isfinite(result.network.weights).all()
