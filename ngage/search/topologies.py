"""The outer loop: each generation varies some trees, and gives every tree a spell of learning."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ngage.grammar import Blueprint, Sampler
from ngage.learning import Effort, Halt, Learner, Optimizer, practise
from ngage.search.deap_trees import Origin
from ngage.search.inheritance import inherit
from ngage.search.operators import Offspring, Operators
from ngage.search.streams import stream
from ngage.tasks import Task

YOUTH = 3  # spells during which a topology cannot be replaced
TURNOVER = 3  # one in so many of the others is replaced in each generation
OUTSIZE = 2  # times the median size
_ATTEMPTS = 20
_OPERATOR_ODDS = {"cross": 0.3, "regrow": 0.2, "insert": 0.2, "hoist": 0.15, "mutate_gene": 0.15}


class Individual(NamedTuple):
    blueprint: Blueprint
    learner: Learner


class TopologySearch:
    patience = 100  # generations with no better champion before a run with no budget ends

    def __init__(
        self,
        sampler: Sampler,
        task: Task,
        optimizer: Optimizer,
        seed: int,
        *,
        size: int,
        executor: Executor,
    ) -> None:
        self.sampler, self.task, self.optimizer = sampler, task, optimizer
        self.seed, self.size, self.executor = seed, size, executor
        self.operators = Operators(sampler.family, sampler.caps.nodes)
        self.generation = 0
        self.population = [self._newcomer(stream(seed, 0, 0))]
        self.champion = self.population[0].learner

    @property
    def invalid(self) -> dict[str, int]:
        return self.sampler.invalid

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Effort:
        """One generation, cut short if the evaluations run out."""
        survivors = self._survivors()
        self.population = list(survivors)
        while len(self.population) < self.size and not halt():
            rng = stream(self.seed, self.generation, len(self.population))
            born = self._child(survivors, rng) if self.generation else self._newcomer(rng)
            self.population.append(born)
        effort = self._learn(evaluations, halt)
        learners = (individual.learner for individual in self.population)
        self.champion = max([self.champion, *learners], key=lambda learner: learner.merit)
        self.generation += 1
        return effort._replace(generations=1)

    def _survivors(self) -> list[Individual]:
        """The population, best first and ties at random, less the worst of those past youth."""
        order = stream(self.seed, self.generation).permutation(len(self.population))
        ranked = sorted(
            (self.population[i] for i in order), key=lambda one: one.learner.merit, reverse=True
        )
        grown = [rank for rank, one in enumerate(ranked) if one.learner.spells >= YOUTH]
        replaced = set(grown[len(grown) - (len(grown) + 1) // TURNOVER :])
        return [one for rank, one in enumerate(ranked) if rank not in replaced]

    def _newcomer(self, rng: np.random.Generator) -> Individual:
        blueprint = self.sampler.draw(rng)
        return self._born(blueprint, (), [], rng)

    def _child(self, ranked: list[Individual], rng: np.random.Generator) -> Individual:
        for _ in range(_ATTEMPTS):
            # Each parent is the better of two.
            parents = [ranked[rank] for rank in rng.integers(len(ranked), size=(2, 2)).min(axis=1)]
            tree, origins = self._vary(parents, rng)
            if tree != parents[0].blueprint.tree and (blueprint := self.sampler.build(tree)):
                return self._born(blueprint, origins, parents, rng)
        return self._newcomer(rng)  # the grammar has few trees, or few valid ones

    def _vary(self, parents: list[Individual], rng: np.random.Generator) -> Offspring:
        name = rng.choice(list(_OPERATOR_ODDS), p=list(_OPERATOR_ODDS.values()))
        trees = [parent.blueprint.tree for parent in parents[: 2 if name == "cross" else 1]]
        offspring: Offspring = getattr(self.operators, name)(*trees, rng)
        return offspring

    def _born(
        self,
        blueprint: Blueprint,
        origins: tuple[Origin, ...],
        parents: list[Individual],
        rng: np.random.Generator,
    ) -> Individual:
        donors = [(parent.blueprint, parent.learner.network.weights) for parent in parents]
        weights, known = inherit(blueprint, origins, donors, rng)
        network = blueprint.network(weights)
        return Individual(blueprint, Learner(network, self.optimizer.start(network, known, rng)))

    def _spells(self, evaluations: float) -> list[int]:
        """Generations for each tree. An outsize one gets fewer, so that it cannot hog the time."""
        sizes = np.array([one.blueprint.topology.size for one in self.population])
        shares = np.minimum(1, OUTSIZE * np.median(sizes) / sizes)
        wanted = np.ceil(self.optimizer.spell * shares).cumsum()
        affordable = evaluations / self.optimizer.population
        granted = np.floor(wanted * min(affordable, wanted[-1]) / wanted[-1])
        return [int(spell) for spell in np.diff(granted, prepend=0)]

    def _learn(self, evaluations: float, halt: Halt) -> Effort:
        count, optimizer, spells = len(self.population), self.optimizer, self._spells(evaluations)
        # The largest go first, so that no worker is left with a long job at the end.
        order = sorted(range(count), key=lambda i: -self.population[i].blueprint.topology.size)
        jobs = {
            index: self.executor.submit(
                practise, self.population[index].learner, optimizer, self.task, spells[index], halt
            )
            for index in order
            if spells[index]
        }
        total = Effort()
        for index, job in jobs.items():
            if not (total.evaluations and halt() and job.cancel()):
                learner, effort = job.result()
                self.population[index] = self.population[index]._replace(learner=learner)
                total = total.plus(effort)
        return total
