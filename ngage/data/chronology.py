"""Puts the rows of a table in order of time."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ngage.data.dates import read_dates
from ngage.data.sheet import Cells
from ngage.data.time_columns import Times, find_times, is_date_column, is_sorted
from ngage.errors import counted, listing
from ngage.network import Floats, Integers
from ngage.network.cells import is_missing
from ngage.network.table_encoding import Column

_GAP = 1.5  # times the usual step; months and years are not all of one length


class _Order(NamedTuple):
    times: Times
    form: str | None
    moments: Floats  # that never come round again
    rows: Integers  # from the oldest

    @property
    def rank(self) -> tuple[int, bool, bool]:
        """Least for unique times, then for a file in order either way, and then for dates."""
        return self.times.repeats, bool((abs(np.diff(self.rows)) > 1).any()), self.form is None

    @property
    def gaps(self) -> Integers:
        """The places among `rows` after which steps are missing."""
        steps = np.diff(self.moments[self.rows])
        usual = np.quantile(steps[steps > 0], 0.5, method="lower") if (steps > 0).any() else 0
        return np.flatnonzero(steps > _GAP * usual)


def order_series(columns: Sequence[Cells], known: Collection[Cells] = ()) -> tuple[Column, ...]:
    """Sort their sheet, oldest first, and give those of the columns that tell the time.

    Raises `NgageError` if a time is repeated or the order is ambiguous.
    """
    found = list(find_times(columns, known))
    found = [times for times in found if not times.cycle] or found
    orders = [order for times in found for order in _orders(times)]
    if not orders:
        return ()
    rank = min(order.rank for order in orders)
    orders = [order for order in orders if order.rank == rank]
    best = min(orders, key=lambda order: len(order.gaps))
    _check_unique(best)
    for other in orders:
        _check_agreement(best, other)
    cells, *finer = best.times.columns
    _sort(cells, best.rows)
    if len(gaps := best.gaps):
        text = list(map(" ".join, zip(*(each.text() for each in best.times.columns), strict=True)))
        spans = [f"{text[row]} to {text[row + 1]}" for row in gaps]
        cells.sheet.notes.append(
            f"{counted(len(gaps), 'gap')} in '{cells.name}', across which rows are taken "
            f"as consecutive: {listing(spans, 20)}"
        )
    return Column(cells.name, dates=best.form), *(Column(each.name) for each in finer)


def order_table(columns: Sequence[Cells]) -> tuple[Column, ...]:
    """For rows that stand alone: reverse them if the first dates are newest first."""
    if cells := next(filter(is_date_column, columns), None):
        for form, times in read_dates(cells.text()).items():
            if is_sorted(times):
                _sort(cells, np.arange(len(times))[:: 1 if times[0] < times[-1] else -1])
                return (Column(cells.name, dates=form),)
    return ()


def _orders(times: Times) -> list[_Order]:
    orders, cells = [], times.columns[0]
    for form, moments in times.readings.items():
        undated = np.flatnonzero(np.isnan(moments))
        if times.cycle and not len(undated):
            moments = _unwrapped(cells, moments, times.cycle)
        rows = np.argsort(moments, kind="stable")
        if form is None and not times.repeats and np.count_nonzero(abs(np.diff(rows)) > 1) == 1:
            problem = f"starts again, so the order is ambiguous; correct it, {_cure(cells)}"
            raise cells.error(min(rows[0], rows[-1] + 1), problem)
        if len(undated):  # they can only stay where they are, in a file that is oldest first
            falls = (np.diff(np.delete(moments, undated)) < 0).any()
            if falls or not all(map(is_missing, cells.text()[undated])):
                continue
            rows = np.arange(len(moments))
        orders.append(_Order(times, form, moments, rows))
    if not orders:
        raise cells.error(undated[0], f"is no time; correct it, {_cure(cells)}")
    return orders


def _unwrapped(cells: Cells, times: Floats, cycle: float) -> Floats:
    """Times of day, or months with no year, as they run on in the direction of most steps."""
    steps = np.diff(times)
    shortest = ((steps + cycle / 2) % cycle - cycle / 2)[steps != 0]
    for direction in 1, -1:
        if 3 * (direction * shortest > 0).sum() >= 2 * len(shortest):
            return np.cumsum([0, *(direction * steps % cycle * direction)])
    if len(np.unique(np.diff(np.sort(times)))) == 1:
        return times
    cure = f"give whole dates, {_cure(cells)}"
    raise cells.sheet.error(f"the order of '{cells.name}' is ambiguous; {cure}")


def _check_unique(order: _Order) -> None:
    if not (repeated := np.diff(order.moments[order.rows]) == 0).any():
        return
    cells, (first, again) = order.times.columns[0], order.rows[repeated.argmax() :][:2]
    cure, fewest = f"keep one row for each time, {_cure(cells)}", len(order.rows) // 3 + 1
    for other in cells.sheet.columns:
        pairs = pl.DataFrame({"time": order.moments, "series": other.text()})
        if (count := pairs["series"].n_unique()) < fewest and pairs.is_unique().all():
            name, fewest = other.name, count
            cure = f"the column '{name}' tells {count} series apart, so give --group '{name}'"
    raise cells.error(again, f"repeats the time of row {cells.sheet.rows[first]}; {cure}")


def _check_agreement(best: _Order, other: _Order) -> None:
    if np.array_equal(best.rows, other.rows):
        return
    cells, rival = best.times.columns[0], other.times.columns[0]
    if rival.name != cells.name:
        problem = "put the rows in different orders of time; --exclude one"
        raise cells.sheet.error(f"'{cells.name}' and '{rival.name}' {problem}")
    row = int((other.moments != best.moments).argmax())
    problem = "can be read in two ways, which leaves the order of the rows ambiguous"
    raise cells.error(row, f"{problem}; write the dates as 2024-01-31")


def _cure(cells: Cells) -> str:
    return f"or --exclude '{cells.name}' to take the rows in the file's order"


def _sort(cells: Cells, rows: Integers) -> None:
    if (np.diff(rows) < 0).any():
        cells.sheet.notes.append(f"the rows are not oldest first: sorted them by '{cells.name}'")
        cells.sheet.keep(rows)
