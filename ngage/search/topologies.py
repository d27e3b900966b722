"""The outer loop: each generation varies some trees, and gives every tree a spell of learning."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ngage.grammar import Sampler
from ngage.grammar.collector import collector_paused
from ngage.grammar.sampling import Memory
from ngage.grammar.stored_trees import read_tree
from ngage.network import Network, file_format
from ngage.optimizers import Effort, Halt, Individual, Optimizer
from ngage.optimizers.workers import Assignment, Workers
from ngage.search.adaptation import Adaptation, Choice, Qualities, reinforce
from ngage.search.breeding import Breeder, Member
from ngage.search.front import select
from ngage.search.protocol import Round
from ngage.search.strategy import Strategy
from ngage.search.streams import stream
from ngage.tasks import Task, check_fit

YOUTH = 3  # spells during which a topology cannot be replaced
TURNOVER = 3  # one in so many of the others is replaced in each generation
OUTSIZE = 2  # times the median size


class Snapshot(NamedTuple):
    generation: int
    population: tuple[Member, ...]
    champion: Individual
    qualities: Qualities
    sampler: Memory


class TopologySearch:
    """A `Search` whose rounds are generations of trees."""

    def __init__(
        self,
        sampler: Sampler,
        task: Task,
        optimizer: Optimizer,
        seed: int,
        *,
        size: int,
        workers: Workers,
        strategy: Strategy,
    ) -> None:
        self.sampler, self.task, self.optimizer = sampler, task, optimizer
        self.seed, self.size, self.workers, self.strategy = seed, size, workers, strategy
        self.breeder = Breeder(sampler, optimizer, strategy)
        self.adaptation = Adaptation(strategy, sampler.family, self.breeder.operators.symbols)
        self.patience = task.patience
        self.rivals: list[Individual] = []
        self.generation = 0
        self.qualities: Qualities = {}
        self.population = [self.breeder.newcomer(stream(seed, 0, 0))]
        self.champion = self.population[0].learner

    @property
    def invalid(self) -> dict[str, int]:
        return self.sampler.invalid

    @property
    def learners(self) -> list[Individual]:
        return [individual.learner for individual in self.population]

    @property
    def probabilities(self) -> dict[str, float]:
        if self.strategy.random_search:
            return {}
        return {
            f"{operator}:{aspect}:{name}": probability
            for operator, own in self.adaptation.at(self.generation, self.qualities).items()
            for aspect, shares in own._asdict().items()
            for name, probability in shares.items()
        }

    @property
    def rule_use(self) -> dict[str, float]:
        uses = Counter(node.rule for one in self.population for node in one.phenotype.tree)
        labels = self.sampler.family.labels
        return {label: uses[rule] / len(self.population) for rule, label in labels.items()}

    def begin(self) -> None:
        """It is given no network."""

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Round:
        survivors = self._survivors()
        probabilities = self.adaptation.at(self.generation, self.qualities)
        breeding = self.generation and not self.strategy.random_search
        self.population = list(survivors)
        with collector_paused():
            while len(self.population) < self.size and not halt():
                rng = stream(self.seed, self.generation, len(self.population))
                self.population.append(
                    self.breeder.child(survivors, probabilities, rng)
                    if breeding
                    else self.breeder.newcomer(rng)
                )
        spells, whole = self._spells(evaluations)
        effort = self._learn(spells, halt)
        self._reward()
        self.champion = max([self.champion, *self.learners], key=lambda learner: learner.sort_key)
        self.generation += 1
        return Round(effort._replace(generations=1), whole)

    def rescore(self) -> None:
        self.champion = self.champion.rescored(self.task)
        self.population = [
            one._replace(learner=one.learner.rescored(self.task)) for one in self.population
        ]

    def snapshot(self) -> Snapshot:
        population, qualities = tuple(self.population), dict(self.qualities)
        return Snapshot(self.generation, population, self.champion, qualities, self.sampler.memory)

    def pack(self, snapshot: Snapshot) -> dict[str, Any]:
        return {
            "generation": snapshot.generation,
            "population": [
                {"tree": phenotype.tree, "choice": choice, **learner.pack()}
                for phenotype, learner, choice in snapshot.population
            ],
            "champion": self.pack_network(snapshot.champion.network),
            "fitness": snapshot.champion.fitness,
            "qualities": list(snapshot.qualities.items()),
            "sampler": snapshot.sampler._asdict(),
        }

    def restore(self, packed: dict[str, Any]) -> None:
        if not 0 < len(packed["population"]) <= self.size:
            raise ValueError("its population is not of the run's size")
        self.generation = int(packed["generation"])
        self.population = [self._unpack_individual(each) for each in packed["population"]]
        champion = self.unpack_network(packed["champion"])
        self.champion = Individual(champion, None, float(packed["fitness"]))
        self.qualities = {tuple(key): float(quality) for key, quality in packed["qualities"]}
        if not all(abs(quality) <= 1 for quality in self.qualities.values()):
            raise ValueError("it has a reward that is out of range")
        self.sampler.recall(packed["sampler"])

    def pack_network(self, network: Network) -> Any:
        return network.to_dict()

    def unpack_network(self, packed: Any) -> Network:
        network = Network(*file_format.decode(packed))
        check_fit(network, self.task)
        return network

    def _unpack_individual(self, packed: dict[str, Any]) -> Member:
        phenotype = self.sampler.build(read_tree(self.sampler.family, packed["tree"]))
        if phenotype is None:
            raise ValueError("it holds a tree that makes no network")
        learner = Individual.unpack(packed, phenotype.network(packed["weights"]), self.optimizer)
        choice = packed["choice"] and Choice(*map(str, packed["choice"]))
        return Member(phenotype, learner, choice or None)

    def _survivors(self) -> list[Member]:
        """The population, best first and ties at random, less the worst of those past youth."""
        order = stream(self.seed, self.generation).permutation(len(self.population))
        ranked = sorted(
            (self.population[i] for i in order), key=lambda one: one.learner.sort_key, reverse=True
        )
        grown = [rank for rank, one in enumerate(ranked) if one.learner.spells >= YOUTH]
        count = len(grown) - (len(grown) + 1) // TURNOVER
        kept = grown[:count]
        if self.strategy.selection == "nsga2":
            sort_keys = [ranked[rank].learner.sort_key for rank in grown]
            kept = [grown[at] for at in select(sort_keys, count)] or kept  # none may be finite
        replaced = set(grown).difference(kept)
        return [one for rank, one in enumerate(ranked) if rank not in replaced]

    def _reward(self) -> None:
        """A child's rank as its youth ends rewards the choice that made it, on any task alike."""
        scores = np.array([learner.fitness for learner in self.learners])
        for index, one in enumerate(self.population):
            if one.choice and one.learner.spells >= YOUTH:
                beaten = (scores < scores[index]).sum() + (scores == scores[index]).sum() / 2
                reinforce(self.qualities, one.choice, float(beaten / len(scores)))
                self.population[index] = one._replace(choice=None)

    def _spells(self, evaluations: float) -> tuple[list[int], bool]:
        """Generations for each tree, and whether the budget allowed all that were wanted.

        An outsize tree gets fewer, so that it cannot hog the time.
        """
        sizes = np.array([one.phenotype.topology.size for one in self.population])
        shares = np.minimum(1, OUTSIZE * np.median(sizes) / sizes)
        wanted = np.ceil(self.optimizer.spell * shares).cumsum()
        affordable = evaluations / self.optimizer.population
        granted = np.floor(wanted * min(affordable, wanted[-1]) / wanted[-1])
        return [int(spell) for spell in np.diff(granted, prepend=0)], bool(affordable >= wanted[-1])

    def _learn(self, spells: list[int], halt: Halt) -> Effort:
        """Where a task takes them in turn, the smallest go first, until one of them solves it."""
        learners, task, total = self.learners, self.task, Effort()
        order = sorted(range(len(learners)), key=lambda i: learners[i].network.topology.size)
        assignments = {i: Assignment(learners[i], spells[i]) for i in order if spells[i]}
        for index, learner, effort in self.workers.practise(assignments, halt):
            self.population[index] = self.population[index]._replace(learner=learner)
            total = total.plus(effort)
            newly_solved = task.solved(learner.fitness) and not task.solved(learners[index].fitness)
            if newly_solved and task.serial:
                break
        return total
