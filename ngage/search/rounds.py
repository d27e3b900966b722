"""One round of training for several trees: how much each gets, and who rests."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ngage.optimizers.algorithm import Halt
from ngage.optimizers.driver import Driver
from ngage.optimizers.individual import Effort
from ngage.search.base import Round
from ngage.search.breeding import Member
from ngage.search.workers import Assignment, Workers
from ngage.tasks.protocol import Cost

OUTSIZE = 2  # times the median size
_LONGEST_REST = 10  # as a power of two, in generations
_LEAST_GAIN = 1e-3  # of a round that counts as one, where the task has no goal


@dataclass(frozen=True)
class Rounds:
    driver: Driver
    workers: Workers

    def rests(self, member: Member, generation: int) -> bool:
        """The longer its training has gained nothing, the more seldom it gets another round."""
        flat = member.flat_rounds * self.driver.settings.growing
        return flat > 0 and bool(generation % 2 ** min(flat + 1, _LONGEST_REST))

    def train(
        self, members: list[Member], evaluations: float, halt: Halt, resting: Container[int] = ()
    ) -> tuple[list[Member], Round]:
        """The smallest go first. Where they are trained serially, the first solution ends it."""
        allotted, whole = self._allot(members, evaluations, resting)
        trained, task, total = list(members), self.driver.task, Effort()
        least_gain = _LEAST_GAIN if task.goal is None else 0
        order = sorted((i for i, n in enumerate(allotted) if n), key=lambda i: members[i].size)
        assignments = {i: Assignment(members[i].individual, allotted[i]) for i in order}
        for index, individual, effort in self.workers.train(assignments, halt):
            member, before = members[index], members[index].individual.fitness
            flat = 0 if individual.fitness > before + least_gain else member.flat_rounds + 1
            trained[index] = member._replace(individual=individual, flat_rounds=flat)
            total = total.plus(effort)
            solves = task.solved(individual.fitness) and not task.solved(before)
            if solves and task.cost is not Cost.COMPILED:
                break
        return trained, Round(total, whole)

    def _allot(
        self, members: list[Member], evaluations: float, resting: Container[int]
    ) -> tuple[list[int], bool]:
        """Generations for each tree, and whether the budget allowed all that were wanted.

        An outsize tree gets fewer, so that it cannot hog the time.
        """
        sizes = np.array([one.size for one in members])
        shares = np.minimum(1, OUTSIZE * np.median(sizes) / sizes)
        shares[[at for at in range(len(members)) if at in resting]] = 0
        larger = [self.driver.enlargement(one.individual) for one in members]
        wanted = (np.ceil(self.driver.settings.generations * shares) * larger).cumsum()
        affordable = evaluations / self.driver.settings.population
        granted = np.floor(wanted * min(affordable, wanted[-1]) / max(1, wanted[-1]))
        return [int(each) for each in np.diff(granted, prepend=0)], bool(affordable >= wanted[-1])
