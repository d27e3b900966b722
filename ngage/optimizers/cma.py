"""CMA-ES. Equations are numbered as in Hansen, "The CMA Evolution Strategy: A Tutorial" (2016)."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ngage.errors import NgageError
from ngage.network import Floats
from ngage.optimizers.algorithm import Arrays, Settings
from ngage.optimizers.external import External
from ngage.tasks import Task

LEAST_POPULATION = 4  # with fewer, the learning rates are not defined
# Past this, a full covariance wakes the threads of BLAS, which would fight the workers.
MOST_WEIGHTS_FULL = 25
_SMALLEST, _LARGEST = 1e-12, 1e30  # steps at which the distribution has collapsed or blown up


class _Rates(NamedTuple):
    weights: Floats  # by rank; those of the worse half are negative, or 0 for a diagonal
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


@cache
def _rates(n: int, size: int) -> _Rates:
    """Equations 49 to 58. A diagonal learns (n + 2) / 3 times as fast (Ros and Hansen, 2008)."""
    raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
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
    return _Rates(weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)


def _shaped(covariance: Floats, rows: Floats, power: float) -> Floats:
    """Each row times a power of the covariance."""
    if covariance.ndim == 1:
        return np.asarray(rows * covariance.clip(_SMALLEST**2) ** power)
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(rows @ axes * variances.clip(_SMALLEST**2) ** power @ axes.T)


@dataclass(frozen=True)
class CmaEs:
    """A normal distribution learns its mean and shape; with many weights, only its diagonal."""

    population: int
    sigma: float  # at the start; it adapts

    def init(self, weights: Floats, rng: np.random.Generator | None) -> Arrays:
        n = len(weights)
        return {
            "mean": np.nan_to_num(weights).clip(-_LARGEST, _LARGEST),
            "sigma": np.array(min(float(self.sigma), _LARGEST)),
            "covariance": np.eye(n) if n <= MOST_WEIGHTS_FULL else np.ones(n),
            "sigma_path": np.zeros(n),
            "covariance_path": np.zeros(n),
            "age": np.array(0),
        }

    def ask(self, state: Arrays, rng: np.random.Generator) -> Floats:
        normals = rng.normal(size=(self.population, len(state["mean"])))
        normals[0] *= state["age"] > 0  # inherited weights are tried as they are
        return state["mean"] + state["sigma"] * _shaped(state["covariance"], normals, 0.5)

    def tell(self, state: Arrays, population: Floats, scores: Floats) -> Arrays:
        mean, sigma, covariance = state["mean"], state["sigma"], state["covariance"]
        n, age = len(mean), state["age"] + 1
        weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = _rates(n, len(population))
        ranked = population[
            np.argsort(-scores, kind="stable")
        ]  # independent draws, so ties are fair
        steps = (ranked - mean) / sigma
        whitened, better = _shaped(covariance, steps, -0.5), weights.clip(0)

        sigma_path = (1 - c_sigma) * state["sigma_path"]  # (43)
        sigma_path += math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * better @ whitened
        length = np.linalg.norm(sigma_path) / (math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2)))
        steady = length / math.sqrt(1 - (1 - c_sigma) ** (2 * age)) < 1.4 + 2 / (n + 1)
        path = (1 - c_c) * state["covariance_path"]  # (45)
        path += steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * better @ steps

        shares = np.where(
            weights < 0, weights * n / ((whitened**2).sum(axis=1) + 1e-8), weights
        )  # (46)
        rank_one = np.outer(path, path) if covariance.ndim == 2 else path**2
        rank_mu = steps.T * shares @ steps if covariance.ndim == 2 else shares @ steps**2
        kept = 1 + c_1 * (not steady) * c_c * (2 - c_c) - c_1 - c_mu * weights.sum()
        learned = {
            "mean": mean + sigma * better @ steps,  # (42)
            "sigma": sigma * math.exp(min(1, c_sigma / d_sigma * (length - 1))),  # (44)
            "covariance": kept * covariance + c_1 * rank_one + c_mu * rank_mu,  # (47)
        }
        widest = learned["sigma"] * math.sqrt(abs(learned["covariance"]).max())
        if not _SMALLEST < widest < _LARGEST:
            return self.init(learned["mean"], None)
        return state | learned | {"sigma_path": sigma_path, "covariance_path": path, "age": age}


class Cma(External):
    fixed_shapes = True

    @property
    def optimizer(self) -> CmaEs:  # type: ignore[override]
        return CmaEs(self.settings.population, self.settings.sigma)

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        if settings.population < LEAST_POPULATION:
            raise NgageError(
                f"cma needs a population of at least {LEAST_POPULATION} weight vectors"
            )
