"""Several series in one table: their order, and how they are parted."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ngage.data.chronology import order_series
from ngage.data.groups import first_rows, group_codes
from ngage.data.sheet import Cells
from ngage.data.splitting import Parts, Steps, Strata
from ngage.data.time_columns import find_times
from ngage.network import Floats, Integers, Mask
from ngage.network.table_encoding import Column

FEWEST_PARTED = 4  # recordings, of which a whole one validates


def order_recordings(
    group: Cells, columns: Sequence[Cells], known: Collection[Cells] = ()
) -> tuple[Column, ...]:
    """Sort their sheet by recording and then by time. The longest shows which column tells that."""
    sheet, codes = group.sheet, group_codes(group.sheet, group.name)
    longest = sheet.copy_of(np.flatnonzero(codes == np.bincount(codes).argmax()))
    time = order_series(*([Cells(longest, one.place) for one in each] for each in (columns, known)))
    moments = np.zeros(len(codes))
    if time:
        cells = sheet.require(time[0].name)
        found = [times for times in find_times(columns, [cells]) if times.columns[0] == cells]
        if found and not found[0].cycle and time[0].dates in found[0].readings:
            moments = found[0].readings[time[0].dates]
    dated = np.isfinite(moments).all() and moments.any()
    rows = np.lexsort((moments if dated else np.zeros(len(codes)), codes))
    if dated and (same := (np.diff(moments[rows]) == 0) & (np.diff(codes[rows]) == 0)).any():
        first, again = rows[same.argmax() :][:2]
        raise cells.error(again, f"repeats the time of row {sheet.rows[first]}, in one recording")
    sheet.keep(rows)
    return time


def one_each(codes: Integers, answers: Floats) -> bool:
    """Whether each recording has one value of every target, wherever it has any."""
    starts = np.unique(first_rows(codes))
    highest, lowest = (each.reduceat(answers, starts) for each in (np.fmax, np.fmin))
    return len(starts) < len(codes) and bool(((highest == lowest) | np.isnan(highest)).all())


class Recordings(NamedTuple):
    """They are drawn whole, at random. Masks are of the labelled rows."""

    labelled: Mask
    firsts: Integers  # for each row, the first of its recording
    classes: Integers  # for each row; they are shared out in proportion

    @property
    def _strata(self) -> Strata:
        firsts = self.firsts[self.labelled]
        return Strata(self.classes[self.labelled], first_rows(firsts))

    def hold_out(self, seed: int, unseen: Mask) -> Mask:
        """A fifth, or as many as are unseen; of two, one."""
        held, strata = self._strata.hold_out(seed, unseen), self._strata
        last = (strata.groups == strata.groups[-1]) & (strata.groups[-1] > 0)
        return held if held.any() else last & strata.held_among(unseen)

    def held_among(self, unseen: Mask) -> Mask:
        return self._strata.held_among(unseen)

    def part(self, seed: int, held: Mask) -> Parts:
        """Of too few recordings, it is the last quarter of their rows that validates."""
        parts, firsts = self._strata.part(seed, held), self.firsts[self.labelled]
        ranks = np.full(len(self.firsts), len(firsts))  # of each recording; last, with no label
        ranks[firsts[parts.order]] = np.arange(len(firsts))
        order = np.argsort(ranks := ranks[self.firsts], kind="stable")
        training, validation = (int((ranks < end).sum()) for end in parts[1:3])
        if len(np.unique(firsts[~held])) < FEWEST_PARTED:
            used = self.labelled[order[:validation]]
            training = Steps(used).part(seed, np.zeros(used.sum(), bool)).training
        return Parts(order, training, validation, self.firsts[order])
