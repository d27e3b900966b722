import numpy as np

from ngage.learning import Learner
from ngage.learning.cma import CovarianceES
from ngage.learning.learner import practise_in_turn
from ngage.tasks import find_task
from tests.support import networks


class Easy:
    inputs = outputs = goal = 1

    def score(self, network):
        return 1


def test_turns_go_smallest_first_and_end_at_a_new_solution():
    optimizer, task, rng = CovarianceES(), find_task(Easy), np.random.default_rng(0)
    learners = [
        Learner(network, optimizer.start(network, np.zeros(len(network.weights), bool), rng))
        for units in (3, 1, 2)
        for network in networks("srn", units=units)
    ]
    for spells in ([0, 1, 0], [0, 2, 1]):
        learners, _ = practise_in_turn(learners, optimizer, task, [1, 1, 1], lambda: False)
        assert [learner.spells for learner in learners] == spells
