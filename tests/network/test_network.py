import json
import pickle
from pathlib import Path

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngage import Network, NgageError
from tests.support import CASES, GRAMMARS, networks, simulate

PLAIN = {
    "format": "ngage-network",
    "version": 1,
    "inputs": [0],
    "outputs": [2],
    "neurons": [
        {"activation": "input"},
        {"activation": "logistic", "bias": -1.2, "initial": 0.5},
        {"activation": "logistic", "bias": 0.3, "initial": 0.5},
    ],
    "connections": [
        {"to": 1, "from": [{"neuron": 0, "delay": 0}], "weight": 2.1},
        {"to": 1, "from": [{"neuron": 0, "delay": 0}, {"neuron": 1, "delay": 1}], "weight": -0.4},
        {"to": 2, "from": [{"neuron": 1, "delay": 0}], "weight": 5.0},
    ],
}
TEXT = json.dumps(PLAIN, indent=1)


def from_text(text, encoding="utf-8"):
    Path("net.json").write_text(text, encoding, newline="")
    return Network.load("net.json")


def test_a_file_with_only_the_core_keys_loads_and_is_all_trainable():
    network = from_text(TEXT)
    assert network.to_dict() == PLAIN
    assert len(network.topology.trainable) == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(encoding):
    assert from_text(TEXT.replace("\n", "\r\n"), encoding).to_dict() == PLAIN


def test_whole_numbers_may_have_a_point_and_unknown_keys_any_name():
    extras = {"\ud800": {"note": ["\udfff", 1.0]}}
    network = from_text(json.dumps(json.loads(TEXT, parse_int=float) | extras))
    assert repr(network.to_dict()) == repr(PLAIN | extras)


@given(st.sampled_from(GRAMMARS), st.integers(0, 2**32))
def test_saving_and_loading_changes_nothing(tmp_path_factory, grammar, seed):
    [network] = networks(grammar, seed=seed, shape=(2, 3))
    path = tmp_path_factory.mktemp("saved") / "net.json"
    network.save(path)
    loaded = Network.load(path)
    assert loaded.topology == network.topology
    assert loaded.weights.tolist() == network.weights.tolist()
    assert loaded.extras == network.extras


@pytest.mark.parametrize("path", sorted((CASES / "networks").glob("*.json")), ids=lambda p: p.stem)
def test_stored_networks_open_whole(path):
    assert Network.load(path).to_dict() == json.loads(path.read_text())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"ngage-network"', '"onnx"', "not a network file"),
        ('"version": 1', '"version": 2', "newer than this ngage reads"),
        ("5.0\n  }\n ]\n}", "", "cut off"),
        ('"logistic"', '"logistc"', "did you mean 'logistic'"),
        ('"bias": 0.3', '"bias": NaN', '"bias" of neuron 2: expected a finite number'),
        ('"weight": 5.0', '"weight": "5.0"', r'"connections\[2\].weight" .*expected `float`'),
        ('"weight": 5.0', '"wieght": 5.0', r'"connections\[2\]" .*missing .*`weight`'),
        pytest.param(
            '"version": 1', f'"version": 1, "x": {"[" * 600}{"]" * 600}', "nested", id="nested"
        ),
        ('"to": 2', '"to": 0', "which is an input"),
        ('"to": 2', '"to": 3', '"to" of connection 2'),
        ('"delay": 1', '"delay": 0', "an order in which they can be computed"),
        ('"delay": 1', '"delay": 1001', r'"connections\[1\].from\[1\].delay" .*<= 1000'),
        ('"delay": 1', '"delay": true', "expected `int`, got `bool`"),
        ('"delay": 1', '"delay": 1.5', "expected `int`, got `float`"),
        ('"neuron": 1', '"neuron": 3', '"from" of connection 1 has neuron 3'),
        ('"outputs": [\n  2', '"outputs": [\n  3', '"outputs" lists neuron 3'),
        ('"inputs": [\n  0', '"inputs": [\n  1', '"inputs" must list'),
        ("5.0", '5.0, "weight_spec": {"kind": "int", "range": [0, 2]}', r"5 is not in int\(0, 2\)"),
    ],
)
def test_a_damaged_file_gives_one_clear_line(old, new, cause):
    assert old in TEXT
    with pytest.raises(NgageError, match=cause) as error:
        from_text(TEXT.replace(old, new))
    assert str(error.value).startswith("net.json: ")
    assert "\n" not in str(error.value)


def test_a_failed_save_loses_nothing():
    network = from_text(TEXT)
    with pytest.raises(NgageError, match="cannot be written"):
        network.with_weights([np.nan] * 5).save("net.json")
    with pytest.raises(NgageError, match="cannot write"):
        network.save("missing/net.json")
    assert [path.read_text() for path in Path().iterdir()] == [TEXT]


def test_step_keeps_state_and_run_does_not():
    [network] = networks("everything.ag", shape=(2, 1))
    rows = np.random.default_rng(0).normal(size=(50, 2))
    whole = network.run(rows)
    for _ in range(2):
        stepped = [network.step(row) for row in rows[:25]]
        assert network.run(rows).tolist() == whole.tolist()
        stepped += [network.step(row) for row in rows[25:]]
        assert np.array_equal(stepped, whole)
        network.reset()


def test_resets_start_new_sequences():
    network, rows = from_text(TEXT), np.ones((9, 1))
    parts = [network.run(part) for part in np.split(rows, [2, 7])]
    assert np.array_equal(network.run(rows, resets=[7, 0, 2]), np.concatenate(parts))
    with pytest.raises(NgageError, match="resets"):
        network.run(rows, resets=[10])


def test_run_takes_any_layout_and_no_rows():
    [network] = networks("srn", shape=(2, 1))
    rows = np.arange(24).reshape(4, 6)[::-1, ::3]
    assert np.allclose(network.run(rows), simulate(network, rows))
    assert np.array_equal(network.run(np.asfortranarray(rows, float)), network.run(rows.tolist()))
    assert network.run(np.empty((0, 2))).shape == (0, 1)


@pytest.mark.parametrize("rows", [[1, 0], [[1, 0]], [["a"]], [[1], [1, 2]]])
def test_inputs_of_the_wrong_shape_are_refused(rows):
    with pytest.raises(NgageError, match="inputs"):
        from_text(TEXT).run(rows)


def test_inputs_may_stand_anywhere_in_any_order():
    neurons = [{"activation": "linear", "bias": 0, "initial": 0}, *[{"activation": "input"}] * 2]
    links = [{"to": 0, "from": [{"neuron": i, "delay": 0}], "weight": 10**i} for i in (1, 2)]
    changes = {"inputs": [2, 1], "outputs": [0, 2], "neurons": neurons, "connections": links}
    assert from_text(json.dumps(PLAIN | changes)).run([[3, 4]]).tolist() == [[340, 3]]


def test_the_networkx_view():
    graph = from_text(TEXT).to_networkx()
    assert networkx.get_node_attributes(graph, "role") == {0: "input", 1: "hidden", 2: "output"}
    assert graph.number_of_edges() == 4
    assert graph[1][1][0] == {"weight": -0.4, "delay": 1, "connection": 1}


def test_a_network_that_has_run_can_go_to_another_process():
    network = from_text(TEXT)
    network.step([1])
    assert pickle.loads(pickle.dumps(network)) == network
