"""What every kind of task promises a search."""

import pickle
from importlib.metadata import entry_points
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

from ngage.defaults import TABLE, defaults_for, properties_of
from ngage.tasks import TaskOptions, find_task
from ngage.tasks.lookup import ENTRY_POINT_GROUP
from tests.support import CASES, networks


class OneByOne:
    inputs, outputs = 2, 1

    def score(self, network):
        return -abs(network.run([[0, 1], [1, 1]]) - 1).sum()


class Batched:
    inputs, outputs = 2, 1

    def score_batch(self, networks):
        return -abs(networks.step([0, 1]) + networks.step([1, 1]) - 1)[:, 0]


TABLES = CASES / "tables"
TASKS = {name: (name, {}) for name in sorted(entry_points(group=ENTRY_POINT_GROUP).names)} | {
    "xor": ("xor", {}),
    "classes": (TABLES / "repeated-rows.csv", {"target": "y"}),
    "series": (TABLES / "gap.csv", {"target": "load", "sequence": True}),
    "map": (TABLES / "repeated-rows.csv", {}),
    "world": ("cartpole", {}),
    "environment": ("gym:Pendulum-v1", {}),
    "python": (OneByOne, {}),
    "batched": (Batched, {}),
}


@pytest.fixture(params=TASKS)
def task(request):
    Path("corpus.txt").write_text("ab\naabb\n")
    name, options = TASKS[request.param]
    return find_task(name, TaskOptions(**options))


def network_for(task):
    grammar = "kohonen" if task.any_outputs else "srn"
    return networks(grammar, shape=(task.inputs, task.outputs, task.activation), max_nodes=4)[0]


def test_an_evaluator_gives_scores_and_their_cost_and_changes_nothing(task):
    network = network_for(task)
    population = np.float32(network.weights * np.array([[1], [0.5], [-1]]))
    before, evaluate = population.copy(), task.evaluator(network.topology, 3)
    first, again = (evaluate(population, np.ones(1, np.uint64)) for _ in range(2))
    assert np.array_equal(population, before)
    assert np.array_equal(first.scores, again.scores)
    assert np.isfinite(first.scores).all()
    assert len(first.scores) == 3 <= first.steps


def test_a_score_repeats_in_a_copy_and_after_saving(task):
    network, copy = network_for(task), pickle.loads(cloudpickle.dumps(task))
    assert copy.score(network) == task.score(network) <= task.ceiling
    assert task.score(task.adopt(task.finish(network))) == pytest.approx(task.score(network))
    assert task.assess(network).summary


def test_its_defaults_rest_on_its_properties_and_not_on_its_name(task):
    before, task.name = properties_of(task), "other"
    assert properties_of(task) == before
    assert defaults_for(task, before).keys() >= TABLE[0][1].keys()


def test_xor_has_the_defaults_of_any_parity():
    assert properties_of(find_task("xor")) == properties_of(find_task("parity7"))
