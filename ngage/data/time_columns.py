"""Which columns of a table say when a row was."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ngage.data.dates import DAY, holds_dates, read_dates
from ngage.data.sheet import Sheet
from ngage.network import Floats
from ngage.network.cells import as_number, folded

_DATE = re.compile(r"(?!.*\bto date)(.* )?(date|datetime|timestamp)|ds|datum")
_STEP = re.compile(
    r"(t|time|elapsed|unix|epoch|ts|step|timestep|period|sample|tick|frame|year|yr|quarter|month"
    r"|week|day|hour|minute|second)s?( (time|step|index|no|number|m?s|secs?|seconds|min|h|days))?"
)
_FIELDS = ("quarter|qtr", "month|mnth|mon?", "week|wk", "day")  # after a year
_SECONDS = {"hour|hr": 3_600, "minute|min": 60, "second|sec": 1}  # after a date
_YEARS, _UNIX = (1_000, 2_500), (5e8, 4e9)


class Times(NamedTuple):
    columns: tuple[int, ...]  # the first, and any that make it finer
    readings: dict[str | None, Floats]  # by the format of the dates; None for plain numbers

    @property
    def cycle(self) -> float:
        """After how long times come round again: a day, a year, or 0 for never."""
        form = next(iter(self.readings))
        return 0 if form is None or re.search("%[YyG]", form) else 366 * DAY if form else DAY

    @property
    def repeats(self) -> int:
        times = next(iter(self.readings.values()))
        return len(times) - len(np.unique(times, equal_nan=False))


def is_date_column(sheet: Sheet, column: int) -> bool:
    """Numbers are dates only if the name says so too, as an amount may be 20201026."""
    opening = sheet.text(column, 20)
    named = _DATE.fullmatch(_words(sheet.names[column]))
    if 2 * sum(bool(as_number(cell)) for cell in opening) > (opening != "").sum():
        return bool(named and (not named[1] or holds_dates(sheet, column) or _unix(sheet, column)))
    return bool(named and not named[1]) or holds_dates(sheet, column)


def find_times(sheet: Sheet, ignored: Collection[int], known: Collection[int]) -> Iterator[Times]:
    """Each way to tell the time of a row. The `known` columns are taken to hold times."""
    columns = [column for column in range(len(sheet.names)) if column not in ignored]
    found = [times for c in columns if (times := _times(sheet, c, known=c in known))]
    clocks = [times for times in found if "" in times.readings]
    for times in found:
        if times.repeats and _words(sheet.names[times.columns[0]]) in ("year", "yr"):
            times = _with_fields(sheet, times, columns)
        if times.repeats and None not in times.readings and "" not in times.readings:
            times = _with_clock(sheet, times, columns, clocks)
        yield times


def _times(sheet: Sheet, column: int, *, known: bool) -> Times | None:
    name, dated = _words(sheet.names[column]), is_date_column(sheet, column)
    if not (
        dated
        or known
        or _STEP.fullmatch(name)
        or _steady(_numbers(sheet, column, 20), regular=False)
    ):
        return None
    values = _numbers(sheet, column)
    if dated or known or _steady(values, 1e7, 3e7, regular=False):
        readings = read_dates(text := sheet.text(column))
        complete = (
            readings and np.isnan(next(iter(readings.values()))).sum() <= np.isnan(values).sum()
        )
        if complete and (dated or known or "%Y%m%d" in readings):
            return Times((column,), dict(readings.items()))
        if dated and np.isnan(values).all():
            problem = f"is not a date; write it as 2024-01-31, or --exclude '{sheet.names[column]}'"
            raise sheet.cell_error(int((text != "").arg_max() or 0), column, problem)
    if np.isnan(values).all():
        return None
    if _STEP.fullmatch(name):
        years = name in ("year", "yr") and bool(_YEARS[0] < np.nanmin(values) < np.nanmax(values))
        known = known or years or _steady(values, regular=False) or _steady(np.sort(values))
    if (
        dated
        or known
        or _steady(values, *_YEARS, most=1)
        or (_unix(sheet, column) and _steady(values))
    ):
        return Times((column,), {None: values})
    return None


def _with_fields(sheet: Sheet, year: Times, columns: Collection[int]) -> Times:
    """A year, with the columns of its month and day, or of its quarter or its week."""
    quarter, month, week, day = (_named(sheet, pattern, columns) for pattern in _FIELDS)
    options = [year]
    for prefix, *finer in ("q", quarter), ("", month), ("w", week), ("", month, day):
        if places := [place for place in finer if isinstance(place, int) and None not in finer]:
            text = sheet.text(year.columns[0])
            for place in places:
                text += " " + prefix + sheet.text(place).str.strip_chars_start("QqWw")
            if readings := read_dates(text):
                options.append(Times((*year.columns, *places), dict(readings.items())))
    return min(options, key=lambda times: times.repeats)


def _with_clock(sheet: Sheet, date: Times, columns: Collection[int], clocks: list[Times]) -> Times:
    """A date, with a time of day or with columns of hours, minutes and seconds."""
    parts = {clock.columns[0]: clock.readings[""] for clock in clocks[:1]} or {
        column: _numbers(sheet, column) * seconds
        for pattern, seconds in _SECONDS.items()
        if (column := _named(sheet, pattern, columns)) is not None
    }
    readings = {form: days + sum(parts.values()) for form, days in date.readings.items()}
    return Times((*date.columns, *parts), readings)


def _steady(
    values: Floats,
    low: float = -np.inf,
    high: float = np.inf,
    *,
    regular: bool = True,
    most: float = np.inf,
) -> bool:
    """Whether they only rise or only fall; if `regular`, mostly by one step of at most `most`."""
    steps = np.diff(values := values[~np.isnan(values)])
    if len(steps) < 2 or not (low < values[0] < high and ((steps > 0).all() or (steps < 0).all())):
        return False
    usual = np.median(steps)
    return not regular or bool(abs(usual) <= most and np.isclose(steps, usual, 0.11).mean() > 0.75)


def _unix(sheet: Sheet, column: int) -> bool:
    """Whether it starts like seconds since 1970, or their thousandths, millionths or billionths."""
    first = sheet.text(column, 1).cast(pl.Float64, strict=False)[0] or 0
    return any(_UNIX[0] < first / 1_000**power < _UNIX[1] for power in range(4))


def _numbers(sheet: Sheet, column: int, rows: int | None = None) -> Floats:
    text = sheet.text(column, rows).str.replace(",", ".", literal=True).str.strip_chars_end(" s")
    return text.cast(pl.Float64, strict=False).to_numpy()


def _named(sheet: Sheet, pattern: str, columns: Collection[int]) -> int | None:
    return next((c for c in columns if re.fullmatch(pattern, _words(sheet.names[c]))), None)


def _words(name: str) -> str:
    """`Time (s)` and `orderDate` as `time s` and `order date`."""
    return folded(re.sub(r"[\W_]+|(?<=[a-z])(?=Date\b)", " ", name))
