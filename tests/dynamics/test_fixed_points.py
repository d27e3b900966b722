import numpy as np
import pytest
from scipy.special import expit

import ngage
from ngage import Network, NgageError
from ngage.analysis.dynamics.systems import behaviour_code
from ngage.engine.transition import Transition
from tests.dynamics.brute_force import affine_part, brute_force, multistable
from tests.dynamics.handmade import exact_counter, recurrent, wired
from tests.support import CASES, GRAMMARS, networks


def system(network, value=0.0):
    return ngage.analyze(network, [[value]])[0]


def states(network, value=0.0):
    return np.array([point.state for point in ngage.fixed_points(network, [value])])


def assert_same_points(found, expected):
    assert found.shape == expected.shape
    assert np.abs(found[:, None] - expected).max(axis=2).min(axis=0).max() < 1e-6


@pytest.mark.parametrize("path", sorted((CASES / "networks").iterdir()), ids=lambda p: p.stem)
def test_the_case_networks(path):
    network = Network.load(path)
    for expected in network.extras["expected"]:
        found = ngage.fixed_points(network, expected["input"])
        wanted = sorted(expected["fixed_points"], key=lambda point: point["state"])
        for point, want in zip(found, wanted, strict=True):
            assert point.code == want["code"]
            for key in ("state", "eigenvalues"):
                np.testing.assert_allclose(point.to_dict()[key], want[key], atol=1e-6)
            stretched = point.eigenvectors * point.eigenvalues
            np.testing.assert_allclose(point.jacobian @ point.eigenvectors, stretched, atol=1e-12)


def test_a_bistable_neuron_has_a_repeller_between_two_attractors():
    low, middle, high = ngage.fixed_points(recurrent([[8]], [-4]), [0])
    assert [point.code for point in (low, middle, high)] == ["A1", "R1", "A1"]
    assert (middle.state[0], middle.eigenvalues[0]) == pytest.approx((0.5, 2))
    assert low.state[0] == pytest.approx(expit(8 * low.state[0] - 4), abs=1e-14)
    assert high.state[0] == pytest.approx(1 - low.state[0])


@pytest.mark.parametrize(("size", "gain"), [(2, 8), (4, 8), (3, 60), (1, 2000), (1, 4.001)])
def test_independent_bistable_neurons_multiply(size, gain):
    assert len(states(recurrent(np.eye(size) * gain, [-gain / 2] * size))) == 3**size


@pytest.mark.parametrize("seed", range(12))
def test_large_weights_against_brute_force(seed):
    matrix, biases = multistable(np.random.default_rng(seed), size=1 + seed % 4, scale=10)
    assert_same_points(states(recurrent(matrix, biases)), brute_force(matrix, biases, 2000))


def test_second_order_networks_against_brute_force():
    for network in networks("scn", count=6, units=3):
        network = network.with_weights(15 * network.weights)
        assert_same_points(states(network, 1), brute_force(*affine_part(network, 1), 500))


@pytest.mark.parametrize(
    ("neuron", "expected"),
    [
        (("linear", 500, {(1, 1): 0.999}), {500_000: "A1"}),
        (("linear", 4, {(1, 1): -3}), {1: "R2"}),
        (("linear", 4, {(1, 1): -1}), {2: "N2"}),
        (("relu", -70, {(1, 1): 2}), {0: "A1", 70: "R1"}),
        (("clamp", -1, {(1, 1): 3}), {0: "A1", 0.5: "R1", 1: "A1"}),
        (("step", -0.5, {(1, 1): 1}), {0: "A1", 1: "A1"}),
        (("step", 0.5, {(1, 1): -1}), {}),
        (("floor", 10, {(1, 1): 0.5}), {19: "A1", 20: "A1"}),
        (("floor", -40, {(1, 1): 2}), {40: "A1"}),
        (("tanh", 0, {(1, 1): 1}), {0: "N1"}),
        (("logistic", -2, {(1, 1): 4}), {0.5: "N1"}),
        (("linear", 1, {(1, 2): -0.25}), {0.8: "Ac"}),
        (("linear", 0, {(0, 3): 1, (1, 1): 0.5}), {0: "A1"}),
    ],
)
def test_one_neuron_worked_out_on_paper(neuron, expected):
    found = system(wired(neuron))
    points = found.fixed_points
    assert [point.state.item() for point in points] == pytest.approx(list(expected), abs=2e-5)
    assert [point.code for point in points] == list(expected.values())
    assert not any(len(point.directions) for point in points)
    assert (found.settled, found.drift) == (True, None)


