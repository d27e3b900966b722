"""How long a run has gone with no real improvement."""

import math
from typing import NamedTuple

_REAL_SHARE = 0.01  # of the way to the goal; with no goal, of the fitness
_LEAST_GAIN = 1e-4  # with no goal: a loss can fall by a share of itself for ever


class Patience(NamedTuple):
    mark: float = -math.inf  # the fitness at the last real improvement; small gains add up from it
    flat_rounds: int = 0

    def after(self, fitness: float, goal: float | None) -> "Patience":
        if goal is None:
            needed = max(_REAL_SHARE * abs(fitness), _LEAST_GAIN)
        else:
            needed = _REAL_SHARE * abs(goal - fitness)
        if math.isfinite(fitness) and fitness > self.mark + needed:
            return Patience(fitness)
        return Patience(self.mark, self.flat_rounds + 1)
