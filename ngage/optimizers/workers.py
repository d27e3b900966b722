"""Who gives the learners their spells. It never changes what they learn."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextvars import copy_context
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ngage.optimizers.individual import Effort, Individual, practise
from ngage.optimizers.protocol import Halt, Optimizer
from ngage.tasks import Task


class Assignment(NamedTuple):
    learner: Individual
    generations: int

    @property
    def cost(self) -> int:
        return self.generations * self.learner.network.topology.size


Practised = tuple[int, Individual, Effort]


class Workers(Protocol):
    def practise(self, assignments: Mapping[int, Assignment], halt: Halt) -> Iterator[Practised]:
        """Each assignment's key and outcome, in the order given. A halt may leave some out."""


@dataclass(frozen=True)
class Threads:
    """Workers in this process: the kernels release the GIL."""

    optimizer: Optimizer
    task: Task
    executor: Executor | None = None  # with none, this thread works alone

    def practise(self, assignments: Mapping[int, Assignment], halt: Halt) -> Iterator[Practised]:
        def give(assignment: Assignment) -> tuple[Individual, Effort]:
            return practise(
                assignment.learner, self.optimizer, self.task, assignment.generations, halt
            )

        if self.executor is None or self.task.serial or len(assignments) == 1:
            for done, (key, assignment) in enumerate(assignments.items()):
                if done and halt():
                    return
                yield key, *give(assignment)
            return
        # The longest go first, so that no worker is left with a long job at the end.
        longest_first = sorted(assignments, key=lambda key: -assignments[key].cost)
        jobs = {
            key: self.executor.submit(copy_context().run, give, assignments[key])
            for key in longest_first
        }
        try:
            for done, key in enumerate(assignments):
                if not (done and halt() and jobs[key].cancel()):
                    yield key, *jobs[key].result()
        finally:
            for job in jobs.values():
                job.cancel()
