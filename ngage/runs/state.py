"""Where a run stands: between two rounds, and up to the moment."""

import math
import threading
from typing import Any, NamedTuple

from ngage.network import Network
from ngage.optimizers.individual import Effort, Individual, fittest
from ngage.tasks import Task

_REAL_SHARE = 0.01  # of the way to the goal; with no goal, of the fitness
_LEAST_GAIN = 1e-4  # with no goal: a loss can fall by a share of itself for ever


class Stagnation(NamedTuple):
    mark: float = -math.inf  # the fitness at the last real improvement; small gains add up from it
    flat_rounds: int = 0

    def after(self, fitness: float, goal: float | None) -> Stagnation:
        if goal is None:
            needed = max(_REAL_SHARE * abs(fitness), _LEAST_GAIN)
        else:
            needed = _REAL_SHARE * abs(goal - fitness)
        if math.isfinite(fitness) and fitness > self.mark + needed:
            return Stagnation(fitness)
        return Stagnation(self.mark, self.flat_rounds + 1)


class RunState(NamedTuple):
    """Between two rounds. It never changes, so a checkpoint can be written from it at leisure."""

    search: Any  # its snapshot
    spent: Effort = Effort()
    stagnation: Stagnation = Stagnation()
    front: tuple[Individual, ...] = ()
    rounds: int = 0
    seconds: float = 0


class Best:
    """Workers' threads add to it in mid-generation. It never guides a search."""

    def __init__(self, task: Task, start: Network) -> None:
        self._task, self._lock = task, threading.Lock()
        self.scored = self.estimated = Individual(start)

    def add_scored(self, network: Network, fitness: float) -> None:
        with self._lock:
            self.scored = _better(self.scored, network, fitness)

    def add_estimated(self, network: Network, estimate: float) -> None:
        with self._lock:
            self.estimated = _better(self.estimated, network, estimate)

    @property
    def network(self) -> Network | None:
        """The one to save now. An estimate with noise is only better than nothing."""
        trusted = not self._task.noise or self.scored.fitness == -math.inf
        ahead = trusted and self.estimated.fitness > self.scored.fitness
        best = self.estimated if ahead else self.scored
        return best.network if best.fitness > -math.inf else None


def _better(best: Individual, network: Network, score: float) -> Individual:
    return fittest(best, Individual(network, score)) if math.isfinite(score) else best
