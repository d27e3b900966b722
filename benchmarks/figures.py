"""A row of the table in docs/results/speed.md. Each benchmark prints its own for speed.py."""

from collections.abc import Iterable
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ngage: str
    beside: str = ""
    result: str = ""
    goal: str = ""

    def __str__(self):
        return f"| {' | '.join(self)} |"


def verdict(lead: float, goal: float | None = None) -> tuple[str, str]:
    """The last two cells of a row that has a peer."""
    shown = f"{lead:,.{2 if lead < 2 else 1 if lead < 100 else 0}f}x"
    return shown, "" if goal is None else f"{goal:g}x" + " **missed**" * bool(lead < goal)


def show(rows: Iterable[Row]):
    for row in rows:
        print(row, flush=True)
