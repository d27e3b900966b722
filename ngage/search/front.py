"""The trade-off between fitness and size, by DEAP's NSGA-II."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deap import base, tools

from ngage.network import Network

Merit = tuple[float, int]
"""Fitness, and minus the size: more of each is better."""


class Point(NamedTuple):
    network: Network
    merit: Merit

    @property
    def fitness(self) -> float:
        return self.merit[0]


class _Objectives(base.Fitness):  # type: ignore[misc]
    weights = (1.0, 1.0)


class _Entry(NamedTuple):
    position: int
    fitness: _Objectives


def _entries(merits: Iterable[Merit]) -> list[_Entry]:
    """Only the finite: others would spoil DEAP's comparisons and its crowding distances."""
    return [
        _Entry(position, _Objectives(merit))
        for position, merit in enumerate(merits)
        if math.isfinite(merit[0])
    ]


def select(merits: Sequence[Merit], count: int) -> list[int]:
    """The positions of at most `count`: whole fronts, and then the least crowded."""
    entries = _entries(merits)
    chosen = tools.selNSGA2(entries, count, nd="log") if entries and count else []
    return [entry.position for entry in chosen]


def non_dominated(points: Iterable[Point]) -> list[Point]:
    """Those that no other beats on both counts, smallest first. Of equals, the earliest stays."""
    distinct: dict[Merit, Point] = {}
    for point in points:
        distinct.setdefault(point.merit, point)
    entries, candidates = _entries(distinct), list(distinct.values())
    if not entries:
        return []
    front = tools.sortLogNondominated(entries, len(entries), first_front_only=True)
    return sorted((candidates[entry.position] for entry in front), key=lambda point: point.merit)
