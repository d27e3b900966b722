"""The search with the topology held fixed."""

from typing import Any

import numpy as np

from ngage.network import Network
from ngage.optimizers import Effort, Halt, Individual, Optimizer
from ngage.optimizers.workers import Assignment, Workers
from ngage.search.protocol import Round
from ngage.search.streams import stream
from ngage.tasks import Task


class WeightSearch:
    """A `Search` whose rounds are spells, and whose generations are the optimiser's own."""

    def __init__(
        self,
        network: Network,
        task: Task,
        optimizer: Optimizer,
        seed: int,
        *,
        workers: Workers,
        fresh: bool,
    ) -> None:
        self.task, self.optimizer, self.workers = task, optimizer, workers
        self.patience = 5 * task.patience  # its rounds are a single spell
        known = np.full(len(network.weights), not fresh)
        self.champion = Individual(network, optimizer.start(network, known, stream(seed)))
        self.rivals: list[Individual] = []
        self._given = None if fresh else self.champion

    @property
    def invalid(self) -> dict[str, int]:
        return {}

    @property
    def learners(self) -> list[Individual]:
        return [self.champion]

    @property
    def probabilities(self) -> dict[str, float]:
        return {}

    @property
    def rule_use(self) -> dict[str, float]:
        return {}

    def begin(self) -> None:
        if not (given := self._given):
            return
        if self.task.for_refit():
            # The file's network may have learned the validation rows, which no contender has yet.
            self.rivals = [given.considering(given.network, self.task)]
        elif not self.champion.spells:
            self.champion = given.considering(given.network, self.task)

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Round:
        spell = int(min(self.optimizer.spell, generations, evaluations / self.optimizer.population))
        effort = Effort()
        for _, learner, spent in self.workers.practise({0: Assignment(self.champion, spell)}, halt):
            self.champion, effort = learner, spent
        return Round(effort, spell == self.optimizer.spell)

    def rescore(self) -> None:
        self.champion = self.champion.rescored(self.task)

    def snapshot(self) -> Individual:
        return self.champion

    def pack(self, snapshot: Individual) -> dict[str, Any]:
        return snapshot.pack()

    def restore(self, packed: dict[str, Any]) -> None:
        network = self.unpack_network(packed["weights"])
        self.champion = Individual.unpack(packed, network, self.optimizer)

    def pack_network(self, network: Network) -> Any:
        return network.weights

    def unpack_network(self, packed: Any) -> Network:
        return self.champion.network.with_weights(packed)
