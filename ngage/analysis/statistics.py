"""Estimates from many runs, each with its 95% confidence interval."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats


class Estimate(NamedTuple):
    """None wherever there were too few runs to say."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def columns(self, name: str) -> dict[str, float | None]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def __format__(self, spec: str) -> str:
        if self.value is None:
            return "-"
        interval = "" if self.low is None else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"


def percentage(outcomes: Sequence[bool]) -> Estimate:
    """The share of true outcomes, with Wilson's interval."""
    if not outcomes:
        return Estimate()
    successes = int(sum(outcomes))
    low, high = stats.binomtest(successes, len(outcomes)).proportion_ci(method="wilson")
    return Estimate(100 * successes / len(outcomes), 100 * float(low), 100 * float(high))


def bootstrap(values: Sequence[float]) -> Estimate:
    """The mean, with the percentile interval of its resamples: runs are far from normal."""
    if len(values) < 2:
        return Estimate(*map(float, values))
    interval = stats.bootstrap(
        (values,), np.mean, method="percentile", n_resamples=2_000, rng=np.random.default_rng(0)
    ).confidence_interval
    return Estimate(float(np.mean(values)), float(interval.low), float(interval.high))


def median(values: Sequence[float]) -> Estimate:
    """The median, between two of the values: an interval that needs six runs, and no assumption."""
    ordered = sorted(map(float, values))
    outside = int(stats.binom.ppf(0.025, len(ordered), 0.5))
    interval = (ordered[outside - 1], ordered[-outside]) if outside else ()
    return Estimate(float(np.median(ordered)), *interval)


def student(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval.

    For paired differences: where most are 0, a bootstrap is sure of a few that share a sign.
    """
    if len(values) < 2:
        return Estimate(*map(float, values))
    mean = float(np.mean(values))
    margin = float(
        stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
    )
    return Estimate(mean, mean - margin, mean + margin)


def welch(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The second mean less the first, with Welch's interval. Each needs two values."""
    gain = float(np.mean(second) - np.mean(first))
    if len(set(first)) == len(set(second)) == 1:
        return Estimate(gain, gain, gain)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # one may be constant
        low, high = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    return Estimate(gain, float(low), float(high))
