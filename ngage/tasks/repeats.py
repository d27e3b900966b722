"""Scores that may have noise: noticing it, and measuring in spite of it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ngage.network import Floats
from ngage.tasks.monitor import monitor

SCREENING = 10  # repeats that score a network which is short of the goal
CONFIRMING = (100, 200, 400, 800)  # totals of fresh repeats at which a solution may be accepted
# A run may put thousands of networks to this test, and none must pass by luck.
_STANDARD_ERRORS = 4
_MOST_CHEAP, _CHEAP_SECONDS = 300, 1


@dataclass(frozen=True)
class Repeats:
    draw: Callable[[], float]  # scores one network anew

    def take(self, count: int, least: int = 0) -> Floats:
        """So many scores, or fewer if the run halts."""
        scores: list[float] = []
        while len(scores) < count and (len(scores) < least or not monitor().halt()):
            scores.append(self.draw())
        return np.array(scores)

    def agree_with(self, score: float, count: int) -> bool | None:
        """Whether so many more all give the score; None if the run halts before that is known."""
        for _ in range(count):
            if monitor().halt():
                return None
            if not same(self.draw(), score):
                return False
        return True

    def agree_while_cheap(self, score: float) -> bool:
        """Whether all give the score, of as many more as take little time."""
        end = time.perf_counter() + _CHEAP_SECONDS
        draws = takewhile(
            lambda _: time.perf_counter() < end and not monitor().halt(), range(_MOST_CHEAP)
        )
        return all(same(self.draw(), score) for _ in draws)

    def fitness(self, goal: float | None) -> float:
        """A mean, which reaches the goal only if luck cannot explain it. NaN if the run halts."""
        scores = self.take(SCREENING)
        if len(scores) < SCREENING:
            return math.nan
        if goal is None or not scores.mean() >= goal:
            return float(scores.mean())
        scores = np.empty(0)
        for total in CONFIRMING:
            scores = np.append(scores, self.take(total - len(scores)))
            if len(scores) < total:
                return math.nan
            mean = float(scores.mean())
            bound = mean - _STANDARD_ERRORS * standard_error(scores)
            if bound >= goal or not mean >= goal:
                return mean
        return bound


def same(one: float, other: float) -> bool:
    """But for rounding, which a sum on several threads does not repeat."""
    return math.isclose(one, other, abs_tol=1e-15) or (math.isnan(one) and math.isnan(other))


def standard_error(scores: Floats) -> float:
    with np.errstate(all="ignore"):
        return float(scores.std(ddof=1)) / math.sqrt(len(scores))
