"""The outer loop: each generation varies some trees, and gives every tree a spell of learning."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ngage.grammar import Blueprint, Sampler
from ngage.learning import Effort, Halt, Learner, Optimizer, practise
from ngage.learning.learner import practise_in_turn
from ngage.search.adaptation import Adaptation, Choice, Probabilities, Qualities, draw, reinforce
from ngage.search.deap_trees import Origin
from ngage.search.front import select
from ngage.search.inheritance import Donor, inherit
from ngage.search.operators import Offspring, Operators
from ngage.search.sites import classify
from ngage.search.strategy import Strategy
from ngage.search.streams import stream
from ngage.tasks import Task

YOUTH = 3  # spells during which a topology cannot be replaced
TURNOVER = 3  # one in so many of the others is replaced in each generation
OUTSIZE = 2  # times the median size
_ATTEMPTS = 20
_TEACHERS = 8  # the fittest, among whom a child looks for weights that its parents lack
_MUTATION_ODDS = {"regrow": 4, "insert": 4, "hoist": 3, "mutate_gene": 3}


class Individual(NamedTuple):
    blueprint: Blueprint
    learner: Learner
    choice: Choice | None = None  # what made it, until that has had its reward

    @property
    def donor(self) -> Donor:
        return self.blueprint, self.learner.network.weights


class TopologySearch:
    """All that changes is `generation`, `population`, `champion` and `qualities`: plain data."""

    def __init__(
        self,
        sampler: Sampler,
        task: Task,
        optimizer: Optimizer,
        seed: int,
        *,
        size: int,
        executor: Executor,
        strategy: Strategy,
    ) -> None:
        self.sampler, self.task, self.optimizer = sampler, task, optimizer
        self.seed, self.size, self.executor = seed, size, executor
        self.operators = Operators(sampler.family, sampler.caps.nodes)
        self.strategy = strategy
        self.adaptation = Adaptation(strategy, sampler.family, self.operators.symbols)
        self.patience = task.patience
        self.rivals: list[Learner] = []  # for the champion to beat after its refit
        self.generation = 0
        self.qualities: Qualities = {}
        self.population = [self._newcomer(stream(seed, 0, 0))]
        self.champion = self.population[0].learner

    @property
    def invalid(self) -> dict[str, int]:
        return self.sampler.invalid

    @property
    def learners(self) -> list[Learner]:
        return [individual.learner for individual in self.population]

    @property
    def probabilities(self) -> dict[str, Probabilities]:
        """Those by which the next generation's children will be made."""
        if self.strategy.random_search:
            return {}
        return self.adaptation.at(self.generation, self.qualities)

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Effort:
        """One generation, cut short if the evaluations run out."""
        survivors, probabilities = self._survivors(), self.probabilities
        breeding = self.generation and not self.strategy.random_search
        self.population = list(survivors)
        while len(self.population) < self.size and not halt():
            rng = stream(self.seed, self.generation, len(self.population))
            born = self._child(survivors, probabilities, rng) if breeding else self._newcomer(rng)
            self.population.append(born)
        effort = self._learn(evaluations, halt)
        self._reward()
        self.champion = max([self.champion, *self.learners], key=lambda learner: learner.merit)
        self.generation += 1
        return effort._replace(generations=1)

    def _survivors(self) -> list[Individual]:
        """The population, best first and ties at random, less the worst of those past youth."""
        order = stream(self.seed, self.generation).permutation(len(self.population))
        ranked = sorted(
            (self.population[i] for i in order), key=lambda one: one.learner.merit, reverse=True
        )
        grown = [rank for rank, one in enumerate(ranked) if one.learner.spells >= YOUTH]
        count = len(grown) - (len(grown) + 1) // TURNOVER
        kept = grown[:count]
        if self.strategy.selection == "nsga2":
            merits = [ranked[rank].learner.merit for rank in grown]
            kept = [grown[at] for at in select(merits, count)] or kept  # none may be finite
        replaced = set(grown).difference(kept)
        return [one for rank, one in enumerate(ranked) if rank not in replaced]

    def _newcomer(self, rng: np.random.Generator) -> Individual:
        blueprint = self.sampler.draw(rng)
        return Individual(blueprint, self._learner(blueprint, (), [], [], rng))

    def _child(
        self,
        ranked: list[Individual],
        probabilities: dict[str, Probabilities],
        rng: np.random.Generator,
    ) -> Individual:
        family = self.sampler.family
        for name in self._attempts(rng):
            # Each parent is the better of two.
            ranks = rng.integers(len(ranked), size=(2 if name == "cross" else 1, 2)).min(axis=1)
            parents = [ranked[rank] for rank in ranks]
            trees = [parent.blueprint.tree for parent in parents]
            sites = classify(family, trees[0], self.operators.sites(name, trees[0], trees[-1]))
            if not sites:
                continue
            scale, symbol = probabilities[name].pick(sites, rng)
            child: Offspring = getattr(self.operators, name)(*trees, sites[scale][symbol], rng)
            if child.tree != trees[0] and (blueprint := self.sampler.build(child.tree)):
                others = [one for rank, one in enumerate(ranked[:_TEACHERS]) if rank not in ranks]
                learner = self._learner(blueprint, child.origins, parents, others, rng)
                return Individual(blueprint, learner, Choice(name, scale, symbol))
        return self._newcomer(rng)  # the grammar has few trees, or few valid ones

    def _attempts(self, rng: np.random.Generator) -> Iterator[str]:
        """Operators to try in turn. Where crossover can make nothing new, mutation takes over."""
        if rng.random() < self.strategy.crossover:
            yield from ["cross"] * _ATTEMPTS
        mutations = [name for name in _MUTATION_ODDS if name in self.operators.symbols]
        for _ in range(_ATTEMPTS):
            yield draw(_MUTATION_ODDS, mutations, rng)

    def _learner(
        self,
        blueprint: Blueprint,
        origins: tuple[Origin, ...],
        parents: list[Individual],
        others: list[Individual],
        rng: np.random.Generator,
    ) -> Learner:
        transmission = self.strategy.transmission
        weights, known = inherit(
            blueprint,
            origins,
            [parent.donor for parent in parents if transmission != "off"],
            rng,
            [other.donor for other in others if transmission == "population"],
        )
        network = blueprint.network(weights)
        return Learner(network, self.optimizer.start(network, known, rng))

    def _reward(self) -> None:
        """A child's rank as its youth ends rewards the choice that made it, on any task alike."""
        scores = np.array([learner.fitness for learner in self.learners])
        for index, one in enumerate(self.population):
            if one.choice and one.learner.spells >= YOUTH:
                beaten = (scores < scores[index]).sum() + (scores == scores[index]).sum() / 2
                reinforce(self.qualities, one.choice, float(beaten / len(scores)))
                self.population[index] = one._replace(choice=None)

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
        if self.task.in_turn:
            after, spent = practise_in_turn(self.learners, optimizer, self.task, spells, halt)
            pairs = zip(self.population, after, strict=True)
            self.population = [one._replace(learner=learner) for one, learner in pairs]
            return spent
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
