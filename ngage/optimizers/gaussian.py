"""The EA of Bodén, Jacobsson and Ziemke, on the weights of one topology."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ngage.engine.randomness import new_stream
from ngage.network import Network, Topology
from ngage.optimizers.gaussian_kernels import BEST, Breeding, State, run_generations, tell
from ngage.optimizers.population import initialise, kinds_of, widen
from ngage.optimizers.protocol import GradientFree, Halt, Spell
from ngage.optimizers.scoring import score_generation
from ngage.tasks import Task
from ngage.tasks.evaluator import CompiledEvaluator

_WEIGHT_STEPS_PER_CALL = 500_000_000  # some tens of milliseconds


@dataclass(frozen=True, kw_only=True)
class GaussianEA(GradientFree):
    """An elite is kept; the rest are its members, chosen by rank, plus noise of fixed sigma."""

    name: ClassVar[str] = "gaussian"
    population: int = 128  # fills whole vectors
    elite: int = 25
    sigma: float = 0.5
    patience: float = 100  # flat generations before a restart; infinity for none
    stop_at: float = math.inf  # an estimate that ends a spell
    spell: int = 100

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        population = initialise(network, known, self.population, self.sigma, rng)
        marks = np.array([-math.inf, -math.inf, 0])
        return State(population, population[0].copy(), marks, new_stream(rng))

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        topology = network.topology
        breeding, evaluator = self._breeding(topology), task.evaluator(topology, self.population)
        state.marks[BEST] = -math.inf
        done = evaluations = steps = 0
        while done < generations and state.marks[BEST] < self.stop_at and not (done and halt()):
            if isinstance(evaluator, CompiledEvaluator):
                cost = self.population * evaluator.steps
                todo = min(1 + _WEIGHT_STEPS_PER_CALL // (cost * topology.size), generations - done)
                ran = run_generations(breeding, state, *evaluator[:3], todo, self.stop_at)
                done, steps = done + ran, steps + ran * cost
                evaluations += ran * self.population
            else:
                scored = score_generation(
                    task, network, evaluator, state.population, state.stream, halt
                )
                done, steps = done + 1, steps + scored.steps
                evaluations += scored.evaluations
                if task.noisy:  # the latest best has come through the most selection
                    state.marks[BEST] = -math.inf
                tell(breeding, state, scored.scores)
        weights, estimate = widen(network, state.best), float(state.marks[BEST])
        return Spell(state, weights, estimate, done, evaluations, steps)

    def _breeding(self, topology: Topology) -> Breeding:
        specs, kinds = topology.specs, kinds_of(topology)
        reals, integers = np.flatnonzero(kinds.real), np.flatnonzero(kinds.integer)
        with np.errstate(over="ignore"):
            low = np.array([spec.low for spec in specs], np.float32)
            high = np.array([spec.high for spec in specs], np.float32)
            sigmas = (self.sigma * kinds.trainable).astype(np.float32)
        return Breeding(sigmas, self.elite, float(self.patience), reals, integers, low, high)
