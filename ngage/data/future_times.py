"""The times of the rows that follow a series."""

import re

import numpy as np

from ngage.data.dates import DAY
from ngage.data.sheet import Sheet, plain_numbers
from ngage.data.time_columns import find_times
from ngage.network import Floats
from ngage.network.table_encoding import TableEncoding

_ZONED = re.compile(r"(?i):\d\d(\.\d+)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)$")
_RECENT = 1_000  # rows that show the usual step


def times_after(sheet: Sheet, encoding: TableEncoding, rows: range, count: int) -> list[str]:
    """Dates as ISO 8601 writes them, or numbers; none, if those rows do not tell their step."""
    time = encoding.time or ()
    columns = [cells for column in time if (cells := sheet.find(column.name))]
    if not time or len(columns) < len(time):
        return []
    recent = slice(max(rows.start, rows.stop - _RECENT), rows.stop)
    if (form := time[0].dates) is None:
        moments = plain_numbers(columns[0].text()[recent])
    else:
        own = sheet.copy_of(np.arange(recent.start, recent.stop))
        columns = [own.require(column.name) for column in time]
        found = next(find_times(columns, columns[:1]), None)
        moments = (
            found.readings.get(form, np.zeros(0)) if found and not found.cycle else np.zeros(0)
        )
    if len(moments) < 2 or not (np.diff(moments) > 0).all():
        return []
    if form is None:
        return [f"{moment:.15g}" for moment in _evenly(moments, count).round(9)]
    if (moments % DAY).any():
        later = _evenly(moments * 1e6, count).round().astype("M8[us]")
        zone = "Z" * bool(_ZONED.search(columns[0].text()[-1]))
        whole = not (later.astype(int) % 10**6).any()
        return [f"{one}{zone}" for one in later.astype("M8[s]" if whole else "M8[us]")]
    later = _days_after((moments // DAY).astype("M8[D]"), count)
    return [*map(str, later if re.search("%[dV]", form) else later.astype("M8[M]"))]


def _evenly(moments: Floats, count: int) -> Floats:
    step = np.quantile(np.diff(moments), 0.5, method="lower")
    return np.asarray(moments[-1] + step * np.arange(1, count + 1))


def _days_after(days: np.ndarray, count: int) -> np.ndarray:
    months = days.astype("M8[M]")
    if np.diff(months).astype(int).all() and np.diff(days).min().astype(int) >= 28:
        later = _evenly(months.astype(float), count).astype("M8[M]")
        ends = (later + 1).astype("M8[D]") - 1
        if ((days + 1).astype("M8[M]") > months).all():
            return np.asarray(ends)
        if not np.ptp((days - months).astype(int)):
            return np.asarray(np.minimum(later + (days[-1] - months[-1]), ends))
    later = _evenly(days.astype(float), count).astype("M8[D]")
    if (
        later[0] == days[-1] + 1
        and np.is_busday(days).all()
        and np.diff(days).max().astype(int) > 2
    ):
        return np.asarray(np.busday_offset(days[-1], np.arange(1, count + 1)))
    return later
