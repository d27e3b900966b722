"""The EA of Bodén, Jacobsson and Ziemke, on the weights of one topology."""

import math
from dataclasses import dataclass

import numpy as np

from ngage.engine.randomness import new_stream
from ngage.errors import NgageError
from ngage.learning.gaussian_kernels import BEST, Breeding, State, run_generations
from ngage.learning.protocol import Halt, Spell
from ngage.network import Network, Topology, WeightKind
from ngage.network.weights import draw_weights
from ngage.tasks import Task

MAX_POPULATION_WEIGHTS = 150_000_000
_WEIGHT_STEPS_PER_CALL = 500_000_000  # some tens of milliseconds


@dataclass(frozen=True, kw_only=True)
class GaussianEA:
    """An elite is kept; the rest are its members, chosen by rank, plus noise of fixed sigma."""

    population: int = 128  # fills whole vectors
    elite: int = 25
    sigma: float = 0.5
    patience: float = 100  # flat generations before a restart; infinity for none
    stop_at: float = math.inf  # an estimate that ends a spell
    spell: int = 100

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        specs = network.topology.specs
        if self.population * len(specs) > MAX_POPULATION_WEIGHTS:
            raise NgageError(
                f"{self.population:,} vectors of {len(specs):,} weights are past the limit of "
                f"{MAX_POPULATION_WEIGHTS:,} weights in a population"
            )
        population = draw_weights(specs, rng, self.population)
        kept = known | np.array([not spec.trainable for spec in specs], bool)
        population[:, kept] = network.weights[kept]
        noisy = known & np.array([spec.kind is WeightKind.REAL for spec in specs], bool)
        population[1:, noisy] += rng.normal(0, self.sigma, (self.population - 1, noisy.sum()))
        with np.errstate(over="ignore"):
            singles = population.astype(np.float32)
        marks = np.array([-math.inf, -math.inf, 0])
        return State(singles, singles[0].copy(), marks, new_stream(rng))

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        topology = network.topology
        breeding, scorer = self._breeding(topology), task.scorer(topology)
        stride = 1 + _WEIGHT_STEPS_PER_CALL // (self.population * scorer.steps * topology.size)
        state.marks[BEST] = -math.inf
        done = 0
        while done < generations and state.marks[BEST] < self.stop_at:
            todo = min(stride, generations - done)
            done += run_generations(breeding, state, *scorer[:3], todo, self.stop_at)
            if halt():
                break

        weights, trainable = network.weights.copy(), list(topology.trainable)
        weights[trainable] = state.best[trainable]
        evaluations = done * self.population
        estimate = float(state.marks[BEST])
        return Spell(state, weights, estimate, done, evaluations, evaluations * scorer.steps)

    def _breeding(self, topology: Topology) -> Breeding:
        specs = topology.specs
        reals, integers = (
            np.array([at for at, spec in enumerate(specs) if spec.kind is kind], np.int64)
            for kind in (WeightKind.REAL, WeightKind.INT)
        )
        with np.errstate(over="ignore"):
            low = np.array([spec.low for spec in specs], np.float32)
            high = np.array([spec.high for spec in specs], np.float32)
        return Breeding(
            float(self.sigma), self.elite, float(self.patience), reals, integers, low, high
        )
