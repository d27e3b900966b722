"""Which columns of a table say when a row was."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ngage.data.dates import DAY, Readings, holds_dates, read_dates
from ngage.data.sheet import Cells, plain_numbers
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
_MONTH = "month|mnth|mon?"
# The names of the columns that may follow a year, and what a date writes before their numbers.
_FIELDS = ("q", ["quarter|qtr"]), ("", [_MONTH]), ("w", ["week|wk"]), ("", [_MONTH, "day"])
_OPENING, _DATES_TRIED = 20, 100  # rows
_SECONDS = {"hour|hr": 3_600, "minute|min": 60, "second|sec": 1}  # after a date
_YEARS, _UNIX = (1_000, 2_500), (5e8, 2.5e9)


class Times(NamedTuple):
    columns: tuple[Cells, ...]  # the first, and any that make it finer
    readings: Readings

    @property
    def cycle(self) -> float:
        """After how long times come round again: a day, a year, or 0 for never."""
        form = next(iter(self.readings))
        return 0 if form is None or re.search("%[YyG]", form) else 366 * DAY if form else DAY

    @property
    def repeats(self) -> int:
        times = next(iter(self.readings.values()))
        return len(times) - len(np.unique(times, equal_nan=False))


def is_date_column(cells: Cells) -> bool:
    """Numbers are dates only if the name says so too, as an amount may be 20201026."""
    opening, named = cells.text(_OPENING).to_list(), _DATE.fullmatch(_words(cells))
    if named and not named[1]:  # the name says nothing else
        return True
    if 2 * sum(bool(as_number(cell)) for cell in opening) <= len(opening) - opening.count(""):
        return holds_dates(cells.text(_DATES_TRIED))
    return bool(named) and (holds_dates(cells.text(_DATES_TRIED)) or _is_unix(_numbers(cells)[0]))


def find_times(columns: Sequence[Cells], known: Collection[Cells]) -> Iterator[Times]:
    """Each way to tell the time of a row. The `known` columns are taken to hold times."""
    found = [Times((cells,), _readings(cells, known=cells in known)) for cells in columns]
    found = [times for times in found if times.readings]
    clocks = [times for times in found if "" in times.readings]
    for times in found:
        [cells] = times.columns
        if times.repeats and _YEAR.fullmatch(_words(cells)):
            times = _with_fields(times, columns)
            if times.repeats == len(cells.sheet.rows) - 1:
                continue  # it is only a constant
        if times.repeats and None not in times.readings and "" not in times.readings:
            times = _with_clock(times, columns, clocks)
        yield times


def moments_of(
    columns: Sequence[Cells], time: Cells, form: str | None
) -> tuple[str | None, Floats]:
    """The format and the times of a column that is known to hold them, in `form` if that fits.

    They are NaN where they cannot be read, or come round again.
    """
    for times in find_times(columns, [time]):
        if times.columns[0] == time and not times.cycle:
            form = form if form in times.readings else next(iter(times.readings))
            return form, times.readings[form]
    return None, np.full(len(time.sheet.rows), np.nan)


def is_sorted(values: Floats) -> bool:
    """Whether they change, and in only one direction."""
    steps = np.diff(values)
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _readings(cells: Cells, *, known: bool) -> Readings:
    """Empty unless the column tells the time."""
    name, opening, dated = _words(cells), _numbers(cells, _OPENING), is_date_column(cells)
    named = known or dated or any(each.fullmatch(name) for each in (_INSTANT, _STEP, _UNIT, _YEAR))
    if np.isnan(opening).all():
        return _from_text(cells, dated=dated, named=named)
    if not (named or _is_monotonic(opening)):
        return {}
    values = _numbers(cells)
    if not (known or dated or _tells_time(name, values[~np.isnan(values)])):
        return {}
    dates = read_dates(cells.text()) if np.nanmin(values) > _YEARS[1] or dated else {}
    all_dates = any(np.isnan(each).sum() == np.isnan(values).sum() for each in dates.values())
    return dates if all_dates else {None: values}


def _tells_time(name: str, values: Floats) -> bool:
    years = _YEARS[0] < values.min() and values.max() < _YEARS[1]
    if (_YEAR.fullmatch(name) and years) or (_INSTANT.fullmatch(name) and is_sorted(values)):
        return True
    if _INSTANT.fullmatch(name) or _STEP.fullmatch(name):  # also several series, or shuffled steps
        ordered = np.sort(values)
        shuffled = name in ("t", "time", "step") and _is_monotonic(ordered) and _is_regular(ordered)
        return shuffled or _is_regular(values)
    if not _is_monotonic(values):
        return False
    if _UNIT.fullmatch(name) or (years and abs(np.median(np.diff(values))) in (1, 2, 4, 5, 10)):
        return _is_regular(values)
    compact = 18e6 < values[0] < 22e6 and (values % 100 <= 31).all() and (values % 1e4 < 1232).all()
    return bool(compact or (_is_unix(values[0]) and _is_regular(values)))


def _from_text(cells: Cells, *, dated: bool, named: bool) -> Readings:
    """In a form that is not known, such as FY2019, times are ranked by their numbers in turn."""
    text = cells.text()
    if dated and (dates := read_dates(text)):
        return dates
    if named or _TIME_IN_TEXT.search(text[0]):
        keys = [digits_of(cell) for cell in text]
        falls = {later < earlier for earlier, later in pairwise(keys)}
        if len(falls) == 1 and len(set(keys)) == len(keys):
            return {None: np.linspace(0, -1 if falls.pop() else 1, len(keys))}
    if dated and (filled := text != "").any():
        problem = f"is not a date; write it as 2024-01-31, or --exclude '{cells.name}'"
        raise cells.error(filled.arg_true()[0], problem)
    return {}


def _with_fields(year: Times, columns: Sequence[Cells]) -> Times:
    """A year, with the columns of its month and day, or of its quarter or its week."""
    options = [year]
    for prefix, patterns in _FIELDS:
        finer = [cells for pattern in patterns if (cells := _named(pattern, columns))]
        if len(finer) == len(patterns):
            text = year.columns[0].text()
            for cells in finer:
                text += " " + prefix + cells.text().str.strip_chars_start("QqWw")
            if dates := read_dates(text):
                options.append(Times((*year.columns, *finer), dates))
    return min(options, key=lambda times: times.repeats)


def _with_clock(date: Times, columns: Sequence[Cells], clocks: list[Times]) -> Times:
    """A date, with a time of day or with columns of hours, minutes and seconds."""
    parts = {clock.columns[0]: clock.readings[""] for clock in clocks[:1]} or {
        cells: _numbers(cells) * seconds
        for pattern, seconds in _SECONDS.items()
        if (cells := _named(pattern, columns))
    }
    if not parts and (cells := _named("time", columns)):  # 1800 or 18.00.00
        clock = read_dates(cells.text().str.replace(r"^(\d\d?)\.?(\d\d)\.?(\d\d)?$", "$1:$2:$3"))
        parts = {cells: clock[""]} if "" in clock else {}
    finer = {form: days + sum(parts.values()) for form, days in date.readings.items()}
    return Times((*date.columns, *parts), finer)


def _is_monotonic(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) > 1 and bool((steps > 0).all() or (steps < 0).all())


def _is_regular(values: Floats) -> bool:
    """Whether most of their changes are by one step."""
    steps = np.diff(values)
    steps = steps[steps != 0]
    return len(steps) > 1 and bool(np.isclose(steps, np.median(steps), 0.11).mean() > 0.75)


def _is_unix(value: float) -> bool:
    """Seconds since 1970, or their thousandths, millionths or billionths."""
    return any(_UNIX[0] < value / 1_000**power < _UNIX[1] for power in range(4))


def _numbers(cells: Cells, rows: int | None = None) -> Floats:
    return plain_numbers(cells.text(rows).str.strip_chars_end(" s"))


def _named(pattern: str, columns: Sequence[Cells]) -> Cells | None:
    return next((cells for cells in columns if re.fullmatch(pattern, _words(cells))), None)


def _words(cells: Cells) -> str:
    """The names `Time (s)` and `orderDate` as `time s` and `order date`."""
    return folded(re.sub(r"[\W_]+|(?<=[a-z])(?=Date\b)", " ", cells.name))
