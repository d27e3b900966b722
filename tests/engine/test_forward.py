import numpy as np
import pytest

from ngage import Grammar, Network
from ngage.engine import batch, simulation
from ngage.engine.formulas import compute_weights
from ngage.engine.memory import aligned_zeros
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec
from tests.support import ACTIVATIONS, GRAMMARS, HEAD, networks, of_size, simulate, unit


def run_in_lanes(topology, population, inputs):
    """(vectors, weights) and (vectors, steps, inputs) -> (vectors, steps, outputs), in float32."""
    prepared, (count, steps, width) = batch.prepare(topology), inputs.shape
    lanes = prepared.program.lanes
    given = aligned_zeros(steps * width * lanes)
    given.reshape(steps, width, lanes)[..., :count] = inputs.transpose(1, 2, 0)
    outputs = aligned_zeros(steps * len(topology.outputs) * lanes)
    prepared.weights.reshape(-1, lanes)[:, :count] = population.T[prepared.program.weights]
    compute_weights(prepared.formulas, prepared.weights, lanes)
    batch.run_sequences(prepared, given, outputs, steps, True)
    return outputs.reshape(steps, -1, lanes)[..., :count].transpose(2, 0, 1), lanes


def one_neuron(activation):
    neurons = (Neuron(), Neuron(activation, 0))
    connections = (Connection(1, (Source(0, 0),), 1),)
    return Network(Topology((0,), (1,), neurons, connections, (WeightSpec(),) * 2), [0, 1])


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_float64_agrees_with_the_obvious_simulator(grammar):
    rng = np.random.default_rng(0)
    for network in networks(grammar, 15, shape=(2, 3)):
        rows = rng.uniform(-1, 1, (40, 2))
        np.testing.assert_allclose(network.run(rows), simulate(network, rows), 1e-9, 1e-12)


@pytest.mark.parametrize("most_weights_wide", [0, 10**6])
@pytest.mark.parametrize("grammar", GRAMMARS)
def test_each_float32_lane_agrees_with_the_obvious_simulator(
    grammar, most_weights_wide, monkeypatch
):
    monkeypatch.setattr(batch, "_MOST_WEIGHTS_WIDE", most_weights_wide)
    rng = np.random.default_rng(1)
    for network in networks(grammar, 4, shape=(2, 3), max_nodes=12):
        population = rng.uniform(-0.5, 0.5, (5, len(network.weights))).astype(np.float32)
        inputs = rng.uniform(-1, 1, (5, 20, 2)).astype(np.float32)
        outputs, lanes = run_in_lanes(network.topology, population, inputs)
        assert lanes == (batch.WIDE if most_weights_wide else batch.NARROW)
        for weights, rows, found in zip(population, inputs, outputs, strict=True):
            expected = simulate(network.with_weights(weights), rows)
            np.testing.assert_allclose(found, expected, 1e-3, 1e-4)


@pytest.mark.parametrize("activation", Activation)
def test_activations_in_both_precisions(activation):
    x = np.concatenate([np.linspace(-60, 60, 4801), [1e-20, -1e-7, 1e30, -1e30]]).astype(np.float32)
    x = x[:-2] if activation is Activation.SINE else x  # where floats are more than a period apart
    network, expected = one_neuron(activation), [ACTIVATIONS[activation](float(v)) for v in x]
    np.testing.assert_allclose(network.run(x[:, None])[:, 0], expected, 2e-15, 1e-300)
    singles, _ = run_in_lanes(network.topology, network.weights[None], x[None, :, None])
    np.testing.assert_allclose(
        singles.ravel(), expected, 1e-5 if activation is Activation.GAUSSIAN else 5e-6, 1e-30
    )


@pytest.mark.parametrize("activation", Activation)
def test_nan_stays_nan(activation):
    network = one_neuron(activation)
    singles, _ = run_in_lanes(network.topology, network.weights[None], np.full((1, 1, 1), np.nan))
    assert np.isnan([network.run([[np.nan]]).item(), singles.item()]).all()


def test_denormals_are_flushed_in_a_search_and_nowhere_else():
    network = one_neuron(Activation.LINEAR)
    run_in_lanes(network.topology, network.weights[None], np.full((1, 1, 1), 1e-40))
    assert network.run([[1e-320]]).item() > 0