def test_a_jump_is_not_mistaken_for_a_fixed_point():
    # Above 0 the state halves, towards 0; at 0 it jumps to 1.
    network = wired(("step", 0, {(2, 1): 1}), ("linear", 1, {(1, 0): -1, (2, 1): 0.5}))
    assert ngage.fixed_points(network, [0]) == []


def test_a_counter_drifts_or_rests_on_a_line():
    for value, drift in ((0, 1), (1, -1)):
        found = system(exact_counter(), value)
        assert (found.fixed_points, found.drift.tolist()) == ((), [drift])
    (point,) = system(exact_counter(), 0.5).fixed_points
    assert (point.code, np.abs(point.directions).tolist()) == ("N1", [[1]])


HOLD = ("linear", 0, {(1, 1): 1})


@pytest.mark.parametrize(
    ("network", "dimensions"),
    [
        (recurrent([[0.3, 0.7], [0.3, 0.7]], [0, 0], "linear"), [1]),
        (recurrent(np.eye(2), [0, 0], "linear"), [2]),
        (recurrent([[1]], [0], "relu"), [1]),
        (recurrent([[1]], [0], "clamp"), [1]),
        (wired(HOLD, ("tanh", 0, {(1, 0): 1, (2, 1): 0.5})), [1]),
        (wired(HOLD, ("logistic", -4, {(2, 1): 8})), [1, 1, 1]),
    ],
    ids=["line", "plane", "ray", "segment", "curve", "parallel lines"],
)
def test_a_continuum_is_reported_once(network, dimensions):
    found = system(network)
    assert [len(point.directions) for point in found.fixed_points] == dimensions
    assert found.settled


def test_endless_fixed_points_leave_the_search_unsettled():
    found = system(recurrent([[1]], [0], "floor"))
    assert not found.settled
    assert {point.state.item() for point in found.fixed_points} > set(range(-5, 6))


@pytest.mark.parametrize(
    ("eigenvalues", "code"),
    [
        ([-0.5, -1.5], "R2A2"),
        ([2, -2], "R2R1"),
        ([-2, -3], "R2R2"),
        ([0, 1, -1], "N2A1N1"),
        ([0.5 + 0.5j, 0.5 - 0.5j], "Ac"),
        ([1j, -1j], "Nc"),
        ([1 + 1j, 1 - 1j, 3, -0.1], "A2RcR1"),
    ],
)
def test_codes(eigenvalues, code):
    assert behaviour_code(eigenvalues) == code


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_jacobians_and_fixed_points_of_every_grammar(grammar):
    rng = np.random.default_rng(0)
    for network in networks(grammar, count=4, max_nodes=12):
        transition = Transition(network)
        if not transition.slots:
            with pytest.raises(NgageError, match="no recurrence"):
                ngage.analyze(network)
            continue
        state, nudges = rng.random((1, len(transition.slots))), 1e-6 * np.eye(len(transition.slots))
        above, below = (transition.step(state + sign * nudges, [0.7])[0] for sign in (1, -1))
        jacobian = transition.linearise(state, [0.7])[1][0]
        np.testing.assert_allclose(jacobian, (above - below).T / 2e-6, atol=1e-6)
        for point in ngage.fixed_points(network, [0.7], starts=64):
            after = transition.step([point.full_state], [0.7])[0][0]
            np.testing.assert_allclose(after, point.full_state, atol=1e-10)


def test_the_search_repeats_itself():
    network = recurrent(*multistable(np.random.default_rng(3), size=3, scale=10))
    assert system(network).to_dict() == system(network).to_dict()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([0, 1], "1 input, but the input has 2"),
        (["a"], "numbers"),
        ([np.nan], "finite"),
        ([[0]], "shape"),
    ],
)
def test_a_wrong_input_is_refused(row, cause):
    with pytest.raises(NgageError, match=cause):
        ngage.fixed_points(exact_counter(), row)
