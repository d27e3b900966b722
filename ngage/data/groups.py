"""Which recording each row of a table belongs to."""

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


