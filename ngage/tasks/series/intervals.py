"""How far a forecast may be off, by the errors on rows that it did not learn from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ngage.errors import NgageError
from ngage.network import Floats, Integers
from ngage.tasks.series.growth import Growth
from ngage.tasks.series.timeline import rising_means

COVERAGE = 0.9
_KEY = "intervals"  # in the network's file


class Intervals(NamedTuple):
    reaches: Floats  # (steps, targets): either way, at a size of 1
    growth: Growth

    @classmethod
    def of(cls, errors: Floats, steps: Integers, growth: Growth) -> Intervals | None:
        """They never narrow with the steps, nor below what Student's t would need."""
        sound = np.isfinite(errors).all(axis=1) & (abs(errors) < 1e150).all(axis=1)
        if not sound.any():
            return None
        errors, steps = errors[sound], steps[sound]
        spreads = np.sqrt(rising_means(errors**2, steps))
        factors = np.quantile(abs(errors) / spreads[steps].clip(1e-300), COVERAGE, axis=0)
        apart = max(2, np.count_nonzero(steps == 0) / len(spreads))  # forecasts that share no row
        return cls(spreads * factors.clip(stdtrit(apart, (1 + COVERAGE) / 2)), growth)

    @classmethod
    def stored(cls, extras: Mapping[str, Any], targets: int) -> Intervals | None:
        if not (entry := extras.get(_KEY)):
            return None
        try:
            powers = np.array(entry["powers"], float).reshape(targets)
            reaches = np.array(entry["reaches"], float).reshape(len(entry["reaches"]) or 1, targets)
            if not (np.isfinite(reaches) & (reaches >= 0) & (powers >= 0) & (powers <= 1)).all():
                raise ValueError("a reach or a power is out of range")
            return cls(reaches, Growth(int(np.clip(entry["window"], 1, 10**6)), powers))
        except (LookupError, TypeError, ValueError) as error:
            raise NgageError(f'"{_KEY}" of the network is damaged: {error!s:.100}') from None

    def to_extras(self) -> dict[str, Any]:
        window, powers = self.growth
        return {
            _KEY: {"window": window, "powers": powers.tolist(), "reaches": self.reaches.tolist()}
        }

    def after(self, values: Floats, firsts: Integers, origins: Integers, count: int) -> Floats:
        """For so many steps from each origin. Past those measured, as wide as a random walk's."""
        sizes, steps = self.growth.sizes(values, firsts)[origins], np.arange(count)[:, np.newaxis]
        measured = steps.clip(None, len(self.reaches) - 1)
        reaches = self.reaches[measured[:, 0]] * np.sqrt((steps + 1) / (measured + 1))
        return np.concatenate(sizes[:, np.newaxis] * reaches)
