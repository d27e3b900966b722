"""States that short strings reach, in exact arithmetic: the first guess at an invariant."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from cfl.languages import END
from cfl.proof.strings import prefixes, walk
from cfl.proof.system import OPENING, Point, System
from cfl.proof.terms import ONE
from cfl.proof.verdict import Deadline

_FEW = 12  # values; the walks are longer than this, so a counter takes more


class Samples:
    def __init__(self, system: System, deadline: Deadline) -> None:
        language, rng = system.language, np.random.default_rng(0)
        strings = prefixes(language, 60)
        strings += [walk(language, n, odds, rng) for n in (2, 3, 16) for odds in (1.0, 0.7, 0.0)]
        self.reached: dict[str, tuple[str, Point]] = {"": (OPENING, system.start)}  # by prefix
        # The most that each variable was seen to change in one step, or 1.
        self.rates: list[Fraction] = [ONE] * len(system.start)
        for string in strings:
            framed = END + string
            for before, prefix in pairwise(framed[:end] for end in range(len(framed) + 1)):
                if prefix not in self.reached:
                    deadline.left()
                    self._extend(system, before, prefix)
        columns = zip(*(point for _, point in self.reached.values()), strict=True)
        self.few_values = {
            index: values
            for index, values in enumerate(map(set, columns))
            if index >= system.slots.start and len(values) <= _FEW
        }

    def _extend(self, system: System, before: str, prefix: str) -> None:
        phase, point = self.reached[before]
        (move,) = (
            m for m in system.moves(phase) if m.symbol == prefix[-1] and system.enabled(m, point)
        )
        after = tuple(system.step(move, point).after)
        self.reached[prefix] = str(move.to), after
        self.rates = [max(r, abs(x - y)) for r, x, y in zip(self.rates, point, after, strict=True)]
