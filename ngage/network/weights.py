"""What a weight may be: where it starts, and whether it changes."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.limits import MAX_INTEGER_WEIGHT

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


class WeightKind(StrEnum):
    REAL = "real"  # starts in its range, then goes anywhere
    INT = "int"  # stays among the integers of its range
    RANDOM = "random"  # drawn once from its range, then frozen
    FIXED = "fixed"  # its range is one number
    FORMULA = "formula"  # computed from others


class WeightSpec(NamedTuple):
    kind: WeightKind = WeightKind.REAL
    low: float = -1.0
    high: float = 1.0
    formula: int = -1  # an index into the topology's formulas

    @classmethod
    def computed(cls, formula: int) -> WeightSpec:
        return cls(WeightKind.FORMULA, 0.0, 0.0, formula)

    @classmethod
    def fixed(cls, value: float) -> WeightSpec:
        return cls(WeightKind.FIXED, value, value)

    @property
    def trainable(self) -> bool:
        return self.kind in (WeightKind.REAL, WeightKind.INT)

    def admits(self, value: float) -> bool:
        """Whether a weight of this spec can ever have the value."""
        if self.kind is WeightKind.REAL:
            return True
        return self.low <= value <= self.high and (
            self.kind is not WeightKind.INT or value.is_integer()
        )

    def problem(self) -> str | None:
        """Why no weight can be drawn from this range, if none can."""
        if self.low > self.high:
            return f"{self} is empty: its lower end is above its upper end"
        if not np.isfinite(self.high - self.low):
            return f"{self} is too wide to draw from"
        if self.kind is WeightKind.INT and not all(
            end.is_integer() and abs(end) <= MAX_INTEGER_WEIGHT for end in (self.low, self.high)
        ):
            return f"{self} needs whole numbers of at most {MAX_INTEGER_WEIGHT:,} as its ends"
        return None

    def __str__(self) -> str:
        if self.kind is WeightKind.FIXED:
            return f"{self.low:g}"
        return f"{self.kind}({self.low:g}, {self.high:g})"


def draw_weights(specs: Sequence[WeightSpec], rng: np.random.Generator, *count: int) -> Floats:
    """Starting values, uniform in each spec's range, of shape (*count, len(specs))."""
    kinds, lows, highs, _ = zip(*specs, strict=True) if specs else ((),) * 4
    low, high, integer = np.array(lows), np.array(highs), WeightKind.INT
    whole = np.array([kind is integer for kind in kinds], bool)
    values: Floats = low + rng.random((*count, len(specs))) * (high - low + whole)
    values[..., whole] = np.floor(values[..., whole])
    return values
