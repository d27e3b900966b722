"""The network that a run ends with, and what may be claimed of it."""

import math
from typing import NamedTuple

import numpy as np

from ngage.optimizers import Halt, Individual
from ngage.optimizers.refit import refit
from ngage.runs.best import Best
from ngage.search import Search
from ngage.search.front import Point
from ngage.tasks import Assessment, Task
from ngage.tasks.monitor import Monitor, monitoring


class Champion(NamedTuple):
    learner: Individual
    confirmed: bool = True  # its fitness rests on trials enough to call the task solved

    def after(self, test: Assessment, task: Task) -> "Champion":
        """Where its fitness may be luck, the test's takes its place."""
        fresh, fitness = test.held_out, self.learner.fitness
        if fresh is None or not task.noisy or (task.repeatable and self.confirmed):
            return self
        confirmed = bool(self.confirmed and task.solved(fitness) and task.solved(fresh))
        fitness = fresh if math.isfinite(fresh) else fitness
        return Champion(Individual(self.learner.network, None, fitness), confirmed)


def choose(search: Search, best: Best, seed: int, halt: Halt, *, cut_short: bool) -> Champion:
    """`halt` ends the refit. `best` is left with the fittest that has a whole score."""
    task, learner, rng = search.task, search.champion, np.random.default_rng(seed)
    if learner.fitness > -math.inf:
        learner = refit(learner, search.optimizer, task, rng, halt)
    contenders = [*search.rivals, learner]
    if cut_short:
        # A resumed run may not yet have won back what a round that was cut short had found.
        contenders.append(Individual(best.scored.network, None, best.scored.fitness))
    learner = max(contenders, key=lambda one: one.sort_key)
    if learner.fitness > -math.inf:
        best.scored = Point(learner.network, learner.sort_key)
    return _or_unconfirmed(learner, best.estimated, task) if cut_short else Champion(learner)


def _or_unconfirmed(learner: Individual, leader: Point, task: Task) -> Champion:
    """A halt may have cut off the scoring of the only contender, or of a likely solution."""
    if learner.fitness > -math.inf:
        if task.noisy or task.solved(learner.fitness) or not task.solved(leader.fitness):
            return Champion(learner)
    elif leader.fitness == -math.inf and not task.noisy:  # no worker answered in time
        with monitoring(Monitor()):
            return Champion(learner.considering(learner.network, task))
    return Champion(Individual(leader.network, None, leader.fitness), confirmed=False)
