"""Runs any algorithm. It alone owns budgets, restarts, noise and the best so far."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ngage.engine.randomness import new_stream
from ngage.engine.simd import Float32s
from ngage.network import Floats, Mask, Network
from ngage.optimizers.algorithm import Algorithm, Generations, Halt, Settings, State
from ngage.optimizers.individual import Effort, Individual
from ngage.optimizers.stagnation_kernels import note_scores
from ngage.optimizers.weights import widen
from ngage.tasks import Task
from ngage.tasks.evaluator import Evaluation
from ngage.tasks.monitor import monitor
from ngage.tasks.protocol import Cost, Episodic

_POPULATION_A_LEVEL = 1.08  # a factor

Watcher = Callable[[int, Float32s, Floats], None]
"""Told the number of each generation in a round, its population and their scores."""


@dataclass(frozen=True)
class Driver:
    name: str  # as `--optimizer` takes it
    kind: type[Algorithm]
    task: Task
    settings: Settings

    def start(self, network: Network, known: Mask, rng: np.random.Generator) -> Individual:
        """`known` marks the network's weights that are worth going on from."""
        arrays = self._algorithm(network).init(known, rng)
        searches = self.settings.population if self.kind.independent else 1
        state = State(arrays, new_stream(rng), np.full(searches, -math.inf), np.zeros(searches))
        return Individual(network, state=state)

    def compile(self, individual: Individual) -> None:
        state = individual.state.copy()
        self._algorithm(individual.network).compile(state)
        note_scores(np.zeros(len(state.levels)), state.levels, state.flat)

    def train(
        self, individual: Individual, generations: int, halt: Halt
    ) -> tuple[Individual, Effort]:
        """One round: the job that goes to a worker. The individual is left as it was."""
        state, task, driver = individual.state.copy(), self.task, self.for_training(individual)
        # Generations are of the usual population, so a larger one has fewer.
        budget = generations * self.settings.population
        population = min(driver.settings.population, budget)
        driver = replace(driver, settings=replace(driver.settings, population=population))
        best, estimate, effort = driver.run(state, individual.network, budget // population, halt)
        individual = replace(individual, state=state, age=individual.age + 1)
        # Float64 is slow, so only a contender gets it. A lucky estimate must not bar later ones.
        if (task.noise or estimate >= individual.estimate) and individual.fitness < task.ceiling:
            contender = widen(individual.network, best)
            individual = replace(individual, estimate=estimate)
            if not (isinstance(task, Episodic) and np.isfinite(best).all()):
                return individual.considering(contender, task), effort
            fitness, steps = task.judge(contender, individual.fitness)
            # With no gain, the noise may be hiding the way up.
            individual = individual.raised(bool(task.noise) and not fitness > individual.fitness)
            return individual.offered(contender, fitness), effort.plus(Effort(steps=steps))
        return individual, effort

    def for_training(self, individual: Individual) -> Driver:
        """With the individual's own scaling, and the population and episodes of its level."""
        if not isinstance(self.task, Episodic):
            return self
        population = self.settings.population * self.enlargement(individual)
        task = self.task.at_level(individual.network, individual.level)
        return replace(self, task=task, settings=replace(self.settings, population=population))

    def enlargement(self, individual: Individual) -> int:
        """The factor of its population, which grows with its level and with its weights."""
        if not (self.kind.resizable and isinstance(self.task, Episodic)):
            return 1
        size = max(1, len(individual.network.topology.trainable) / self.settings.population)
        return round(_POPULATION_A_LEVEL**individual.level * math.sqrt(size))

    def run(
        self,
        state: State,
        network: Network,
        generations: int,
        halt: Halt,
        watch: Watcher | None = None,
    ) -> Generations:
        """At least one generation, and at most so many. The state is changed in place."""
        algorithm, settings = self._algorithm(network), self.settings
        best, estimate, stagnant = None, -math.inf, float(state.flat.max())
        done = evaluations = steps = 0
        # An algorithm may ask for more vectors than it first did, so the budget is in both.
        most = (generations - 1) * settings.population
        while not done or (
            done < generations
            and evaluations <= most
            and estimate < settings.stop_at
            and not halt()
        ):
            if stagnant >= settings.restart_after:
                algorithm.restart(state, stale := state.flat >= settings.restart_after)
                state.levels[stale], state.flat[stale] = -math.inf, 0
            if found := algorithm.fused(state, generations - done, halt):
                score, effort, stagnant = found.score, found.effort, state.flat.max()
            else:
                population = algorithm.ask(state)
                scores, cost, fitted = self._evaluate(algorithm, population, state, halt)
                population = population if fitted is None else fitted
                effort = Effort(1, len(scores), cost + algorithm.steps)
                if len(scores) < len(population):  # a halt left some out
                    scores = np.append(scores, np.full(len(population) - len(scores), -math.inf))
                top, stagnant = note_scores(scores, state.levels, state.flat)
                if watch:
                    watch(done + 1, population, scores)
                score = float(scores[top])
                algorithm.tell(state, population, scores)
            # With noise, the latest best has come through the most selection.
            if best is None or score >= estimate or self.task.noise:
                best = found.best if found else algorithm.leader(state, population, top)
                estimate = score
            done, evaluations, steps = done + effort[0], evaluations + effort[1], steps + effort[2]
        assert best is not None
        return Generations(best, estimate, Effort(done, evaluations, steps))

    def _algorithm(self, network: Network) -> Algorithm:
        return self.kind(network, self.task, self.settings)

    def _evaluate(
        self, algorithm: Algorithm, population: Float32s, state: State, halt: Halt
    ) -> Evaluation:
        """Python may take long, or hang. So it gets a chunk at a time, and the run each best."""
        if self.task.cost is Cost.COMPILED:
            return algorithm.evaluator(population, state.stream)
        scores, steps, start = np.empty(0), 0, state.stream.copy()
        while len(scores) < len(population) and not (len(scores) and halt()):
            state.stream[:] = start  # so that every chunk meets the same episodes
            chunk = population[len(scores) :][: self.settings.chunk]
            more, cost, _ = algorithm.evaluator(chunk, state.stream)
            if (top := np.fmax.reduce(more)) > np.fmax.reduce(scores, initial=-math.inf):
                monitor().estimated(widen(algorithm.network, chunk[np.nanargmax(more)]), float(top))
            scores, steps = np.append(scores, more), steps + cost
        return Evaluation(scores, steps)
