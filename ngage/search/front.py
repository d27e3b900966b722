"""The trade-off between fitness and size, by DEAP's NSGA-II."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deap import base, tools

from ngage.optimizers.individual import Individual, SortKey


class _Objectives(base.Fitness):  # type: ignore[misc]
    weights = (1.0, 1.0)


class _Entry(NamedTuple):
    position: int
    fitness: _Objectives


def _entries(sort_keys: Iterable[SortKey]) -> list[_Entry]:
    """Only the finite: others would spoil DEAP's comparisons and its crowding distances."""
    return [
        _Entry(position, _Objectives(sort_key))
        for position, sort_key in enumerate(sort_keys)
        if math.isfinite(sort_key[0])
    ]


def select(sort_keys: Sequence[SortKey], count: int) -> list[int]:
    """The positions of at most `count`: whole fronts, and then the least crowded."""
    entries = _entries(sort_keys)
    chosen = tools.selNSGA2(entries, count, nd="log") if entries and count else []
    return [entry.position for entry in chosen]


def non_dominated(points: Iterable[Individual]) -> list[Individual]:
    """Those that no other beats on both counts, smallest first. Of equals, the earliest stays."""
    distinct: dict[SortKey, Individual] = {}
    for point in points:
        distinct.setdefault(point.sort_key, point.bare())
    entries, candidates = _entries(distinct), list(distinct.values())
    if not entries:
        return []
    front = tools.sortLogNondominated(entries, len(entries), first_front_only=True)
    return sorted((candidates[entry.position] for entry in front), key=lambda point: point.sort_key)
