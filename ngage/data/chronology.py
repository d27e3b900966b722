"""Puts the rows of a table in order of time."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ngage.data.dates import read_dates
from ngage.data.sheet import Sheet, factorised
from ngage.data.time_columns import Times, find_times, is_date_column
from ngage.errors import NgageError, counted, listing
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
    def as_saved(self) -> bool:
        """Whether the file is oldest first, or else newest first."""
        return bool((abs(np.diff(self.rows)) == 1).all())

    @property
    def gaps(self) -> Integers:
        """The places among `rows` after which steps are missing."""
        steps = np.diff(self.moments[self.rows])
        known = np.sort(steps[steps > 0])
        return (
            np.flatnonzero(steps > _GAP * known[(len(known) - 1) // 2])
            if len(known)
            else self.rows[:0]
        )


def order_series(
    sheet: Sheet, ignored: Collection[int], known: Collection[int] = ()
) -> tuple[Column, ...]:
    """Sort the sheet, oldest first, and give the columns that tell the time, if any do.

    Raises `NgageError` if a time is repeated or the order is ambiguous.
    """
    found = list(find_times(sheet, ignored, known))
    found = [times for times in found if not times.cycle] or found
    orders = [order for times in found for order in _orders(sheet, times)]
    if not orders:
        return ()
    fewest = min(order.times.repeats for order in orders)
    orders = [order for order in orders if order.times.repeats == fewest]
    orders = [order for order in orders if order.as_saved] or orders
    orders = [order for order in orders if order.form is not None] or orders
    best = min(orders, key=lambda order: len(order.gaps))
    column, *finer = best.times.columns
    for place in np.flatnonzero(np.diff(best.moments[best.rows]) == 0)[:1]:
        raise _repeated(sheet, best, *best.rows[place : place + 2])
    for other in (one for one in orders if (one.rows != best.rows).any()):
        rival = sheet.names[other.times.columns[0]]
        if rival != sheet.names[column]:
            raise sheet.error(
                f"'{sheet.names[column]}' and '{rival}' put the rows in different orders of time; "
                "--exclude one"
            )
        row = int((other.moments != best.moments).argmax())
        problem = "can be read in two ways, which leaves the order of the rows ambiguous"
        raise sheet.cell_error(row, column, f"{problem}; write the dates as 2024-01-31")
    _sort(sheet, best.rows, column)
    if len(gaps := best.gaps):
        text = _spelled(sheet, best.times)
        spans = [f"{text[row]} to {text[row + 1]}" for row in gaps]
        sheet.notes.append(
            f"{counted(len(gaps), 'gap')} in '{sheet.names[column]}', across which rows are taken "
            f"as consecutive: {listing(spans, 20)}"
        )
    return Column(sheet.names[column], dates=best.form), *(Column(sheet.names[c]) for c in finer)


def order_table(sheet: Sheet, columns: Collection[int]) -> tuple[Column, ...]:
    """For rows that stand alone: reverse them if the first dates are newest first."""
    column = next((column for column in columns if is_date_column(sheet, column)), None)
    for form, times in read_dates(sheet.text(column)).items() if column is not None else ():
        steps = np.diff(times)
        if steps.any() and ((falling := (steps <= 0).all()) or (steps >= 0).all()):
            assert column is not None
            _sort(sheet, np.arange(len(times))[:: -1 if falling else 1], column)
            return (Column(sheet.names[column], dates=form),)
    return ()


def _orders(sheet: Sheet, times: Times) -> list[_Order]:
    orders, column = [], times.columns[0]
    for form, moments in times.readings.items():
        undated = np.flatnonzero(np.isnan(moments))
        if times.cycle and not len(undated):
            moments = _unwrapped(sheet, column, moments, times.cycle)
        rows = np.argsort(moments, kind="stable")
        if form is None and not times.repeats and np.count_nonzero(abs(np.diff(rows)) > 1) == 1:
            problem = f"starts again, so the order is ambiguous; correct it, {_cure(sheet, column)}"
            raise sheet.cell_error(min(rows[0], rows[-1]) + (rows[0] > rows[-1]), column, problem)
        if len(undated):  # they can only stay where they are, in a file that is oldest first
            cells = sheet.text(column)[undated]
            if (np.diff(np.delete(moments, undated)) < 0).any() or not all(map(is_missing, cells)):
                continue
            rows = np.arange(len(moments))
        orders.append(_Order(times, form, moments, rows))
    if not orders:
        raise sheet.cell_error(
            undated[0], column, f"is no time; correct it, {_cure(sheet, column)}"
        )
    return orders


def _unwrapped(sheet: Sheet, column: int, times: Floats, cycle: float) -> Floats:
    """Times of day, or months with no year, as they run on in the direction of most steps."""
    steps = np.diff(times)
    shortest = ((steps + cycle / 2) % cycle - cycle / 2)[steps != 0]
    for direction in 1, -1:
        if 3 * (direction * shortest > 0).sum() >= 2 * len(shortest):
            return np.cumsum([0, *(direction * steps % cycle * direction)])
    if len(np.unique(np.diff(np.sort(times)))) == 1:
        return times
    raise sheet.error(
        f"the order of '{sheet.names[column]}' is ambiguous; give whole dates, "
        + _cure(sheet, column)
    )


def _repeated(sheet: Sheet, order: _Order, first: int, again: int) -> NgageError:
    column, moments = order.times.columns[0], np.unique(order.moments, return_inverse=True)[1]
    problem, telling = f"repeats the time of row {sheet.rows[first]}", {}
    for other, name in enumerate(sheet.names):
        distinct, codes = factorised(sheet.text(other))
        if len(np.unique(moments * len(distinct) + codes)) == len(codes) >= 3 * len(distinct):
            telling[name] = len(distinct)
    cure = f"keep one row for each time, {_cure(sheet, column)}"
    if telling:
        name = min(telling, key=telling.__getitem__)
        cure = f"the column '{name}' tells {telling[name]} series apart, so give each its own file"
    return sheet.cell_error(again, column, f"{problem}; {cure}")


def _cure(sheet: Sheet, column: int) -> str:
    return f"or --exclude '{sheet.names[column]}' to take the rows in the file's order"


def _sort(sheet: Sheet, rows: Integers, column: int) -> None:
    if (np.diff(rows) < 0).any():
        sheet.notes.append(f"the rows are not oldest first: sorted them by '{sheet.names[column]}'")
        sheet.keep(rows)


def _spelled(sheet: Sheet, times: Times) -> list[str]:
    return list(map(" ".join, zip(*map(sheet.text, times.columns), strict=True)))
