"""One topology whose weights are being trained, and what training costs."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ngage.network import Network
from ngage.tasks import Task
from ngage.tasks.monitor import monitor

TOP_LEVEL = 40

SortKey = tuple[float, int]


class Effort(NamedTuple):
    generations: int = 0
    evaluations: int = 0  # weight vectors scored
    steps: int = 0  # one network advanced by one input

    def plus(self, other: Effort) -> Effort:
        return Effort(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def sort_key(network: Network, fitness: float) -> SortKey:
    """Larger is better: the fitter wins, and of two equals the smaller."""
    return fitness, -network.topology.size


@dataclass(frozen=True)
class Individual:
    network: Network  # with the best weights so far
    fitness: float = -math.inf  # the network's, in float64; never NaN
    state: Any = None  # its optimiser's, unless its training is over
    estimate: float = -math.inf  # the best score that the optimiser has seen
    age: int = 0  # rounds of training
    level: int = 0  # how often its effort for a generation has been raised

    @property
    def sort_key(self) -> SortKey:
        return sort_key(self.network, self.fitness)

    def bare(self) -> Individual:
        """Without the state, which may be large."""
        return Individual(self.network, self.fitness)

    def considering(self, network: Network, task: Task) -> Individual:
        """Take the network's weights if they score better."""
        finite = np.isfinite(network.weights).all()
        return self.offered(network, task.score(network) if finite else math.nan)

    def offered(self, network: Network, fitness: float) -> Individual:
        monitor().scored(network, fitness)
        better = math.isfinite(fitness) and fitness > self.fitness
        return replace(self, network=network, fitness=fitness) if better else self

    def raised(self, levels: int) -> Individual:
        return replace(self, level=min(TOP_LEVEL, self.level + levels))

    def rescored(self, task: Task) -> Individual:
        return replace(self, fitness=-math.inf).considering(self.network, task)


def fittest(*individuals: Individual) -> Individual:
    """Of equals, the first."""
    return max(individuals, key=lambda one: one.sort_key)
