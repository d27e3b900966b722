"""The best networks that a run has seen, up to the moment."""

import math
import threading

from ngage.network import Network
from ngage.optimizers.individual import sort_key
from ngage.search.front import Point
from ngage.tasks import Task


class Best:
    """Workers' threads add to it in mid-generation. It never guides a search."""

    def __init__(self, task: Task, start: Network) -> None:
        self._task, self._lock = task, threading.Lock()
        self.scored = self.estimated = Point(start, (-math.inf, 0))

    def add_scored(self, network: Network, fitness: float) -> None:
        with self._lock:
            self.scored = _better(self.scored, network, fitness)

    def add_estimated(self, network: Network, estimate: float) -> None:
        with self._lock:
            self.estimated = _better(self.estimated, network, estimate)

    @property
    def network(self) -> Network | None:
        """The one to save now. An estimate with noise is only better than nothing."""
        trusted = not self._task.noisy or self.scored.fitness == -math.inf
        ahead = trusted and self.estimated.fitness > self.scored.fitness
        point = self.estimated if ahead else self.scored
        return point.network if point.fitness > -math.inf else None


def _better(point: Point, network: Network, score: float) -> Point:
    other = Point(network, sort_key(network, score))
    return other if math.isfinite(score) and other.sort_key > point.sort_key else point
