"""A column of text as numbers, with no guess about its decimal mark or its unit."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ngage.data.sheet import Sheet, factorised
from ngage.network import Floats, Integers
from ngage.network.cells import as_quantity, decimal_mark, is_missing

_LARGEST = 1e100  # so that sums of squares stay finite
_OPENING = 100  # rows; enough for the other columns, and they keep a wide table's reading quick
_MOST_UNITS = 3  # with more words after its numbers, a column holds codes such as 12B


class Numbers(NamedTuple):
    values: Floats  # NaN where a cell is missing or is text
    strays: Integers  # the rows that hold text
    units: dict[str, int]  # each, with its first row

    def checked(self, sheet: Sheet, column: int) -> Floats:
        """Raises `NgageError` for text, for mixed units and for what is too large."""
        cure = "or leave the cell empty"
        for row in self.strays[:1]:
            raise sheet.cell_error(row, column, f"is not a number; correct it, {cure}")
        named = self.units.keys() - {""}
        if len(named) > 1 or ("" in self.units and named - set("$€£¥₹")):
            problem = "is not in the unit of the other cells; write them all in one"
            raise sheet.cell_error(max(self.units.values()), column, problem)
        for row in np.flatnonzero(abs(self.values) > _LARGEST)[:1]:
            problem = f"is past the limit of {_LARGEST:g}; write a smaller number, {cure}"
            raise sheet.cell_error(row, column, problem)
        for row in (self.units[unit] for unit in named):
            _note_reading(sheet, column, row, self.values[row])
        return self.values


def read_numbers(sheet: Sheet, column: int) -> Numbers:
    """Raises `NgageError` for a number that has two readings."""
    cells = sheet.columns[column]
    if cells.dtype == pl.String and (cells[0] or "").strip() != cells[0]:
        cells = cells.str.strip_chars()
    plain = cells.cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count() and (
        sheet.delimiter == "," or _mark(sheet, sheet.text(column, _OPENING), alone=True) == "."
    ):
        return Numbers(plain.to_numpy(), np.empty(0, int), {})
    text = sheet.text(column)
    mark = _mark(sheet, text.filter(text.str.contains("[.,]")))
    doubtful = text.str.contains({".": ",", ",": r"\.", None: "[.,]"}[mark])
    pointed = text.str.replace(",", ".", literal=True).set(doubtful, None)
    values = pointed.cast(pl.Float64, strict=False).to_numpy(writable=True)

    rows = np.flatnonzero(np.isnan(values))  # those left are read one by one
    units = {"": int(np.isnan(values).argmin())} if len(rows) < len(values) else {}
    distinct, codes = factorised(text[rows])
    read, stray = np.full(len(distinct), np.nan), np.zeros(len(distinct), bool)
    firsts, noted = rows[np.unique(codes, return_index=True)[1]].tolist(), False
    for code, (cell, row) in enumerate(zip(distinct, firsts, strict=True)):
        if not (number := as_quantity(cell)):
            stray[code] = not is_missing(cell, among_numbers=True)
            continue
        try:
            read[code] = number.value(mark)
        except ValueError as doubt:
            raise sheet.cell_error(row, column, str(doubt)) from None
        if not noted and len(set(number.readings.values())) > 1:
            noted = True
            _note_reading(sheet, column, row, read[code])
        units.setdefault(number.unit, row)
    if len(units) > _MOST_UNITS:
        stray |= [cell[-1:].isalpha() and not is_missing(cell) for cell in distinct]
    values[rows] = np.where(stray, np.nan, read)[codes]
    return Numbers(values, rows[stray[codes]], units)


def _mark(sheet: Sheet, cells: pl.Series, *, alone: bool = False) -> str | None:
    others = (sheet.text(i, _OPENING).to_list() for i in range(len(sheet.names) * (not alone)))
    return decimal_mark(cells.to_list(), others, ";" if alone else sheet.delimiter)


def _note_reading(sheet: Sheet, column: int, row: int, value: float) -> None:
    sheet.notes.append(f"'{sheet.names[column]}': read {sheet.text(column)[row]} as {value:.15g}")
