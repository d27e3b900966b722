"""From a sheet to a value for each of a network's columns, in the user's units."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ngage.data.dates import read_dates
from ngage.data.numbers import read_numbers
from ngage.data.sheet import Sheet, factorised
from ngage.network import Floats
from ngage.network.cells import as_quantity, check_unit, is_missing, label_key
from ngage.network.table_encoding import Column, TableEncoding


def codes_of(cells: pl.Series, categories: Sequence[str]) -> Floats:
    """The place of each cell among the categories, or NaN."""
    places = {label_key(category): place for place, category in enumerate(categories)}
    distinct, codes = factorised(cells)
    exact = {category: place for place, category in enumerate(categories)}
    found = [exact.get(cell, places.get(label_key(cell), np.nan)) for cell in distinct]
    return np.array(found, float)[codes]


def encode(sheet: Sheet, column: Column) -> Floats:
    index = sheet.require(column.name, "for the network")
    if column.categories:
        return codes_of(sheet.text(index), column.categories)
    if column.dates is None:
        values = read_numbers(sheet, index).checked(sheet, index)
        row = int(np.nan_to_num(abs(values)).argmax()) if column.unit else 0  # one unit serves all
        if column.unit and (number := as_quantity(sheet.text(index)[row])):
            try:
                check_unit(number, column.unit)
            except ValueError as problem:
                raise sheet.cell_error(row, index, str(problem)) from None
        return values
    readings = read_dates(sheet.text(index))
    if column.dates not in readings and len(readings) != 1:
        raise sheet.cell_error(0, index, "is not a date, or is ambiguous; write it as 2024-01-31")
    return readings.get(column.dates, next(iter(readings.values())))


def encode_targets(sheet: Sheet, targets: Sequence[Column]) -> Floats:
    """(rows, targets). A class that the network lacks is an error."""
    values = side_by_side(sheet, [encode(sheet, target) for target in targets])
    for target, each in zip(targets, values.T, strict=True):
        index, rows = sheet.require(target.name), np.flatnonzero(np.isnan(each))
        for row, cell in zip(rows.tolist(), sheet.text(index)[rows], strict=True):
            if not is_missing(cell, among_numbers=True):
                problem = "is not a class that the network knows; remove the row, or evolve anew"
                raise sheet.cell_error(row, index, problem)
    return values


def encode_inputs(
    sheet: Sheet, encoding: TableEncoding, encoded: Sequence[Floats] | None = None
) -> Floats:
    """(rows, the columns that a row itself gives). The sheet's notes say what they lack."""
    columns = encoding.present
    values = side_by_side(sheet, encoded or [encode(sheet, column) for column in columns])
    for column, each in zip(columns, values.T, strict=True):
        if not len(rows := np.flatnonzero(np.isnan(each))):
            continue
        lack, cure = f"no value in {sheet.mention(rows)}", "the training rows' mean"
        if column.categories:
            cell = sheet.text(sheet.require(column.name))[int(rows[0])]
            lack = f"a value that training never saw in {sheet.mention(rows)} ({cell[:40]!r})"
        elif encoding.sequence:
            each[:], cure = carried_forward(each), "the last known value, or else the mean"
        sheet.notes.append(f"'{column.name}' has {lack}: used {cure}")
    return values


def side_by_side(sheet: Sheet, columns: Sequence[Floats]) -> Floats:
    return np.array(columns, float).reshape(len(columns), len(sheet.rows)).T


def with_previous(inputs: Floats, targets: Floats, encoding: TableEncoding) -> Floats:
    """And then the targets of the row before that a sequence's network takes."""
    if not encoding.previous:
        return inputs
    taken = targets[:, [encoding.targets.index(target) for target in encoding.previous]]
    return np.hstack([inputs, np.vstack([np.full_like(taken[:1], np.nan), taken[:-1]])])


def carried_forward(values: Floats) -> Floats:
    known = np.where(np.isnan(values), 0, np.arange(len(values)))
    return np.asarray(values[np.maximum.accumulate(known)])


def name_columns(sheet: Sheet, encoding: TableEncoding) -> None:
    """A file with no header is taken in the order of the table that the network learned from."""
    if sheet.has_header:
        return
    targets = [target.name for target in encoding.targets]
    orders = (
        encoding.header,
        tuple(name for name in encoding.header if name not in targets),
        tuple(column.name for column in encoding.columns),
    )
    names = next((order for order in orders if len(order) == len(sheet.names)), None)
    if names is None:
        raise sheet.error(f"add a header that names the columns {', '.join(orders[-1])}")
    sheet.names, sheet.has_header = names, True
    sheet.notes.append(f"took the columns to be {', '.join(names)}")
