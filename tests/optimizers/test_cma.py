import pickle
import random

import cma
import numpy as np
import pytest

import ngage
from ngage.network import WeightKind
from ngage.optimizers.cma import MOST_WEIGHTS_FULL, Cma, CmaEs
from ngage.tasks import find_task
from tests.support import HEAD, driver_of, networks, never, started

MIXED = """B -> {
    let a = neurons(2, tanh, bias = 0.1); let b = neurons(2, tanh, bias = random(-1, 1))
    inputs = a; outputs = b; connections += full_connect(a, b, weight = int(-2, 2))
}"""
LONE = """Net -> {{
    let x = input_neurons(1); let o = neurons(1, linear, bias = 1); inputs = x; outputs = o
    connections += full_connect(x, o, weight = {})
}}"""


class Bowl:
    """Every weight should be 3."""

    inputs = outputs = 1

    def __init__(self):
        self.tried = []

    def score(self, network):
        self.tried.append(network.weights)
        return -((network.weights - 3) ** 2).sum()


@pytest.mark.parametrize("name", ["cma", "cmaes", "cma-es"])
def test_it_solves_xor(name):
    result = ngage.evolve("layered", "xor", optimizer=name, seed=1, population=4)
    assert (result.solved, result.optimizer) == (True, "cma")


def test_each_kind_of_weight_keeps_its_rules():
    [network], bowl = networks(ngage.Grammar(HEAD + MIXED)), Bowl()
    trained = ngage.train(network, bowl, optimizer="cma", seed=1, generations=120).network
    for at, spec in enumerate(network.topology.specs):
        if spec.kind is WeightKind.INT:
            assert {weights[at] for weights in bowl.tried} <= {-2, -1, 0, 1, 2}
            assert trained.weights[at] == 2
        elif spec.trainable:
            assert trained.weights[at] == pytest.approx(3, abs=0.05)
        else:
            assert trained.weights[at] == network.weights[at]


@pytest.mark.parametrize(("weight", "fitness"), [("real(-1, 1)", -4), ("2", -5)])
def test_one_trainable_weight_or_none(weight, fitness):
    grammar = ngage.Grammar(LONE.format(weight))
    result = ngage.evolve(grammar, Bowl, optimizer="cma", seed=1, population=2, generations=4)
    assert result.fitness == pytest.approx(fitness, abs=1e-3)


def test_many_weights_learn_only_a_diagonal():
    [network] = networks("srn", units=9)
    assert len(network.weights) > MOST_WEIGHTS_FULL
    assert started(driver_of(Cma, None), network).arrays["covariance"].ndim == 1
    assert ngage.train(network, Bowl, optimizer="cma", seed=1, generations=250).fitness > -1


@pytest.mark.parametrize(("restart_after", "age"), [(5, 2), (np.inf, 20)])
def test_it_restarts_on_a_plateau(restart_after, age):
    flat = find_task(type("Flat", (Bowl,), {"score": lambda *_: 0}))
    driver, [network] = driver_of(Cma, flat, restart_after=restart_after), networks("srn")
    driver.run(state := started(driver, network), network, 20, never)
    assert state.arrays["age"] == age


@pytest.mark.parametrize(("size", "rotated"), [(10, True), (120, False)])
def test_it_learns_an_ellipsoid_about_as_soon_as_hansens_own(size, rotated):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(size, size)))[0] if rotated else np.eye(size)

    def loss(points):
        return (points @ axes) ** 2 @ np.geomspace(1, 1e4, size)

    options = {"popsize": 16, "verbose": -9, "ftarget": 1e-8, "CMA_diagonal": not rotated}
    options |= {"seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
    allowed = cma.CMAEvolutionStrategy(np.ones(size), 1, options).optimize(loss).countiter
    optimizer = CmaEs(16, 1)
    state = optimizer.init(np.ones(size), rng)
    for _ in range(int(1.5 * allowed)):
        points = optimizer.ask(state, rng)
        state = optimizer.tell(state, points, -loss(points))
    assert loss(state["mean"]) < 1e-8


def test_a_seed_gives_one_result_and_leaves_global_randomness_alone():
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    options = {"optimizer": "cma", "seed": 1, "population": 4, "generations": 2}
    one, three = (ngage.evolve("scn", workers=n, **options).network for n in (1, 3))
    assert one == three
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_odd_settings_work_or_are_refused():
    [network] = networks("srn")
    assert (
        ngage.train(network, "0n1n", optimizer="cma", sigma=1e300, generations=3, seed=1).fitness
        >= 0
    )
    with pytest.raises(ngage.NgageError, match="at least 4"):
        ngage.train(network, "0n1n", optimizer="cma", population=3)
    with pytest.raises(ngage.NgageError, match="--elite is an option of --optimizer gaussian"):
        ngage.train(network, "0n1n", optimizer="cma", elite=3)
