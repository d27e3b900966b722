import numpy as np
import pytest

import ngage
from ngage.report.exhibits import Subject, exhibits_of
from ngage.tasks import TaskOptions


def exhibits(network, task):
    reach = ngage.assess(network, task).correct_up_to
    return reach, exhibits_of(Subject(task, TaskOptions(network=network), network, reach))


def test_the_curve_of_a_predictor_falls_where_its_test_says(solved):
    reach, (curve, dynamics) = exhibits(solved.network, "0n1n")
    assert curve.sizes[np.argmax(np.less(curve.strings, 1))] == reach + 1
    assert curve.sizes[-1] >= 2 * reach
    assert dynamics.text.startswith("Counting mechanism")


@pytest.mark.parametrize("task", ["anbn", "anbmcn+m", "dyck2", "tomita2", "tomita5"])
def test_a_random_network_is_right_on_no_string(task):
    curve = exhibits(next(ngage.sample("srn", task, seed=0)), task)[1].by_length
    assert len(curve.sizes) >= 15
    assert not any(curve.strings)


def test_an_exact_counter_is_right_at_every_length():
    network = ngage.evolve("counters", "anbn", seed=1, workers=1, generations=2).network
    curve, dynamics = exhibits(network, "anbn")[1]
    assert (curve.sizes[-1], set(curve.strings), set(curve.steps)) == (1000, {1}, {1})
    assert 5 < curve.trained < 100
    assert "Counters:" in dynamics.listing
