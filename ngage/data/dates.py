"""A column of text as dates and times, in each format that fits it."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from ngage.data.sheet import Sheet
from ngage.network import Floats
from ngage.network.cells import CLOCK, CLOCK_SPELLINGS, DATE_SPELLINGS, whole_date

DAY = 86_400  # seconds
_CENTURY = 36_525 * DAY
# Of a date's fields, once DATE_SPELLINGS has tidied them. The empty one is a time of day.
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%G w%V"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%d %b", "%b %d", "%b", ""),
    *("%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m"),
)
_FIELDS = {"%Y": "[12][0-9]{3}", "%G": "[12][0-9]{3}", "%y": "[0-9]{2}", "%b": "[a-z]{3}"}
_OPENING = 100  # rows that show whether a column holds dates


def holds_dates(sheet: Sheet, column: int) -> bool:
    """Whether most of its first cells are dates, times of day or names of months."""
    text = sheet.text(column, _OPENING)
    text = text.filter(text != "")
    if text.is_empty():
        return False
    dated = np.any([~np.isnan(each) for each in _attempts(text).values()], axis=0)
    return bool(2 * dated.sum() > len(text))


def read_dates(text: pl.Series) -> dict[str, Floats]:
    """Seconds since 1970, or NaN, in each of the formats that fit the most cells."""
    attempts = _attempts(text)
    fits = {form: np.count_nonzero(~np.isnan(each)) for form, each in attempts.items()}
    return {form: attempts[form] for form, count in fits.items() if 0 < count == max(fits.values())}


def _attempts(text: pl.Series) -> dict[str, Floats]:
    text = _respelled(text.str.to_lowercase(), CLOCK_SPELLINGS)
    clock, dates = _seconds_of_day(text), text.str.replace(CLOCK, " ")
    fields = _respelled(distinct := dates.unique(), DATE_SPELLINGS)
    codes, attempts = dates.cast(pl.Enum(distinct)).to_physical().to_numpy(), {}
    for form in _FORMATS:
        shape = re.sub("%.", lambda field, f=form: _shape(field[0], f), form)  # type: ignore[misc]
        if (fitting := fields.str.contains(f"^{shape}$")).any():
            added, whole = whole_date(form)
            days = (fields.set(~fitting, None) + added).str.to_date(whole, strict=False)
            seconds = days.to_physical().cast(pl.Float64).to_numpy()[codes] * DAY
            seconds = _in_one_era(seconds) if "%y" in form else seconds
            attempts[form] = seconds + (np.nan_to_num(clock) if form else clock)
    return attempts


def _respelled(text: pl.Series, spellings: Iterable[tuple[str, str]]) -> pl.Series:
    cells = pl.first()
    for pattern, replacement in spellings:
        cells = cells.str.replace_all(pattern, re.sub(r"\\(\d)", r"${\1}", replacement))
    return text.to_frame().select(cells).to_series()


def _in_one_era(seconds: Floats) -> Floats:
    """Years of two digits, in the centuries that bring them closest together."""
    known = np.sort(seconds[~np.isnan(seconds)])
    if len(known) < 2 or np.diff(known).max() < _CENTURY - np.ptp(known):
        return seconds
    return np.where(seconds > known[np.diff(known).argmax()], seconds - _CENTURY, seconds)


def _shape(field: str, form: str) -> str:
    return _FIELDS.get(field, "[0-9]{1,2}" if " " in form else "[0-9]{2}")


def _seconds_of_day(text: pl.Series) -> Floats:
    """In UTC where a zone is given, and NaN where there is no time."""
    hours, minutes, seconds, half, sign, *zone = text.str.extract_groups(CLOCK).struct.unnest()

    def number(digits: pl.Series) -> Floats:
        return digits.cast(pl.Float64, strict=False).fill_null(0).to_numpy()

    hour = hours.cast(pl.Float64, strict=False).to_numpy()
    hour = np.where(half.is_null(), hour, hour % 12 + 12 * half.eq_missing("p").to_numpy())
    offset = np.where(sign.eq_missing("-"), -1, 1) * (60 * number(zone[0]) + number(zone[1]))
    return np.asarray((60 * hour + number(minutes) - offset) * 60 + number(seconds))
