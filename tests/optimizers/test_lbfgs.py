import numpy as np
import pytest

import ngage
from ngage import Grammar
from ngage.optimizers.lbfgs import Lbfgs, _objective_for
from ngage.optimizers.lbfgs_kernels import measure
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised
from tests.support import GRAMMARS, driver_of, finite_differences, networks, started

LINEAR = Grammar("""N -> {
    inputs = input_neurons(task.inputs); outputs = neurons(task.outputs, linear)
    connections += full_connect(inputs, outputs)
}""")


@pytest.mark.parametrize("kind", ["rows", "classes", "sequence"])
@pytest.mark.parametrize("grammar", sorted(set(GRAMMARS) - {"stacks"}))
def test_the_loss_and_its_gradient_are_exact(grammar, kind):
    rng, rows = np.random.default_rng(0), 6 if kind == "sequence" else 600
    inputs, targets = rng.uniform(-1, 1, (2, rows, 2)).astype(np.float32).astype(float)
    targets = np.eye(2)[rng.integers(2, size=rows)] if kind == "classes" else targets
    targets[1] = np.nan
    kinds = {"classes": kind == "classes", "sequence": kind == "sequence"}
    task = Supervised("t", Rows(inputs, targets), training=rows, validation=rows, **kinds)
    examples = task.examples
    picks = (examples.starts[:, np.newaxis] + np.arange(examples.length)).ravel()

    def loss(network):
        outputs = network.run(inputs[picks], resets=range(0, len(picks), examples.length))
        mean = np.nanmean(task.losses(outputs, targets[picks]))
        topology = network.topology
        decayed = {
            c.weight for c in topology.connections if topology.specs[c.weight].kind == "real"
        }
        prior = examples.decay * np.square(network.weights[list(decayed)]).sum() / 2
        return (mean if task.classes else np.log(mean)) + prior

    for network in networks(grammar, 2, shape=(2, 2), max_nodes=8):
        state = started(driver_of(Lbfgs, task, population=1), network)
        objective = _objective_for(network.topology, examples, state)
        objective.weights[:] = network.weights[objective.program.weights]
        real = [spec.kind == "real" for spec in network.topology.specs]
        gradient = np.empty(sum(real))
        found = measure(objective, network.weights[real], gradient)
        assert found == pytest.approx(loss(network), rel=1e-4, abs=1e-5)
        np.testing.assert_allclose(gradient, finite_differences(network, loss)[real], 2e-3, 2e-5)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_one_round_solves_an_ill_conditioned_regression(rows):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, 1)) + 0.05 * rng.normal(size=(rows, 6))
    true = np.array([2.0, -2, 1, -1, 0.5, 0])
    task = Supervised(
        "t", Rows(inputs, inputs @ true[:, None]), training=rows - 50, validation=rows
    )
    [network] = ngage.sample(LINEAR, task, seed=0)
    result = ngage.train(network, task, seed=0, evaluations=80)
    assert result.optimizer == "lbfgs"
    assert result.network.weights == pytest.approx([0, *true], abs=5e-3)
