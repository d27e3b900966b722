"""The outer loop: each generation varies some trees, and trains those that may still gain."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from ngage.designs.building import Built
from ngage.grammar import Phenotype, Sampler
from ngage.grammar.collector import collector_paused
from ngage.grammar.derivation.extraction import as_first_released
from ngage.grammar.derivation.sampling import Memory
from ngage.grammar.derivation.stored_trees import read_tree
from ngage.network import Network, file_format
from ngage.optimizers import stored_state
from ngage.optimizers.algorithm import Halt
from ngage.optimizers.driver import Driver
from ngage.optimizers.individual import Effort, Individual, fittest
from ngage.options import Options
from ngage.search.adaptation import Adaptation, Choice, Qualities, reinforce
from ngage.search.base import Round, Search
from ngage.search.breeding import Breeder, Member
from ngage.search.inheritance import inherit
from ngage.search.selection import BUILT_IN, MOST_KEPT, Candidate, find_selection
from ngage.search.shrinking import shrink
from ngage.search.streams import stream
from ngage.search.workers import Assignment, Workers
from ngage.tasks.protocol import Cost, check_fit

TURNOVER = 3  # one in so many of the others is replaced in each generation
SHRINKING_ROUNDS = 40  # of training with no smaller solution, after which a run gives up
SHRINKING_SHARE = 0.2  # or, where evaluations are costly, so much of what solving took
_LONGEST_REST = 10  # as a power of two, in generations
_LEAST_GAIN = 1e-3  # of a round that counts as one, where the task has no goal
OUTSIZE = 2  # times the median size


class Snapshot(NamedTuple):
    generation: int
    population: tuple[Member, ...]
    champion: Individual
    qualities: Qualities
    sampler: Memory
    can_shrink: bool


class TopologySearch(Search):
    """Its rounds are generations of trees."""

    def __init__(
        self,
        sampler: Sampler,
        driver: Driver,
        workers: Workers,
        options: Options,
        starts: Sequence[Built] = (),
    ) -> None:
        self.sampler, self.driver, self.workers, self.options = sampler, driver, workers, options
        self.seed, self.size = options["seed"] or 0, options["population"] or 0
        self.breeder = Breeder(sampler, driver, options)
        self.adaptation = Adaptation(options, sampler.family, self.breeder.operators.symbols)
        self.generation, self.can_shrink = 0, True
        self.qualities: Qualities = {}
        self._starts = starts
        self._select = find_selection(options["selection"] or driver.settings.selection)
        self._own_selection = self._select not in BUILT_IN.values()
        self.population = [
            self.breeder.given(start, stream(self.seed, 0, index))
            for index, start in enumerate(starts)
        ] or [self.breeder.newcomer(stream(self.seed, 0, 0))]
        self.champion = self.population[0].individual

    @property
    def invalid(self) -> dict[str, int]:
        return self.sampler.invalid

    @property
    def individuals(self) -> list[Individual]:
        return [one.individual for one in self.population]

    @property
    def probabilities(self) -> dict[str, float]:
        if self.options["random_search"]:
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
        if self._starts and not self.generation:
            self.rescore()
            self.champion = fittest(*self.individuals)

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Round:
        survivors = self._survivors()
        probabilities = self.adaptation.at(self.generation, self.qualities)
        breeding = (self.generation or self._starts) and not self.options["random_search"]
        self.population = list(survivors)
        resting = {at for at, one in enumerate(survivors) if self._rests(one)}
        # Children take the turns of those that rest. A user's selection may keep any number.
        places = self.size + len(resting)
        if self._own_selection and any(map(self._is_grown, survivors)):
            places = max(places, len(survivors) + 1 + self.size // TURNOVER)
        with collector_paused():
            while len(self.population) < places and not halt():
                rng = stream(self.seed, self.generation, len(self.population))
                self.population.append(
                    self.breeder.child(survivors, probabilities, rng)
                    if breeding
                    else self.breeder.newcomer(rng)
                )
        allotted, whole = self._allot(self.population, evaluations, resting)
        self.population, effort = self._train(self.population, allotted, halt)
        self._reward()
        self.champion = fittest(self.champion, *self.individuals)
        self.generation += 1
        return Round(effort._replace(generations=1), whole)

    def shrink(self, spent: int, evaluations: float, halt: Halt) -> Round:
        def train(members: list[Member], evaluations: float) -> tuple[list[Member], Effort]:
            if halt() or not members:
                return members, Effort()
            return self._train(members, self._allot(members, evaluations)[0], halt)

        settings = self.driver.settings
        patience: float = SHRINKING_ROUNDS * settings.population * settings.generations
        if self.task.cost is not Cost.COMPILED:
            patience = min(patience, spent * SHRINKING_SHARE)
        at = max(range(len(self.population)), key=lambda i: self.individuals[i].sort_key)
        self.population[at], effort = shrink(
            self.population[at],
            self.population,
            self.breeder,
            self.adaptation.at(self.generation, self.qualities),
            train,
            patience,
            min(3 * patience, evaluations),
            stream(self.seed, self.generation, 0),
        )
        if self.population[at].size < self.champion.network.topology.size:
            self.champion = self.individuals[at]
        self.generation, self.can_shrink = self.generation + 1, False
        return Round(effort._replace(generations=1), effort.evaluations + patience <= evaluations)

    def rescore(self) -> None:
        super().rescore()
        self.population = [
            one._replace(individual=one.individual.rescored(self.task)) for one in self.population
        ]

    def snapshot(self) -> Snapshot:
        population, qualities = tuple(self.population), dict(self.qualities)
        memory = self.sampler.memory
        return Snapshot(
            self.generation, population, self.champion, qualities, memory, self.can_shrink
        )

    def pack(self, snapshot: Snapshot) -> dict[str, Any]:
        return {
            "generation": snapshot.generation,
            "population": [
                {
                    "tree": phenotype.tree,
                    "choice": choice,
                    "flat_rounds": flat,
                    **stored_state.pack(individual),
                }
                for phenotype, individual, choice, flat in snapshot.population
            ],
            "champion": self.pack_network(snapshot.champion.network),
            "fitness": snapshot.champion.fitness,
            "qualities": list(snapshot.qualities.items()),
            "sampler": snapshot.sampler._asdict(),
            "can_shrink": snapshot.can_shrink,
        }

    def restore(self, packed: dict[str, Any]) -> None:
        if not 0 < len(packed["population"]) <= 2 * self.size + self._own_selection * MOST_KEPT:
            raise ValueError("its population is not of the run's size")
        self.generation = int(packed["generation"])
        self.population = [self._unpack_member(each) for each in packed["population"]]
        champion = self.unpack_network(packed["champion"])
        self.champion = Individual(champion, float(packed["fitness"]))
        self.qualities = {tuple(key): float(quality) for key, quality in packed["qualities"]}
        if not all(abs(quality) <= 1 for quality in self.qualities.values()):
            raise ValueError("it has a reward that is out of range")
        self.sampler.recall(packed["sampler"])
        self.can_shrink = bool(
            packed.get("can_shrink", not self.task.solved(self.champion.fitness))
        )

    def pack_network(self, network: Network) -> Any:
        return network.to_dict()

    def unpack_network(self, packed: Any) -> Network:
        network = Network(*file_format.decode(packed))
        check_fit(network, self.task)
        return network

    def _unpack_member(self, packed: dict[str, Any]) -> Member:
        phenotype = self.sampler.build(read_tree(self.sampler.family, packed["tree"]))
        if phenotype is None:
            raise ValueError("it holds a tree that makes no network")
        choice = packed["choice"] and Choice(*map(str, packed["choice"]))
        if "spells" in packed:  # of version 2
            whole = as_first_released(phenotype.family, phenotype.tree)
            if whole.topology != phenotype.topology:
                return self._carried_over(whole, whole.network(packed["weights"]), phenotype)
        individual = stored_state.unpack(packed, phenotype.network(packed["weights"]), self.driver)
        return Member(phenotype, individual, choice or None, int(packed.get("flat_rounds", 0)))

    def _carried_over(self, whole: Phenotype, network: Network, phenotype: Phenotype) -> Member:
        """Its weights stay, but its optimiser's state was for another topology."""
        rng, same = stream(self.seed), [(0, at) for at in range(len(whole.tree))]
        weights, known = inherit(phenotype, same, [(whole, network.weights)], rng)
        for index, value in phenotype.tuned_genes.items():
            weights[index], known[index] = value, True
        member = self.breeder.given(Built(phenotype, weights, known, adapted=False), rng)
        return member._replace(individual=member.individual.rescored(self.task))

    def _survivors(self) -> list[Member]:
        """The population, best first and ties at random, less the worst of the unprotected."""
        rng = stream(self.seed, self.generation)
        order = rng.permutation(len(self.population))
        ranked = sorted(
            (self.population[i] for i in order),
            key=lambda one: one.individual.sort_key,
            reverse=True,
        )
        grown = [rank for rank, one in enumerate(ranked) if self._is_grown(one)]
        places = min(len(grown), self.size - (len(ranked) - len(grown)))
        candidates = [
            Candidate(one.individual.network, one.individual.fitness, one.size)
            for one in map(ranked.__getitem__, grown)
        ]
        count = max(1, places - (places + 1) // TURNOVER)
        kept = self._select(candidates, count, rng) if grown else ()
        replaced = set(grown).difference(grown[at] for at in kept)
        return [one for rank, one in enumerate(ranked) if rank not in replaced]

    def _rests(self, member: Member) -> bool:
        """The longer its training has gained nothing, the more seldom it gets another round."""
        flat = member.flat_rounds * self.driver.settings.growing
        return flat > 0 and bool(self.generation % 2 ** min(flat + 1, _LONGEST_REST))

    def _is_grown(self, member: Member) -> bool:
        return member.individual.age >= self.driver.settings.trial_rounds

    def _reward(self) -> None:
        """A child's rank when its protection ends rewards the choice that made it."""
        scores = np.array([individual.fitness for individual in self.individuals])
        for index, one in enumerate(self.population):
            if one.choice and self._is_grown(one):
                beaten = (scores < scores[index]).sum() + (scores == scores[index]).sum() / 2
                reinforce(self.qualities, one.choice, float(beaten / len(scores)))
                self.population[index] = one._replace(choice=None)

    def _allot(
        self, members: list[Member], evaluations: float, resting: Container[int] = ()
    ) -> tuple[list[int], bool]:
        """Generations for each tree, and whether the budget allowed all that were wanted.

        An outsize tree gets fewer, so that it cannot hog the time.
        """
        sizes = np.array([one.size for one in members])
        shares = np.minimum(1, OUTSIZE * np.median(sizes) / sizes)
        shares[[at for at in range(len(members)) if at in resting]] = 0
        wanted = np.ceil(self.driver.settings.generations * shares).cumsum()
        affordable = evaluations / self.driver.settings.population
        granted = np.floor(wanted * min(affordable, wanted[-1]) / max(1, wanted[-1]))
        return [int(each) for each in np.diff(granted, prepend=0)], bool(affordable >= wanted[-1])

    def _train(
        self, members: list[Member], allotted: list[int], halt: Halt
    ) -> tuple[list[Member], Effort]:
        """The smallest go first. Where they are trained serially, the first solution ends it."""
        trained, task, total = list(members), self.task, Effort()
        order = sorted(range(len(members)), key=lambda i: members[i].size)
        assignments = {
            i: Assignment(members[i].individual, allotted[i]) for i in order if allotted[i]
        }
        for index, individual, effort in self.workers.train(assignments, halt):
            gained = individual.fitness > members[index].individual.fitness + _LEAST_GAIN * (
                task.goal is None
            )
            flat = 0 if gained else members[index].flat_rounds + 1
            trained[index] = members[index]._replace(individual=individual, flat_rounds=flat)
            total = total.plus(effort)
            was_solved = task.solved(members[index].individual.fitness)
            if (
                task.solved(individual.fitness)
                and not was_solved
                and task.cost is not Cost.COMPILED
            ):
                break
        return trained, total
