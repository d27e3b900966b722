"""CMA-ES from the `cmaes` package, on the weights of one topology."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from cmaes import CMA, SepCMA

from ngage.engine.randomness import Stream, generator_from, new_stream
from ngage.engine.simd import Float32s
from ngage.network import Floats, Network, WeightKind
from ngage.optimizers.population import initialise, widen
from ngage.optimizers.protocol import GradientFree, Halt, Spell
from ngage.optimizers.scoring import score_generation
from ngage.tasks import Task

LEAST_POPULATION = 4  # with fewer, the library's learning rates are not defined
# Past this, a full covariance wakes the threads of BLAS, which would fight the workers.
MOST_WEIGHTS_FULL = 25
_LEAST_DIMENSIONS = 2  # spare ones stand for no weight
_LARGEST = 1e30  # the library refuses values from 1e32 on


# The library keeps what it learns in private attributes, and its own pickling rounds them.
_LEARNED = {
    "mean": "_mean",
    "sigma": "_sigma",
    "covariance": "_C",
    "sigma_path": "_p_sigma",
    "covariance_path": "_pc",
    "recent_ranks": "_funhist_values",
    "age": "_g",
}


@dataclass
class State:
    mean: Floats
    sigma: float
    covariance: Floats  # with many weights, only its diagonal
    sigma_path: Floats
    covariance_path: Floats
    recent_ranks: Floats
    age: int  # generations since the last restart
    stream: Stream
    level: float = -math.inf  # the top score since then
    flat: int = 0  # generations since that score


@dataclass(frozen=True, kw_only=True)
class CovarianceES(GradientFree):
    """A normal distribution learns its mean and shape; with many weights, only its diagonal."""

    name: ClassVar[str] = "cma"
    population: int = 32
    sigma: float = 1.0  # at the start; it adapts
    patience: float = 50  # flat generations before a restart; infinity for none
    stop_at: float = math.inf  # an estimate that ends a spell
    spell: int = 20

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        trainable = list(network.topology.trainable)
        mean = np.zeros(max(_LEAST_DIMENSIONS, len(trainable)))
        # Only the first vector is used; asking for all applies the limit on a population.
        mean[: len(trainable)] = initialise(network, known, self.population, 0, rng)[0, trainable]
        mean = mean.clip(-_LARGEST, _LARGEST)
        state = State(**_learned(self._strategy(mean)), stream=new_stream(rng))
        state.recent_ranks[:] = 0  # the library leaves them as it found the memory
        return state

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        evaluator = task.evaluator(network.topology, self.population)
        decode, rng = _Decoder(network), generator_from(state.stream)
        strategy = self._revived(state)
        best, estimate = decode(state.mean[np.newaxis], rng)[0], -math.inf
        done = evaluations = steps = 0
        while done < generations and estimate < self.stop_at and not (done and halt()):
            points = self._ask(strategy, rng)
            population = decode(points, rng)
            scored = score_generation(task, network, evaluator, population, state.stream, halt)
            done, steps = done + 1, steps + scored.steps
            evaluations += scored.evaluations
            if scored.scores.max() >= estimate or task.noisy:
                best, estimate = population[scored.scores.argmax()], float(scored.scores.max())
            state.flat = 0 if scored.scores.max() > state.level else state.flat + 1
            state.level = max(state.level, float(scored.scores.max()))
            if _tell(strategy, points, scored.scores, rng) or state.flat >= self.patience:
                state = self.start(network, np.zeros(len(network.weights), bool), rng)
                strategy = self._revived(state)
        state = replace(state, **_learned(strategy))
        return Spell(state, widen(network, best), estimate, done, evaluations, steps)

    def _strategy(self, mean: Floats) -> CMA | SepCMA:
        kind = CMA if len(mean) <= MOST_WEIGHTS_FULL else SepCMA
        return kind(mean, self.sigma, seed=0, population_size=self.population)

    def _revived(self, state: State) -> CMA | SepCMA:
        strategy = self._strategy(np.zeros(len(state.mean)))
        for ours, theirs in _LEARNED.items():
            setattr(strategy, theirs, getattr(state, ours))
        return strategy

    def _ask(self, strategy: CMA | SepCMA, rng: np.random.Generator) -> Floats:
        strategy.reseed_rng(int(rng.integers(2**32)))
        points = np.array([strategy.ask() for _ in range(self.population)])
        if not strategy.generation:
            points[0] = strategy.mean  # inherited weights are tried as they are
        return points.clip(-_LARGEST, _LARGEST)


def _learned(strategy: CMA | SepCMA) -> dict[str, Any]:
    learned = {ours: getattr(strategy, theirs) for ours, theirs in _LEARNED.items()}
    return learned | {"sigma": float(learned["sigma"])}


def _tell(strategy: CMA | SepCMA, points: Floats, scores: Floats, rng: np.random.Generator) -> bool:
    """Update the distribution, and say whether it has collapsed or blown up."""
    order = np.lexsort((rng.random(len(scores)), -scores))  # ties fall at random
    with np.errstate(all="ignore"):
        strategy.tell([(points[index], rank) for rank, index in enumerate(order)])
        # `should_stop` decomposes the covariance, and raises if that has overflowed.
        return not np.isfinite(_learned(strategy)["covariance"]).all() or strategy.should_stop()


class _Decoder:
    """From points of the distribution to legal weight vectors."""

    def __init__(self, network: Network) -> None:
        specs = network.topology.specs
        self._weights, self._trainable = network.weights, list(network.topology.trainable)
        self._integers = [at for at, spec in enumerate(specs) if spec.kind is WeightKind.INT]
        self._low = np.array([specs[at].low for at in self._integers])
        self._high = np.array([specs[at].high for at in self._integers])

    def __call__(self, points: Floats, rng: np.random.Generator) -> Float32s:
        vectors = np.tile(self._weights, (len(points), 1))
        vectors[:, self._trainable] = points[:, : len(self._trainable)]
        if self._integers:
            # Rounding at random lets an integer move under any sigma.
            moved = vectors[:, self._integers] + rng.random((len(points), len(self._integers)))
            vectors[:, self._integers] = np.floor(moved).clip(self._low, self._high)
        with np.errstate(over="ignore"):
            return vectors.astype(np.float32)
