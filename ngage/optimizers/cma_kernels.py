"""CMA-ES. Equations are numbered as in Hansen, "The CMA Evolution Strategy: A Tutorial" (2016).

The covariance's Cholesky factor stands for its square root (Krause, Arbonès and Igel, 2016). A
covariance with one row is a diagonal.
"""

import math
from typing import NamedTuple

from ngage.engine.jit import inlined, kernel
from ngage.network import Floats

SMALLEST, LARGEST = 1e-12, 1e30  # steps at which the distribution has collapsed or blown up


class Rates(NamedTuple):
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


@inlined
def _first(matrix: Floats, row: int) -> tuple[int, int]:
    """Where a row of the lower triangle is kept, and its first column."""
    return (row, 0) if len(matrix) > 1 else (0, row)


@kernel()
def shape(covariance: Floats, factor: Floats, rows: Floats) -> None:
    """Fill in the factor, and turn rows of standard normal numbers into steps."""
    n = covariance.shape[1]
    for i in range(n):
        at, first = _first(factor, i)
        for j in range(first, i + 1):
            other, rest = _first(factor, j)[0], covariance[at, j]
            for k in range(first, j):
                rest -= factor[at, k] * factor[other, k]
            least = SMALLEST * max(SMALLEST, covariance[at, i])
            factor[at, j] = rest / factor[other, j] if j < i else math.sqrt(max(rest, least))
    for row in range(len(rows)):
        for i in range(n - 1, -1, -1):
            (at, first), total = _first(factor, i), 0.0
            for j in range(first, i + 1):
                total += factor[at, j] * rows[row, j]
            rows[row, i] = total


@kernel()
def learn(
    covariance: Floats,
    factor: Floats,
    paths: tuple[Floats, Floats],
    steps: Floats,
    weights: Floats,
    rates: Rates,
    age: int,
    whitened: Floats,
) -> float:
    """Update the covariance and the paths from ranked steps, and give the step size's factor."""
    (sigma_path, path), n = paths, len(whitened)
    mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = rates
    for i in range(n):
        sigma_path[i] *= 1 - c_sigma
        path[i] *= 1 - c_c
    kept = 1 - c_1
    for rank in range(len(steps)):
        weight, square = weights[rank], 1e-8
        for i in range(n):
            (at, first), rest = _first(factor, i), steps[rank, i]
            for j in range(first, i):
                rest -= factor[at, j] * whitened[j]
            whitened[i] = rest / factor[at, i]
            square += whitened[i] * whitened[i]
            pull = math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * max(weight, 0.0)
            sigma_path[i] += pull * whitened[i]  # (43)
        kept -= c_mu * weight
        weights[rank] = weight * n / square if weight < 0 else weight  # (46)
    square = 0.0
    for i in range(n):
        square += sigma_path[i] * sigma_path[i]
    length = math.sqrt(square / n) / (1 - 1 / (4 * n) + 1 / (21 * n * n))
    steady = length / math.sqrt(1 - math.pow(1 - c_sigma, 2.0 * age)) < 1.4 + 2 / (n + 1)
    pull = math.sqrt(c_c * (2 - c_c) * mu_eff) if steady else 0.0
    kept += 0.0 if steady else c_1 * c_c * (2 - c_c)
    for i in range(n):
        for rank in range(len(steps)):
            path[i] += pull * max(weights[rank], 0.0) * steps[rank, i]  # (45)
        at, first = _first(factor, i)
        for j in range(first, i + 1):
            total = 0.0
            for rank in range(len(steps)):
                total += weights[rank] * steps[rank, i] * steps[rank, j]
            total = kept * covariance[at, j] + c_1 * path[i] * path[j] + c_mu * total  # (47)
            covariance[at, j] = covariance[_first(factor, j)[0], i] = total
    return math.exp(min(1.0, c_sigma / d_sigma * (length - 1)))  # (44)
