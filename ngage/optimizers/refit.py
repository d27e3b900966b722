"""The champion's last lesson, from the rows that had been kept back to choose it."""

import numpy as np

from ngage.optimizers.individual import Individual
from ngage.optimizers.protocol import Halt, Optimizer
from ngage.tasks import Task

_SPELLS = 2


def refit(
    champion: Individual, optimizer: Optimizer, task: Task, rng: np.random.Generator, halt: Halt
) -> Individual:
    """The champion as it was, unless learning the rows kept back raises its score."""
    fuller = task.for_refit()
    if fuller is None:
        return champion
    network = champion.network
    state = optimizer.start(network, np.ones(len(network.weights), bool), rng)
    for _ in range(_SPELLS):
        state, weights, *_effort = optimizer.advance(state, network, fuller, optimizer.spell, halt)
        if halt():
            break
    return champion.considering(network.with_weights(weights), task)
