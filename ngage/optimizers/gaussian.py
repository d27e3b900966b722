"""The EA of Bodén, Jacobsson and Ziemke."""

from functools import cached_property

import numpy as np

from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Floats, Mask
from ngage.optimizers import gaussian_kernels as kernels
from ngage.optimizers.algorithm import Algorithm, Arrays, Generations, Halt, Settings, State
from ngage.optimizers.individual import Effort
from ngage.optimizers.weights import initialise, kinds_of
from ngage.tasks import Task
from ngage.tasks.evaluator import CompiledEvaluator

_WEIGHT_STEPS_PER_CALL = 500_000_000  # some tens of milliseconds


def _elite(settings: Settings) -> int:
    return settings.elite or max(1, settings.population // 5)


class GaussianEA(Algorithm):
    """An elite is kept; the rest are its members, chosen by rank, plus noise of fixed sigma."""

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        population = initialise(
            self.network, known, self.settings.population, self.settings.sigma, rng
        )
        return {"population": population, "ranked": np.zeros(1, np.int64)}

    def ask(self, state: State) -> Float32s:
        kernels.ask(self._breeding, self._population(state))
        return state.arrays["population"]

    def tell(self, state: State, population: Float32s, scores: Floats) -> None:
        state.arrays["population"] = population
        kernels.tell(self._breeding, self._population(state), scores)

    def restart(self, state: State, stale: Mask) -> None:
        kernels.restart(self._breeding, self._population(state))

    def leader(self, state: State, population: Float32s, top: int) -> Float32s:
        return np.array(population[0])  # the ranking has broken ties at random

    def fused(self, state: State, generations: int, halt: Halt) -> Generations | None:
        if not isinstance(evaluator := self.evaluator, CompiledEvaluator):
            return None
        settings, best = self.settings, state.arrays["population"][0].copy()
        cost = settings.population * evaluator.steps
        most = min(1 + _WEIGHT_STEPS_PER_CALL // (cost * self.network.topology.size), generations)
        limits = most, settings.stop_at, float(settings.restart_after)
        done, score = kernels.run_generations(
            self._breeding,
            self._population(state),
            *evaluator[:3],
            state.levels,
            state.flat,
            best,
            *limits,
        )
        return Generations(best, score, Effort(done, done * settings.population, done * cost))

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        if (elite := _elite(settings)) >= settings.population:
            raise NgageError(
                f"the elite of {elite} must be fewer than the {settings.population} weight vectors"
            )

    def _population(self, state: State) -> kernels.Population:
        return kernels.Population(state.arrays["population"], state.arrays["ranked"], state.stream)

    @cached_property
    def _breeding(self) -> kernels.Breeding:
        kinds = kinds_of(self.network.topology)
        reals, integers = np.flatnonzero(kinds.real), np.flatnonzero(kinds.integer)
        with np.errstate(over="ignore"):
            sigmas = (self.settings.sigma * kinds.trainable).astype(np.float32)
        return kernels.Breeding(
            sigmas, _elite(self.settings), reals, integers, kinds.low, kinds.high
        )
