"""One topology that is learning its weights, a spell at a time."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ngage.network import Network
from ngage.optimizers import states
from ngage.optimizers.protocol import Halt, Optimizer
from ngage.tasks import Task
from ngage.tasks.monitor import monitor


class Effort(NamedTuple):
    generations: int = 0
    evaluations: int = 0  # weight vectors scored
    steps: int = 0  # one network advanced by one input

    def plus(self, other: "Effort") -> "Effort":
        return Effort(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def sort_key(network: Network, fitness: float) -> tuple[float, int]:
    """Larger is better: the fitter wins, and of two equals the smaller."""
    return fitness, -network.topology.size


@dataclass(frozen=True)
class Individual:
    network: Network  # with the best weights so far
    state: Any  # the optimiser's
    fitness: float = -math.inf  # the network's, in float64; never NaN
    estimate: float = -math.inf  # the best score that the optimiser has seen
    spells: int = 0

    @property
    def sort_key(self) -> tuple[float, int]:
        return sort_key(self.network, self.fitness)

    def considering(self, network: Network, task: Task) -> "Individual":
        """Take the network's weights if they score better."""
        fitness = task.score(network) if np.isfinite(network.weights).all() else math.nan
        monitor().scored(network, fitness)
        better = math.isfinite(fitness) and fitness > self.fitness
        return replace(self, network=network, fitness=fitness) if better else self

    def rescored(self, task: Task) -> "Individual":
        return replace(self, fitness=-math.inf).considering(self.network, task)

    def pack(self) -> dict[str, Any]:
        """All but the topology, as numbers and arrays."""
        scores = {"fitness": self.fitness, "estimate": self.estimate, "spells": self.spells}
        return scores | {"weights": self.network.weights, "state": states.parts(self.state)}

    @classmethod
    def unpack(cls, packed: dict[str, Any], network: Network, optimizer: Optimizer) -> "Individual":
        """From what `pack` gave, and the network with those weights."""
        known = np.ones(len(network.weights), bool)
        template = optimizer.start(network, known, np.random.default_rng(0))
        state = states.refilled(template, packed["state"])
        fitness, estimate = float(packed["fitness"]), float(packed["estimate"])
        return cls(network, state, fitness, estimate, int(packed["spells"]))


def practise(
    learner: Individual, optimizer: Optimizer, task: Task, generations: int, halt: Halt
) -> tuple[Individual, Effort]:
    """One spell: the job that goes to a worker. The learner is left as it was."""
    spell = optimizer.advance(
        states.copied(learner.state), learner.network, task, generations, halt
    )
    learner = replace(learner, state=spell.state, spells=learner.spells + 1)
    effort = Effort(spell.generations, spell.evaluations, spell.steps)
    # Float64 is slow, so only a contender gets it. A lucky estimate must not bar later ones.
    if (task.noisy or spell.estimate >= learner.estimate) and learner.fitness < task.ceiling:
        contender = learner.network.with_weights(spell.weights)
        learner = replace(learner, estimate=spell.estimate).considering(contender, task)
    return learner, effort
