"""A column of text as dates and times, in each format that fits it."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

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

Readings = dict[str | None, Floats]  # times, by the format of their dates; None for plain numbers


def holds_dates(text: pl.Series) -> bool:
    """Whether most of the cells that are not empty are dates, times of day or names of months."""
    text = text.filter(text != "")
    dated = np.any([~np.isnan(each) for each in _attempts(text).values()], axis=0)
    return bool(2 * dated.sum() > len(text))


def read_dates(text: pl.Series) -> Readings:
    """Seconds since 1970, or NaN, in each of the formats that fit the most cells."""
    attempts = _attempts(text)
    fits = {form: np.count_nonzero(~np.isnan(each)) for form, each in attempts.items()}
    return {form: attempts[form] for form, count in fits.items() if 0 < count == max(fits.values())}


def _attempts(text: pl.Series) -> Readings:
    text = _respelled(text.str.to_lowercase(), CLOCK_SPELLINGS)
    clock, dates = _seconds_of_day(text), text.str.replace(CLOCK, " ")
    distinct, attempts = dates.unique(), Readings()
    fields = _respelled(distinct, DATE_SPELLINGS)
    codes = dates.cast(pl.Enum(distinct)).to_physical().to_numpy()
    for form in _FORMATS:
        if (fitting := fields.str.contains(_pattern(form))).any():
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


def _pattern(form: str) -> str:
    digits = "[0-9]{1,2}" if " " in form else "[0-9]{2}"
    return re.sub("%.", lambda field: _FIELDS.get(field[0], digits), f"^{form}$")


def _seconds_of_day(text: pl.Series) -> Floats:
    """In UTC where a zone is given, and NaN where there is no time."""
    groups = text.str.extract_groups(CLOCK).struct.unnest()
    numbers = groups.cast(pl.Float64, strict=False).to_numpy().T
    hours, half, sign = numbers[0], groups[:, 3], groups[:, 4]
    minutes, seconds, zone_hours, zone_minutes = np.nan_to_num(numbers[[1, 2, 5, 6]])
    hours = np.where(half.is_null(), hours, hours % 12 + 12 * half.eq_missing("p").to_numpy())
    offset = np.where(sign.eq_missing("-"), -1, 1) * (60 * zone_hours + zone_minutes)
    return np.asarray((60 * hours + minutes - offset) * 60 + seconds)
