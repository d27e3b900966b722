"""After a task is solved, a brief search among the trees that are smaller than the solution."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from ngage.optimizers.individual import Effort
from ngage.search.adaptation import Probabilities
from ngage.search.breeding import Breeder, Member

_CONTENDERS, _KEPT = 4, 2  # trained side by side, and of those the fittest that go on
_DRAWS = 24  # of children, in search of the smaller ones that are wanted

Training = Callable[[list[Member], float], tuple[list[Member], Effort]]
"""Gives each a round within so many evaluations in all."""


def shrink(
    solution: Member,
    population: Sequence[Member],
    breeder: Breeder,
    probabilities: dict[str, Probabilities],
    train: Training,
    patience: float,
    most: float,
    rng: np.random.Generator,
) -> tuple[Member, Effort]:
    """It ends after `patience` evaluations with no smaller solution, or after the `most` in all."""
    task, spent, end = breeder.driver.task, Effort(), min(patience, most)
    contenders = list(population)
    while end - spent.evaluations >= breeder.driver.settings.population:
        smaller = (one for one in contenders if one.size < solution.size)
        fittest = sorted(smaller, key=lambda one: one.individual.sort_key, reverse=True)[:_KEPT]
        children = islice(
            _smaller(solution, breeder, probabilities, rng), _CONTENDERS - len(fittest)
        )
        contenders, effort = train([*fittest, *children], end - spent.evaluations)
        spent = spent.plus(effort)
        if not effort.evaluations:
            break
        # With noise, one that only just reaches the goal may owe that to luck.
        least = solution.individual.fitness if task.noise else task.goal or 0
        if solutions := [one for one in contenders if one.individual.fitness >= least]:
            solution = min(solutions, key=lambda one: one.size)
            end = min(spent.evaluations + patience, most)
    return solution, spent


def _smaller(
    parent: Member,
    breeder: Breeder,
    probabilities: dict[str, Probabilities],
    rng: np.random.Generator,
) -> Iterator[Member]:
    for _ in range(_DRAWS):
        child = breeder.child_of([parent], probabilities, rng)
        if child and child.size < parent.size:
            yield child
