"""Weights as values, copies of a subtree, contexts, and what costs nothing in a network."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ngage
from ngage import Grammar, Network, NgageError
from ngage.grammar import Sampler
from ngage.grammar.derivation.extraction import as_first_released
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec, file_format
from ngage.network.simplification import simplified
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised
from tests.support import CASES, HEAD, Shape, load, networks, simulate, unit


def weights_of(network):
    return [each["weight"] for each in network.to_dict()["connections"]]


def test_a_weight_and_its_negation_are_one():
    [network] = networks(Grammar.load(CASES / "opposite-weights.ag"), shape=(1, 2))
    assert len(network.topology.trainable) == 3
    for each in network, network.with_weights(network.weights + 1):
        first, second = weights_of(each)
        assert first == -second != 0


@pytest.mark.parametrize(("reuse", "weights"), [("copies", 3 * 8), ("shared", 8)])
def test_copies_have_one_subtree_and_share_their_weights_or_not(reuse, weights):
    text = f"""inherit x = none
    Net -> c:{reuse}(C, 3) {{ inputs = input_neurons(9); outputs = c.outputs; c.x = inputs }}
    C -> f:choice(tanh, relu, sine) {{
        let h = neurons(2, f, bias = 0)
        outputs = neurons(1, linear, bias = 0)
        connections += full_connect(x[3 * index : 3 * index + 3], h) | full_connect(h, outputs)
    }}"""
    for network in networks(Grammar(text), 5, shape=(9, 3)):
        assert len(network.extras["derivation"]["nodes"]) == 2
        assert len({neuron.activation for neuron in network.topology.neurons[9:15]}) == 1
        assert len(network.topology.trainable) == weights
        outputs = network.run([[0.9, -0.2, 0.4] * 3, [-0.9, 0.2, -0.4] * 3])
        assert (outputs == outputs[:, :1]).all() == (reuse == "shared")


def test_a_factor_of_zero_in_one_copy_leaves_the_other_weights_shared():
    rule = "C -> { outputs = neurons(1, tanh, bias = index * real(1, 2) + real(5, 6)) }"
    root = "N -> c:shared(C, 3) { inputs = input_neurons(1); outputs = c.outputs }\n"
    [network] = networks(Grammar(root + rule), shape=(1, 3))
    first, second, third = (each["bias"] for each in network.to_dict()["neurons"][1:])
    assert third - second == pytest.approx(second - first)
    assert len(network.topology.trainable) == 2


@pytest.mark.parametrize(("given", "count"), [("real(-1, 1)", 6), ("shared(real(-1, 1))", 1)])
def test_a_weight_is_passed_to_children(given, count):
    rules = f"""inherit w = 0
    B -> c:C * 3 {{ c.w = {given}; inputs = c.inputs; outputs = c.outputs }}
    C -> {{ inputs = neurons(2, tanh, bias = 1 - w); outputs = inputs }}"""
    [network] = networks(Grammar(HEAD + rules))
    assert len(network.topology.trainable) == 6 + 6 + 1 + count


def test_a_loop_has_a_shared_weight_for_each_turn():
    text = """N -> k:int(1, 4) {
        inputs = input_neurons(12); outputs = neurons(4, linear, bias = 0)
        connections += one_to_one(inputs[i : i + 8 : 2], outputs, shared(real(-1, 1))) for i in range(k)
    }"""  # noqa: E501
    for network in networks(Grammar(text), 8, shape=(12, 4)):
        kernel, row = network.weights[list(network.topology.trainable)], np.arange(12.0) ** 2
        assert network.run([row])[0] == pytest.approx(np.correlate(row, kernel)[:8:2])


def test_a_mirrored_controller_is_odd_and_has_no_relays():
    for network in networks("mirrored", 10, shape=(4, 1, Activation.TANH)):
        rows, hidden = np.random.default_rng(0).normal(size=(5, 4)), len(network.weights) > 20
        assert network.run(-rows) == pytest.approx(-network.run(rows))
        assert hidden or len(network.topology.neurons) <= 4 + 2 * 2 + 1


@pytest.mark.parametrize("width", [1, 2, 7, 300])
def test_recursion_stops_on_a_count(width):
    [network] = networks("../recursion-on-a-count.ag", shape=(width, 1), max_nodes=None)
    assert len(network.extras["derivation"]["nodes"]) == 1 + width
    assert len(network.topology.neurons) == width + 3 * (width - 1) + (width == 1)


def test_a_search_keeps_to_a_least_and_a_greatest_size():
    rules = """inherit depth = 1
    More: B -> a:B [3 if depth < 6 else 0] {
        a.depth = depth + 1; inputs = neurons(1, tanh); outputs = a.outputs | inputs
    }
    """ + unit(items="[1 if depth >= 3 else 0]")
    options = {"generations": 12, "no_stop": True, "crossover": 0.5, "seed": 1, "population": 6}
    with ngage.start(Grammar(HEAD + rules), "xor", **options) as run:
        seen = {len(one.phenotype.tree) - 1 for _ in run for one in run._search.population}
        assert (min(seen), max(seen), run.finish().invalid) == (3, 6, {})


@pytest.mark.parametrize("optimizer", ["bptt", "gaussian", "cma"])
def test_genes_that_only_set_weights_are_tuned_within_their_bounds(optimizer):
    inputs = np.random.default_rng(0).normal(size=(300, 4))
    task = Supervised(
        "t", Rows(inputs, inputs @ [[3], [2.5], [2], [1.5]]), training=200, validation=250
    )
    options = {"seed": 1, "population": 2, "generations": 3, "optimizer": optimizer}
    network = ngage.evolve(load("weights-from-genes.ag"), task, **options).network
    genes = network.extras["derivation"]["nodes"][0]["genes"]
    # The best with q = 3 out of reach.
    assert genes == pytest.approx({"p": -0.07, "q": 2}, abs=0.08)
    assert weights_of(network) == pytest.approx([genes["p"] * i + genes["q"] for i in range(4)])
    assert (len(network.topology.neurons), len(network.topology.trainable)) == (5, 3)


def test_a_gene_that_also_shapes_the_network_is_not_tuned():
    rule = unit(
        "ceil(r)",
        "connections += full_connect(previous(n), n, weight = r * s)",
        "r:real(1, 3) s:real(0, 1)",
    )
    assert Grammar(HEAD + rule).rules[1].tuned == {"s"}


@pytest.mark.parametrize(
    "grammar", ["jordan", "esn", "tdnn", "../recursion-on-a-count.ag", "hebbian"]
)
def test_tuning_and_simplifying_keep_what_a_tree_means(grammar):
    family, rng = load(grammar).family(Shape(2, 1)), np.random.default_rng(0)
    phenotype, rows = Sampler(family).draw(rng), rng.normal(size=(9, 2))
    whole = as_first_released(family, phenotype.tree)
    old = whole.network(rng)
    weights = np.array([spec.low for spec in phenotype.topology.specs])
    for nodes, roles in phenotype.weight_ids.items():
        for role in roles.keys() & whole.weight_ids.get(nodes, {}).keys():
            weights[roles[role]] = old.weights[whole.weight_ids[nodes][role]]
    weights[list(phenotype.tuned_genes)] = list(phenotype.tuned_genes.values())
    assert phenotype.network(weights).run(rows) == pytest.approx(simulate(old, rows))


@given(st.integers(0, 10**6))
def test_simplifying_never_changes_what_a_network_computes(seed):
    rng, specs = np.random.default_rng(seed), []

    def weight(*fixed):
        value = rng.choice(fixed)
        specs.append(WeightSpec() if np.isnan(value) else WeightSpec.fixed(value))
        return len(specs) - 1

    def source(target):
        delay = int(rng.choice([0, 0, 1, 2]))
        return Source(int(rng.integers(8 if delay else target)), delay)

    for _ in range(20):
        specs.clear()
        kinds = [Activation.LINEAR] * 3 + [Activation.TANH]
        neurons = [Neuron()] * 2 + [
            Neuron(kinds[rng.integers(4)], weight(0, 0, 0, np.nan), rng.choice([0, 0, 0.5]))
            for _ in range(6)
        ]
        connections = [
            Connection(
                n,
                tuple(source(n) for _ in range(rng.choice([1, 1, 2]))),
                weight(0, 1, 1, -0.5, np.nan),
            )
            for n in range(2, 8)
            for _ in range(rng.choice([0, 1, 1, 1, 2]))
        ]
        topology = Topology((0, 1), (6, 7), tuple(neurons), tuple(connections), tuple(specs))
        network = Network(topology, [rng.uniform(spec.low, spec.high) for spec in specs])
        simpler, rows = simplified(network), rng.uniform(-1, 1, (6, 2))
        assert simpler.run(rows) == pytest.approx(simulate(network, rows))
        assert Network(*file_format.decode(json.loads(simpler.to_json()))) == simpler
        assert simpler.topology.size <= topology.size


def test_relays_dead_neurons_and_fixed_zeros_cost_nothing():
    text = """N -> {
        inputs = input_neurons(3); outputs = neurons(1, tanh)
        let relays = neurons(3, linear, bias = 0); let flipped = neurons(1, linear, bias = 0)
        let dead = neurons(5, tanh); let muted = neurons(2, tanh)
        connections += one_to_one(inputs, relays, 1) | one_to_one(relays[1], flipped, -1)
        connections += full_connect(relays, dead | muted) | full_connect(muted, outputs, 0)
        connections += full_connect(relays[0] | previous(flipped), outputs)
    }"""
    [network] = networks(Grammar(text), shape=(3, 1))
    assert str(network.topology) == "4 neurons, 2 connections, 3 trainable weights"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file["connections"][1].update(weight=7), "is not what its formula gives"),
        (lambda file: file.pop("formulas"), "formulas"),
        (lambda file: file["formulas"].pop(), "does not exist"),
        (lambda file: file["formulas"][-1].update(of=[0, 9]), "must list 2 earlier"),
        (lambda file: file["formulas"][-1].update(operation="minus"), "is 'minus'"),
    ],
)
def test_damaged_formulas_are_refused(change, cause):
    content = networks(Grammar.load(CASES / "opposite-weights.ag"), shape=(1, 2))[0].to_dict()
    change(content)
    with pytest.raises(NgageError, match=cause):
        file_format.decode(content)


def test_a_sample_has_finite_weights_or_says_why_not():
    def sample(bias):
        text = f"N -> {{ inputs = input_neurons(1); outputs = neurons(1, tanh, bias = {bias}) }}"
        return list(ngage.sample(Grammar(text), seed=0, count=9))

    assert all(np.isfinite(network.weights).all() for network in sample("log(real(-1, 1))"))
    with pytest.raises(NgageError, match="always had no value"):
        sample("log(real(-2, -1))")


@pytest.mark.parametrize("grammar", ["jordan", "hyperneat"])
def test_computed_weights_learn_a_language(grammar):
    result = ngage.evolve(grammar, "anbn", strings=20, seed=0, generations=1, population=2)
    assert (result.optimizer, np.isfinite(result.fitness)) == ("integer", True)
