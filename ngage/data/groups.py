"""Which recording each row of a table belongs to."""

from itertools import pairwise

import numpy as np

from ngage.data.sheet import Sheet, factorised
from ngage.network import Integers
from ngage.network.cells import is_missing


def group_codes(sheet: Sheet, group: str | None) -> Integers:
    """For each row, the place of its recording among all, by their names."""
    if group is None or not (cells := sheet.find(group)):  # a file may hold just one
        return np.zeros(len(sheet.rows), np.int64)
    names, codes = factorised(cells.text())
    for place in (at for at, name in enumerate(names) if is_missing(name)):
        raise cells.error(int((codes == place).argmax()), "names no recording; fill it in")
    return np.argsort(np.argsort(names))[codes]


def first_rows(codes: Integers) -> Integers:
    """For each row, the first of its recording. The rows of each are together."""
    opens = np.diff(codes, prepend=-1) != 0
    return np.maximum.accumulate(np.arange(len(codes)) * opens)


def first_rows_of(sheet: Sheet, group: str | None) -> Integers:
    return first_rows(group_codes(sheet, group))


def recording_rows(sheet: Sheet, group: str | None) -> list[range]:
    """Those of each recording, in the order in which the file begins them."""
    starts = np.unique(first_rows_of(sheet, group))
    spans = [range(*span) for span in pairwise([*starts.tolist(), len(sheet.rows)])]
    return [spans[at] for at in np.minimum.reduceat(sheet.rows, starts).argsort()]


def group_names(sheet: Sheet, group: str | None, rows: list[int]) -> list[str]:
    """Of those rows' recordings; none, if the file does not name them."""
    return cells.text()[rows].to_list() if group and (cells := sheet.find(group)) else []
