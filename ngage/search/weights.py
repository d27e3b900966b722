"""The search with the topology held fixed."""

import numpy as np

from ngage.learning import Effort, Halt, Learner, Optimizer, practise
from ngage.network import Network
from ngage.search.adaptation import Probabilities
from ngage.search.streams import stream
from ngage.tasks import Task


class WeightSearch:
    """Its generations are the optimiser's own."""

    def __init__(
        self, network: Network, task: Task, optimizer: Optimizer, seed: int, *, fresh: bool
    ) -> None:
        self.task, self.optimizer = task, optimizer
        self.patience = 5 * task.patience  # its rounds are a single spell
        known = np.full(len(network.weights), not fresh)
        self.champion = Learner(network, optimizer.start(network, known, stream(seed)))
        self.rivals: list[Learner] = []  # for the champion to beat after its refit
        if not fresh and task.for_refit():
            # The file's network may have learned the validation rows, which no contender has yet.
            self.rivals = [self.champion.considering(network, task)]
        elif not fresh:
            self.champion = self.champion.considering(network, task)

    @property
    def invalid(self) -> dict[str, int]:
        return {}

    @property
    def learners(self) -> list[Learner]:
        return [self.champion]

    @property
    def probabilities(self) -> dict[str, Probabilities]:
        return {}

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Effort:
        """One round: a spell, or as much of it as the budgets allow."""
        spell = int(min(self.optimizer.spell, generations, evaluations / self.optimizer.population))
        self.champion, effort = practise(self.champion, self.optimizer, self.task, spell, halt)
        return effort
