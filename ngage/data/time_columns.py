"""Which columns of a table say when a row was."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from ngage.data.dates import DAY, holds_dates, read_dates
from ngage.data.sheet import Sheet
from ngage.network import Floats
from ngage.network.cells import as_number, digits_of, folded

_DATE = re.compile(r"(?!.*\bto date)(.* )?(date|datetime|timestamp|datum)|ds")
_INSTANT = re.compile(
    r"(?!.*\b(to|until|left|remaining)\b)"
    r"(.*\b(time|timestamp|date|unix|epoch|elapsed|yearmonth)\b.*|.* at)"
)
# These may also name a measurement, or a number that comes round again.
_STEP = re.compile(r"(t|ts|step|timestep|sample|tick|frame)( (s|ms|index|no|number))?")
_UNIT = re.compile(
    r"(period|year|quarter|month|week|day|hour|minute|second)s?( (index|no|number))?"
)
_YEAR = re.compile(r"year|yr")
_TIME_IN_TEXT = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|week|day|:\d\d", re.IGNORECASE)
_FIELDS = ("quarter|qtr", "month|mnth|mon?", "week|wk", "day")  # after a year
_OPENING = 20  # rows
_SECONDS = {"hour|hr": 3_600, "minute|min": 60, "second|sec": 1}  # after a date
_YEARS, _UNIX = (1_000, 2_500), (5e8, 2.5e9)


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
    opening = sheet.text(column, _OPENING)
    named = _DATE.fullmatch(_words(sheet.names[column]))
    if 2 * sum(bool(as_number(cell)) for cell in opening) > (opening != "").sum():
        return bool(
            named
            and (
                not named[1]
                or holds_dates(sheet, column)
                or _is_unix(_numbers(sheet, column, 1)[0])
            )
        )
    return bool(named and not named[1]) or holds_dates(sheet, column)


def find_times(sheet: Sheet, ignored: Collection[int], known: Collection[int]) -> Iterator[Times]:
    """Each way to tell the time of a row. The `known` columns are taken to hold times."""
    columns = [column for column in range(len(sheet.names)) if column not in ignored]
    found = [times for c in columns if (times := _times(sheet, c, known=c in known))]
    clocks = [times for times in found if "" in times.readings]
    for times in found:
        if times.repeats and _YEAR.fullmatch(_words(sheet.names[times.columns[0]])):
            times = _with_fields(sheet, times, columns)
            if times.repeats == len(sheet.rows) - 1:
                continue  # it is only a constant
        if times.repeats and None not in times.readings and "" not in times.readings:
            times = _with_clock(sheet, times, columns, clocks)
        yield times


def _times(sheet: Sheet, column: int, *, known: bool) -> Times | None:
    name, opening = _words(sheet.names[column]), _numbers(sheet, column, _OPENING)
    dated = is_date_column(sheet, column)
    named = known or dated or any(each.fullmatch(name) for each in (_INSTANT, _STEP, _UNIT, _YEAR))
    if np.isnan(opening).all():
        return _from_text(sheet, column, dated=dated, named=named)
    if not (named or _is_monotonic(opening)):
        return None
    values = _numbers(sheet, column)
    if not (known or dated or _tells_time(name, values[~np.isnan(values)])):
        return None
    readings = read_dates(sheet.text(column)) if np.nanmin(values) > _YEARS[1] or dated else {}
    if readings and np.isnan(next(iter(readings.values()))).sum() == np.isnan(values).sum():
        return Times((column,), dict(readings.items()))
    return Times((column,), {None: values})


def _tells_time(name: str, values: Floats) -> bool:
    steps, years = np.diff(values), _YEARS[0] < values.min() and values.max() < _YEARS[1]
    if _YEAR.fullmatch(name) and years:
        return True
    if _INSTANT.fullmatch(name) and steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
        return True
    if _INSTANT.fullmatch(name) or _STEP.fullmatch(name):  # also several series, or shuffled steps
        ordered = np.sort(values)
        shuffled = name in ("t", "time", "step") and _is_monotonic(ordered) and _is_regular(ordered)
        return shuffled or _is_regular(values)
    if not _is_monotonic(values):
        return False
    if _UNIT.fullmatch(name) or (years and abs(np.median(steps)) in (1, 2, 4, 5, 10)):
        return _is_regular(values)
    compact = 18e6 < values[0] < 22e6 and (values % 100 <= 31).all() and (values % 1e4 < 1232).all()
    return bool(compact or (_is_unix(values[0]) and _is_regular(values)))


def _from_text(sheet: Sheet, column: int, *, dated: bool, named: bool) -> Times | None:
    """In a form that is not known, such as FY2019, times are ranked by their numbers in turn."""
    if dated and (readings := read_dates(sheet.text(column))):
        return Times((column,), dict(readings.items()))
    if named or _TIME_IN_TEXT.search(sheet.text(column, 1)[0]):
        keys = [digits_of(cell) for cell in sheet.text(column)]
        falls = {later < earlier for earlier, later in pairwise(keys)}
        if len(falls) == 1 and len(set(keys)) == len(keys):
            return Times((column,), {None: np.linspace(0, -1 if falls.pop() else 1, len(keys))})
    if dated and (filled := sheet.text(column) != "").any():
        problem = f"is not a date; write it as 2024-01-31, or --exclude '{sheet.names[column]}'"
        raise sheet.cell_error(filled.arg_max() or 0, column, problem)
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
    if not parts and (column := _named(sheet, "time", columns)) is not None:  # 1800 or 18.00.00
        clock = sheet.text(column).str.replace(r"^(\d\d?)\.?(\d\d)\.?(\d\d)?$", "$1:$2:$3")
        parts = {column: readings[""]} if "" in (readings := read_dates(clock)) else {}
    finer = {form: days + sum(parts.values()) for form, days in date.readings.items()}
    return Times((*date.columns, *parts), finer)


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) > 1 and bool((steps > 0).all() or (steps < 0).all())


def _is_regular(values: Floats) -> bool:
    """Whether most of their changes are by one step."""
    steps = (changes := np.diff(values))[changes != 0]
    return len(steps) > 1 and bool(np.isclose(steps, np.median(steps), 0.11).mean() > 0.75)


def _is_unix(value: float) -> bool:
    """Seconds since 1970, or their thousandths, millionths or billionths."""
    return any(_UNIX[0] < value / 1_000**power < _UNIX[1] for power in range(4))


def _numbers(sheet: Sheet, column: int, rows: int | None = None) -> Floats:
    text = sheet.text(column, rows).str.replace(",", ".", literal=True).str.strip_chars_end(" s")
    return text.cast(pl.Float64, strict=False).to_numpy()


def _named(sheet: Sheet, pattern: str, columns: Collection[int]) -> int | None:
    return next((c for c in columns if re.fullmatch(pattern, _words(sheet.names[c]))), None)


def _words(name: str) -> str:
    """`Time (s)` and `orderDate` as `time s` and `order date`."""
    return folded(re.sub(r"[\W_]+|(?<=[a-z])(?=Date\b)", " ", name))
