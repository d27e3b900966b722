"""CMA-ES: its state, and its learning rates, which are those of Hansen's tutorial (2016)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Floats, Mask
from ngage.optimizers.algorithm import Arrays, Settings, State
from ngage.optimizers.cma_kernels import LARGEST, SMALLEST, Rates, learn, shape
from ngage.optimizers.external import External
from ngage.optimizers.weights import kinds_of
from ngage.tasks import Task
from ngage.tasks.protocol import Noise

LEAST_POPULATION = 4  # with fewer, the learning rates are not defined
MOST_WEIGHTS_FULL = 100  # past this, a full covariance takes too long to learn and to factor
_AVERAGING = 0.3  # the part of the latest mean, in the average over a round
_PATHS = ("sigma_path", "covariance_path")


@cache
def _rates(n: int, size: int, share: float) -> tuple[Floats, Rates]:
    """Equations 49 to 58. The weights are by rank, and only that share is positive.

    A diagonal learns (n + 2) / 3 times as fast (Ros and Hansen, 2008).
    """
    raw = math.log(max(2, size * share) + 0.5) - np.log(np.arange(1, size + 1))
    good, bad = raw.clip(0), raw.clip(None, 0)
    mu_eff, mu_bad = (each.sum() ** 2 / (each**2).sum() for each in (good, bad))
    speed = 1 if n <= MOST_WEIGHTS_FULL else (n + 2) / 3
    c_1 = speed * 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, speed * 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    active = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
    weights = good / good.sum() - (speed == 1) * active * bad / bad.sum()
    c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    return weights, Rates(*map(float, (mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)))


def _normals(count: int, n: int, rng: np.random.Generator) -> Floats:
    """Mirrored pairs, at right angles as far as n allows (Wang, Emmerich and Bäck, 2014)."""
    half = rng.normal(size=(math.ceil(count / 2), n))
    directions, triangle = np.linalg.qr(half[:n].T)
    half[:n] = (directions * np.copysign(np.linalg.norm(half[:n], axis=1), triangle.diagonal())).T
    return np.vstack([half, -half])[:count]


def _ranked(scores: Floats) -> NDArray[np.intp]:
    """The better of each pair come first. Both would cancel, and shrink the step for no reason."""
    order = np.argsort(-scores, kind="stable")
    better = np.unique(order % math.ceil(len(scores) / 2), return_index=True)[1]
    return np.append(order[np.sort(better)], np.delete(order, better))


def _factor(covariance: Floats, normals: Floats) -> Floats:
    """Also turns the normals into steps."""
    shape(matrix := np.atleast_2d(covariance), factor := np.empty_like(matrix), normals)
    return factor


@dataclass(frozen=True)
class CmaEs:
    """A normal distribution learns its mean and shape; with many weights, only its diagonal."""

    population: int
    sigma: float  # at the start; it adapts
    parents: float = 0.5

    def init(self, weights: Floats, rng: np.random.Generator | None) -> Arrays:
        n = len(weights)
        return {
            "mean": np.nan_to_num(weights).clip(-LARGEST, LARGEST),
            "sigma": np.array(min(float(self.sigma), LARGEST)),
            "covariance": np.eye(n) if n <= MOST_WEIGHTS_FULL else np.ones(n),
            "sigma_path": np.zeros(n),
            "covariance_path": np.zeros(n),
            "age": np.array(0),
        }

    def ask(self, state: Arrays, rng: np.random.Generator) -> Floats:
        normals = _normals(self.population, len(state["mean"]), rng)
        normals[0] *= state["age"] > 0  # inherited weights are tried as they are
        _factor(state["covariance"], normals)
        return np.asarray(state["mean"] + state["sigma"] * normals)

    def tell(self, state: Arrays, population: Floats, scores: Floats) -> Arrays:
        mean, sigma, age = state["mean"], state["sigma"], int(state["age"]) + 1
        weights, rates = _rates(len(mean), len(population), self.parents)
        steps = (population[_ranked(scores)] - mean) / sigma
        learned = {name: state[name].copy() for name in ("covariance", *_PATHS)}
        covariance, paths = learned["covariance"], (learned[_PATHS[0]], learned[_PATHS[1]])
        factor, room = _factor(covariance, steps[:0]), np.empty(len(mean))
        growth = learn(
            np.atleast_2d(covariance), factor, paths, steps, weights.copy(), rates, age, room
        )
        mean, sigma = mean + sigma * weights.clip(0) @ steps, sigma * growth  # (42)
        if not SMALLEST < sigma * math.sqrt(abs(covariance).max()) < LARGEST:
            return self.init(mean, None)
        return learned | {"mean": mean, "sigma": sigma, "age": np.array(age)}


class Cma(External):
    fixed_shapes = resizable = True
    _average: Floats | None = None

    @property
    def optimizer(self) -> CmaEs:  # type: ignore[override]
        return CmaEs(self.settings.population, self.settings.sigma, self.settings.parents)

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        """A weight that the grammar starts in a narrow range also starts with small steps."""
        arrays, kinds = super().init(known, rng), kinds_of(self.network.topology)
        if arrays:
            reach = np.where(kinds.real & (kinds.high > kinds.low), kinds.high - kinds.low, 2) / 2
            arrays["covariance"] *= reach[self._trainable].clip(1e-3, 1) ** 2
        return arrays

    def leader(self, state: State, population: Float32s, top: int) -> Float32s:
        """Where the episodes change, the top score is partly luck, and the mean has averaged it."""
        leader = np.array(population[top])
        if self.task.noise is Noise.ESTIMATES and self._trainable:
            real = kinds_of(self.network.topology).real
            mean = state.arrays["mean"][real[self._trainable]]
            before = mean if self._average is None else self._average
            leader[real] = self._average = before + (mean - before) * _AVERAGING
        return leader

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        if settings.population < LEAST_POPULATION:
            raise NgageError(
                f"cma needs a population of at least {LEAST_POPULATION} weight vectors"
            )
