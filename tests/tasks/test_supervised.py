import numpy as np
import pytest

import ngage
from ngage.engine.randomness import new_stream
from ngage.optimizers.backprop import Backprop
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised
from tests.support import driver_of, finite_differences, networks, never, started


def task_of(count, classes=False, sequence=False, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(count + 20, 2))
    targets = (
        np.eye(3)[rng.integers(3, size=count + 20)] if classes else rng.normal(size=(count + 20, 3))
    )
    return Supervised(
        "t",
        Rows(inputs, targets),
        training=count,
        validation=count + 10,
        classes=classes,
        sequence=sequence,
    )


def mean_loss(task, network):
    part = slice(task.training)
    outputs, targets = task.predict(network, part), task.rows.targets[part]
    if task.classes:
        odds = np.exp(outputs)
        return -np.log((odds * targets).sum(axis=1) / odds.sum(axis=1)).mean()
    return ((outputs - targets) ** 2).mean()


@pytest.mark.parametrize(("rows", "vectors"), [(5, 1), (5, 70), (301, 1), (301, 70)])
@pytest.mark.parametrize("sequence", [False, True])
@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("units", [2, 13])
def test_the_compiled_score_is_the_mean_loss(units, classes, sequence, rows, vectors):
    task = task_of(rows, classes, sequence)
    [network] = networks("srn", shape=(2, 3, task.activation), units=units)
    rng = np.random.default_rng(0)
    population = rng.uniform(-1, 1, (vectors, len(network.weights))).astype(np.float32)
    scores, steps, _ = task.evaluator(network.topology, vectors)(population, new_stream(rng))
    assert steps == rows * vectors
    expected = [-mean_loss(task, network.with_weights(weights)) for weights in population]
    np.testing.assert_allclose(scores, expected, 1e-4)


def test_the_gradient_of_cross_entropy_with_decay():
    task = task_of(1, classes=True)
    [network] = networks("modular", shape=(2, 3, task.activation))
    links = [connection.weight for connection in network.topology.connections]
    driver = driver_of(Backprop, task, population=1, sgd=True, learning_rate=1, interval=10**6)
    driver.run(state := started(driver, network), network, 1, never)
    expected = finite_differences(
        network,
        lambda n: mean_loss(task, n) + task.examples.decay * (n.weights[links] ** 2).sum() / 2,
    )
    np.testing.assert_allclose(
        network.weights - state.arrays["population"][0], expected, 1e-3, 1e-5
    )


@pytest.mark.parametrize("sequence", [False, True])
def test_held_out_rows_never_guide_a_search(sequence):
    plain, spoiled = task_of(40, sequence=sequence), task_of(40, sequence=sequence)
    for part in spoiled.rows:
        part[spoiled.validation :] += 3
    first, second = (
        ngage.evolve("srn", t, seed=0, population=3, generations=4) for t in (plain, spoiled)
    )
    assert (first.network, first.fitness) == (second.network, second.fitness)
    assert first.assessment.held_out != second.assessment.held_out


def test_a_refitted_network_does_not_shut_out_the_search_and_is_never_lost():
    task = task_of(40)
    first = ngage.evolve("backprop", task, seed=0, population=2, generations=2)
    again = ngage.train(first.network, task, seed=1, generations=60)
    assert again.history[0].fitness != first.fitness <= again.fitness == task.score(again.network)
