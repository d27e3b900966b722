"""Whether two sets of runs differ: rank tests, effect sizes, and a correction for many tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from ngage.analysis.statistics import Estimate, student, welch
from ngage.network import Floats

PAIRED, UNPAIRED = "Wilcoxon", "Mann-Whitney"
FEWEST_RUNS = 6  # with fewer pairs, no outcome has a p below 0.05
_MOST_PERMUTED = 13  # pairs, all of whose signs scipy tries


class Difference(NamedTuple):
    """Of a second sample from a first."""

    test: str
    mean: Estimate
    effect: float  # the rank-biserial correlation: 1 if the second is always higher, -1 if lower
    p: float  # two-sided


def paired(first: Sequence[float], second: Sequence[float]) -> Difference:
    """By Wilcoxon's signed-rank test."""
    # Rounded, or 0.3 - 0.2 would not tie with 0.2 - 0.1.
    gains = np.array([float(f"{b - a:.12g}") for a, b in zip(first, second, strict=True)])
    # Equal pairs keep their ranks here, so that one gain among many draws is a small effect.
    ranks = stats.rankdata(abs(gains))
    effect = float(np.sign(gains) @ ranks / ranks.sum())
    return Difference(PAIRED, student(gains.tolist()), effect, _signed_rank_p(gains[gains != 0]))


def _signed_rank_p(gains: Floats) -> float:
    if len(gains) < 2:
        return 1.0
    if len(gains) > _MOST_PERMUTED:
        return float(stats.wilcoxon(gains).pvalue)
    # What `wilcoxon` does with ties, but it ranks each permutation anew, which takes a second.
    signed = np.sign(gains) * stats.rankdata(abs(gains))
    every = stats.permutation_test((signed,), np.sum, permutation_type="samples")
    return float(every.pvalue)


def unpaired(first: Sequence[float], second: Sequence[float]) -> Difference:
    """By the Mann-Whitney test."""
    if len({*first, *second}) == 1:
        effect, p = 0.0, 1.0
    else:
        wins, p = stats.mannwhitneyu(second, first)
        effect = 2 * float(wins) / (len(first) * len(second)) - 1
    return Difference(UNPAIRED, welch(first, second), effect, float(p))


def holm(p_values: Sequence[float]) -> list[float]:
    """Raised so that the chance of any false finding among them all keeps to the level."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in raised[np.argsort(order)]]