@pytest.mark.parametrize("units", [3, 13, 45])
@pytest.mark.parametrize("grammar", ["lstm", "gru", "scn"])
def test_tiles_of_every_size_and_kind(grammar, units):
    network, rng = of_size(grammar, units), np.random.default_rng(3)
    network = network.with_weights(network.weights / units**0.5)
    rows = rng.uniform(-1, 1, (4, 2)).astype(np.float32)
    expected = simulate(network, rows)
    np.testing.assert_allclose(network.run(rows), expected, 1e-9, 1e-12)
    singles, _ = run_in_lanes(network.topology, network.weights[None], rows[None])
    np.testing.assert_allclose(singles[0], expected, 1e-4, 1e-5)


def test_a_chain_is_not_computed_abreast():
    neurons = (Neuron(), *[Neuron(Activation.TANH, 0)] * 9)
    chain = tuple(Connection(n, (Source(n - 1, 0),), 1) for n in range(1, 10))
    network = Network(Topology((0,), (9,), neurons, chain, (WeightSpec(),) * 2), [0.1, 0.9])
    np.testing.assert_allclose(network.run([[0.3], [-2]]), simulate(network, [[0.3], [-2]]))


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_rows_in_lanes_have_the_very_bits_of_a_step(grammar, monkeypatch):
    monkeypatch.setattr(simulation, "_ROWS_WORTH_LANES", 2)
    monkeypatch.setattr(simulation, "_WEIGHT_STEPS_PER_CALL", 1)
    rows = np.asfortranarray(np.random.default_rng(4).normal(0, 3, (37, 2)))
    rows[5], rows[6, 0] = np.nan, np.inf

    def stepped(network, resets):
        for index, row in enumerate(rows):
            if index == 0 or index in resets:
                network.reset()
            yield network.step(row)

    for network in [*networks(grammar, 4, shape=(2, 3)), of_size("lstm", 13)]:
        for resets in (range(37), range(1, 37), [*range(20), *range(19, 36)], ()):
            expected = list(stepped(network, resets))
            np.testing.assert_array_equal(network.run(rows, resets=list(resets)), expected)
        assert "_in_lanes" in vars(network._simulation)


def test_the_longest_delay():
    rule = unit(more="connections += full_connect(previous(previous(n, 400), 600), n)")
    [network] = networks(Grammar(HEAD + rule))
    rows = np.random.default_rng(2).normal(size=(4500, 1))
    np.testing.assert_allclose(network.run(rows), simulate(network, rows))


def logistic(x):
    return 1 / (1 + np.exp(-x))


def weight_table(network):
    """Weights by target, then by sources as (neuron, delay) pairs; a bias has no source."""
    topology = network.topology
    table = {(c.target, *c.sources): network.weights[c.weight] for c in topology.connections}
    return table | {(i,): network.weights[n.bias] for i, n in enumerate(topology.neurons) if i}


def test_the_srn_is_equations_1_and_2():
    [network] = networks("srn", units=2)
    assert len(network.weights) == 11
    table, hidden = weight_table(network), (1, 2)
    v = np.array(
        [[table[j, (0, 0)], *(table[j, (m, 1)] for m in hidden), table[j,]] for j in hidden]
    )
    w = np.array([*(table[3, (j, 0)] for j in hidden), table[3,]])
    h, inputs, outputs = [0.5, 0.5], [0, 0, 1, 1, 0, 1, 0, 0, 0, 1], []
    for i in inputs:
        h = logistic(v @ [i, *h, 1])
        outputs.append(logistic(w @ [*h, 1]))
    np.testing.assert_allclose(network.run(np.c_[inputs])[:, 0], outputs, 1e-13)


def test_the_scn_is_equations_3_and_4():
    [network] = networks("scn", units=2)
    assert len(network.weights) == 18
    table = weight_table(network)
    # By target, then state unit or bias, then input or bias.
    weights = np.array(
        [
            [
                *([table[k, (0, 0), (j, 1)], table[k, (j, 1)]] for j in (1, 2)),
                [table[k, (0, 0)], table[k,]],
            ]
            for k in (1, 2, 3)
        ]
    )
    z, inputs, outputs = [0.5, 0.5], [0, 0, 1, 1, 0, 1, 0, 0, 0, 1], []
    for i in inputs:
        *z, o = logistic(np.einsum("kji,j,i->k", weights, [*z, 1], [i, 1]))
        outputs.append(o)
    np.testing.assert_allclose(network.run(np.c_[inputs])[:, 0], outputs, 1e-13)
