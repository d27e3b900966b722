"""How a series' changes grow with its level, as those of sales and prices do."""

from typing import NamedTuple

import numpy as np

from ngage.data.one_hot import gaps_filled
from ngage.network import Floats, Integers

_LEAST_WINDOW = 8
_LEAST_RANGE, _LEAST_POWER = 1.5, 0.3  # of the levels, as a ratio; and of the growth


class Growth(NamedTuple):
    """Errors are in proportion to the recent level, to some power."""

    window: int
    powers: Floats  # for each target

    @classmethod
    def fit(cls, values: Floats, firsts: Integers, season: int) -> Growth:
        """To targets in their own units. One that is ever 0 or less has no power."""
        window, powers = season * -(-_LEAST_WINDOW // season), np.zeros(values.shape[1])
        levels, rows = _levels(values, firsts, window), np.arange(len(values))
        changes = _levels(np.abs(np.diff(values, axis=0, prepend=np.nan)), firsts + 1, window)
        for target, (level, change) in enumerate(zip(levels.T, changes.T, strict=True)):
            sound = (rows > firsts + window) & (change > 0) & (level > 0)
            if np.nanmin(values[:, target], initial=1) > 0 and sound.sum() > window:
                x, y = np.log(level[sound]), np.log(change[sound])
                if np.ptp(x) > np.log(_LEAST_RANGE):
                    power = np.cov(x, y)[0, 1] / x.var(ddof=1)
                    powers[target] = min(1, power) * (power > _LEAST_POWER)
        return cls(window, powers)

    def sizes(self, values: Floats, firsts: Integers) -> Floats:
        """(rows, targets): that of the errors from each row on, by the rows before it alone."""
        levels = np.abs(_levels(values, firsts, self.window))
        return np.asarray(np.where(levels > 0, levels, 1) ** self.powers)


def _levels(values: Floats, firsts: Integers, window: int) -> Floats:
    """The mean of up to so many rows before each."""
    filled = gaps_filled(values)
    sums, rows = np.pad(filled.cumsum(axis=0), ((1, 0), (0, 0))), np.arange(len(values))
    starts = np.minimum(np.maximum(firsts, rows - window), rows)
    return np.asarray((sums[rows] - sums[starts]) / (rows - starts).clip(1)[:, np.newaxis])
