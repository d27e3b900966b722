"""A column of text as numbers, with no guess about its decimal mark or its unit."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ngage.data.sheet import Cells, factorised, plain_numbers
from ngage.network import Floats, Integers
from ngage.network.cells import CURRENCIES, as_quantity, decimal_mark, is_missing, is_missing_number

_LARGEST = 1e100  # so that sums of squares stay finite
_OPENING = 100  # rows; enough for the other columns, and they keep a wide table's reading quick
_MOST_UNITS = 3  # with more words after its numbers, a column holds codes such as 12B


class Numbers(NamedTuple):
    cells: Cells
    values: Floats  # NaN where a cell is missing or is text
    strays: Integers  # the rows that hold text
    units: dict[str, int]  # each, with its first row

    def checked(self) -> Floats:
        """Raises `NgageError` for text, for mixed units and for what is too large."""
        cure = "or leave the cell empty"
        if len(self.strays):
            raise self.cells.error(self.strays[0], f"is not a number; correct it, {cure}")
        named = self.units.keys() - {""}
        if len(named) > 1 or ("" in self.units and named - set(CURRENCIES)):
            problem = "is not in the unit of the other cells; write them all in one"
            raise self.cells.error(max(self.units.values()), problem)
        if (huge := abs(self.values) > _LARGEST).any():
            problem = f"is past the limit of {_LARGEST:g}; write a smaller number, {cure}"
            raise self.cells.error(int(huge.argmax()), problem)
        for unit in named:
            _note_reading(self.cells, self.units[unit], self.values[self.units[unit]])
        return self.values


def read_numbers(cells: Cells) -> Numbers:
    """Raises `NgageError` for a number that has two readings."""
    series = cells.sheet.series[cells.place]
    if series.dtype == pl.String and (series[0] or "").strip() != series[0]:
        series = series.str.strip_chars()
    plain = series.cast(pl.Float64, strict=False)
    if plain.null_count() == series.null_count() and (
        cells.sheet.delimiter == "," or decimal_mark(cells.text(_OPENING).to_list(), (), ";") == "."
    ):
        return Numbers(cells, plain.to_numpy(), np.empty(0, int), {})

    text = cells.text()
    marked = text.filter(text.str.contains("[.,]")).to_list()
    others = (other.text(_OPENING).to_list() for other in cells.sheet.columns)
    mark = decimal_mark(marked, others, cells.sheet.delimiter)
    doubtful = text.str.contains({".": ",", ",": r"\.", None: "[.,]"}[mark])
    values = plain_numbers(text.set(doubtful, None)).copy()

    rows = np.flatnonzero(np.isnan(values))  # those left are read one by one
    units = {"": int(np.isnan(values).argmin())} if len(rows) < len(values) else {}
    distinct, codes = factorised(text[rows])
    read, stray = np.full(len(distinct), np.nan), np.zeros(len(distinct), bool)
    firsts, noted = rows[np.unique(codes, return_index=True)[1]].tolist(), False
    for code, (cell, row) in enumerate(zip(distinct, firsts, strict=True)):
        if not (number := as_quantity(cell)):
            stray[code] = not is_missing_number(cell)
            continue
        try:
            read[code] = number.value(mark)
        except ValueError as doubt:
            raise cells.error(row, str(doubt)) from None
        if not noted and len(set(number.readings.values())) > 1:
            noted = True
            _note_reading(cells, row, read[code])
        units.setdefault(number.unit, row)
    if len(units) > _MOST_UNITS:
        stray |= [cell[-1:].isalpha() and not is_missing(cell) for cell in distinct]
    values[rows] = np.where(stray, np.nan, read)[codes]
    return Numbers(cells, values, rows[stray[codes]], units)


def _note_reading(cells: Cells, row: int, value: float) -> None:
    cells.sheet.notes.append(f"'{cells.name}': read {cells.text()[row]} as {value:.15g}")
