from itertools import product

import numpy as np
import pytest

import ngage
from cfl.tasks.stream import ZerosOnes, ZerosOnesOneHot, every_triple
from ngage.engine.randomness import new_stream
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec
from tests.support import networks, simulate


def equation_6(network, lengths):
    """Each string's share of its predictable symbols, written out from the paper."""
    symbols = [symbol for n in lengths for symbol in [0] * n + [1] * n] + [0]
    rows = [[1 - s, s][-len(network.topology.inputs) :] for s in symbols]
    outputs, shares, start = simulate(network, rows[:-1]), [], 0
    for n in lengths:
        steps = range(start, start + 2 * n)
        payoff = [symbols[t] == 1 and all(abs(outputs[t] - rows[t + 1]) < 0.5) for t in steps]
        shares.append(sum(payoff) / n)
        start += 2 * n
    return shares


def counter(cap=None):
    """Counts up on 0 and down on 1; with a cap, wrong for strings longer than that."""
    count = Neuron(Activation.CLAMP if cap else Activation.LINEAR, 0)
    step = 1 / (cap or 1)
    sources = [(1, 0, 0), (1, 1, 1), (2, 1, 0)]
    links = tuple(Connection(to, (Source(*s),), 2 + i) for i, (to, *s) in enumerate(sources))
    topology = Topology(
        (0,), (2,), (Neuron(), count, Neuron(Activation.STEP, 1)), links, (WeightSpec(),) * 5
    )
    return ngage.Network(topology, [step, -step / 2, -2 * step, 1, 1])


def estimates(task, topology, population, times=1):
    """The compiled scores, and the order of lengths that each individual was last dealt."""
    evaluator, stream = task.evaluator(topology, 64), new_stream(np.random.default_rng(0))
    scores = np.empty(len(population))
    for _ in range(times):
        evaluator.kernel(
            evaluator.batch, evaluator.data, population.astype(np.float32), stream, scores
        )
    lanes, width = evaluator.batch.program.lanes, task.inputs
    inputs = evaluator.data[(evaluator.steps + 1) * lanes :][: evaluator.steps * width * lanes]
    streams = inputs.reshape(evaluator.steps, width, lanes)[:, -1, : len(population)].T
    texts = ["".join(str(int(symbol)) for symbol in symbols) for symbols in streams]
    orders = [[len(run) for run in text.split("0") if run] for text in texts]
    assert texts == ["".join("0" * n + "1" * n for n in order) for order in orders]
    return scores, orders


@pytest.mark.parametrize("task", [ZerosOnes(), ZerosOnesOneHot(), ZerosOnes(rounds=1)])
@pytest.mark.parametrize(("grammar", "units"), [("srn", 2), ("scn", 2), ("srn", 13)])
def test_the_compiled_score_is_equation_6(task, grammar, units):
    [network] = networks(grammar, units=units, shape=(task.inputs, task.outputs))
    population = np.random.default_rng(0).normal(0, 2 / units**0.5, (16, len(network.weights)))
    scores, orders = estimates(task, network.topology, population, times=2)
    for weights, score, order in zip(population, scores, orders, strict=True):
        assert sorted(order) == sorted(list(range(1, 11)) * task.rounds)
        assert score == pytest.approx(np.mean(equation_6(network.with_weights(weights), order)))
    assert len(set(scores)) > 1


def test_each_individual_and_generation_has_its_own_fair_order():
    network = counter()
    population = np.tile(network.weights, (64, 1))
    orders = [
        o for t in range(1, 21) for o in estimates(ZerosOnes(), network.topology, population, t)[1]
    ]
    assert len(set(map(tuple, orders))) == len(orders)
    assert np.abs(np.mean(orders, axis=0) - 5.5).max() < 0.35


def test_a_population_larger_than_a_vector_is_scored_in_order():
    good, bad = counter(), counter().with_weights(np.zeros(5))
    chosen = np.random.default_rng(0).random(150) < 0.5
    population = np.where(chosen[:, None], good.weights, bad.weights).astype(np.float32)
    evaluator, scores = ZerosOnes().evaluator(good.topology, 150), np.empty(150)
    evaluator.kernel(
        evaluator.batch, evaluator.data, population, new_stream(np.random.default_rng(0)), scores
    )
    assert np.array_equal(scores == 1, chosen)


def test_the_fitness_holds_every_triple():
    order = every_triple()
    assert len(order) == 1002
    assert len(set(zip(order, order[1:], order[2:], strict=False))) == 1000


def test_the_score_is_equation_6_over_its_strings(solved):
    noise = np.random.default_rng(0).normal(0, 0.3, 11)
    for network in (solved.network, solved.network.with_weights(solved.network.weights + noise)):
        streams = [every_triple(), *product(range(1, 11), repeat=2)]
        shares = [share for lengths in streams for share in equation_6(network, lengths)]
        assert ZerosOnes().score(network) == pytest.approx(np.mean(shares), abs=1e-12)
        assert (min(shares) == 1) == (network is solved.network)


def test_generalisation():
    exact, capped = (
        ngage.assess(counter(), "0n1n", up_to=300),
        ngage.assess(counter(cap=64), "0n1n"),
    )
    assert (exact.correct_up_to, exact.first_failure) == (300, None)
    assert (capped.correct_up_to, capped.first_failure) == (64, "0" * 65 + "1" * 65)


def test_the_baseline_repeats_the_last_symbol():
    found = ngage.assess(counter(), "0n1n", up_to=1)
    expected = np.mean([1 - 1 / n for n in range(1, 11)])
    assert found.baselines == {"no change": pytest.approx(expected, abs=0.002)}
    assert "predicts 1.0000" in found.summary
    assert "no better" not in found.summary
    assert (
        "no better" in ngage.assess(counter().with_weights(0 * counter().weights), "0n1n").summary
    )
