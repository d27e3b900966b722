"""The times of the rows that follow a series."""

import re
from typing import NamedTuple

import numpy as np

from ngage.data.dates import DAY
from ngage.data.sheet import Sheet, plain_numbers
from ngage.data.time_columns import moments_of
from ngage.network import Floats
from ngage.network.table_encoding import TableEncoding

_ZONED = re.compile(r"(?i):\d\d(\.\d+)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)$")
_DAY, _MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
_RECENT = 1_000  # rows that show the usual step


class Calendar(NamedTuple):
    moments: Floats  # of each row: seconds since 1970, or plain numbers; NaN where it has none
    form: str | None  # of dates
    zone: str

    @classmethod
    def of(cls, sheet: Sheet, encoding: TableEncoding) -> Calendar:
        time = encoding.time or ()
        columns = [cells for column in time if (cells := sheet.find(column.name))]
        if not time or len(columns) < len(time):
            return cls(np.full(len(sheet.rows), np.nan), None, "")
        form, moments = moments_of(columns, columns[0], time[0].dates)
        if form is None:  # such as FY2019 are only ranked
            moments = plain_numbers(columns[0].text()) + 0 * moments
        return cls(moments, form, "Z" * bool(_ZONED.search(columns[0].text(1)[0])))

    def after(self, rows: range, end: int, count: int) -> list[str]:
        """For the steps from `end` on, as ISO 8601 or numbers; empty where they cannot be told."""
        given = self.moments[end : min(end + count, rows.stop)]
        given = given[np.logical_and.accumulate(~np.isnan(given))]
        known = self.moments[max(rows.start, end - _RECENT) : end + len(given)]
        known = known[np.logical_and.accumulate(~np.isnan(known[::-1]))[::-1]]
        later = np.zeros(0)
        if len(known) > 1 and (np.diff(known) > 0).all():
            dated = self.form is not None and not np.ptp(known % DAY)
            later = (_by_days if dated else _evenly)(known, count - len(given))
        return [*self._written(np.append(given, later), known), *[""] * count][:count]

    def _written(self, moments: Floats, known: Floats) -> list[str]:
        if self.form is None:
            return [f"{moment:.15g}" for moment in moments.round(9)]
        unit = "us" if (known % 1).any() else "s" if (known % DAY).any() else "D"
        unit = unit if re.search("%[dV]", self.form) else "M"
        times = (moments * 1e6).round().astype("M8[us]").astype(f"M8[{unit}]")
        return [f"{one}{self.zone * unit.islower()}" for one in times]


def _evenly(moments: Floats, count: int) -> Floats:
    """None at all, unless most steps are alike."""
    steps = np.diff(moments)
    step = np.quantile(steps, 0.5, method="lower")
    regular = np.isclose(steps, step, rtol=0.02).mean() > 0.6
    return np.asarray(moments[-1] + step * np.arange(1, count * regular + 1))


def _by_days(moments: Floats, count: int) -> Floats:
    """For rows that all have one time of day."""
    days = (moments // DAY).astype("M8[D]")
    months, steps = days.astype("M8[M]"), np.diff(days).astype(int)
    working = np.is_busday(days).all()
    if steps.min() >= 26 and np.diff(months).astype(int).all():
        firsts = _evenly(months.astype(float), count).astype("M8[M]")
        ends = (firsts + _MONTH).astype("M8[D]") - _DAY
        if not np.ptp((days - months).astype(int)):
            later = np.minimum(firsts + (days[-1] - months[-1]), ends)
        elif ((days + _DAY).astype("M8[M]") > months).all():
            later = ends
        elif working and (np.busday_offset(days, 1).astype("M8[M]") > months).mean() > 0.8:
            later = np.busday_offset(ends, 0, "backward")
        else:
            return _evenly(moments, 0 if np.ptp(steps) else count)
    elif working and np.median(steps) == 1 and steps.max() > 2:
        later = np.busday_offset(days[-1], np.arange(1, count + 1))
    else:
        return _evenly(moments, count)
    return np.asarray(later.astype(float) * DAY + moments[-1] % DAY)
