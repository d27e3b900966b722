"""From columns to arrays in the user's units, in which NaN stands for what is not known."""

from collections.abc import Sequence

import numpy as np

from ngage.network import Floats
from ngage.network.scaling import Scale
from ngage.network.table_encoding import Column, TableEncoding
from ngage.tasks.tables.cells import is_missing, label_key
from ngage.tasks.tables.numbers import read_numbers
from ngage.tasks.tables.sheet import Sheet


def encode(sheet: Sheet, column: Column) -> Floats:
    """(rows, the column's width): its numbers, or its categories one-hot."""
    index = sheet.require(column.name, "for the network")
    if column.categories is None:
        return read_numbers(sheet, index).checked(sheet, index)[:, np.newaxis]
    cells = sheet.columns[index]
    places = {label_key(category): place for place, category in enumerate(column.categories)}
    codes = {cell: places.get(label_key(cell), -1) for cell in set(cells)}
    one_hot = np.vstack([np.eye(column.width), np.full(column.width, np.nan)])
    return one_hot[[codes[cell] for cell in cells]]


def encode_target(sheet: Sheet, target: Column) -> Floats:
    """As `encode`, but a class that the network lacks is an error."""
    targets, index = encode(sheet, target), sheet.require(target.name, "for the target")
    for row in unknown(targets):
        if not is_missing(sheet.columns[index][row], among_numbers=True):
            problem = "is not a class that the network knows; remove the row, or evolve anew"
            raise sheet.cell_error(row, index, problem)
    return targets


def join_inputs(sheet: Sheet, encoding: TableEncoding, blocks: Sequence[Floats]) -> Floats:
    """The encoded columns side by side. The sheet's notes say what they lack."""
    filled = []
    for column, block in zip(encoding.columns, blocks, strict=False):
        if len(rows := unknown(block)):
            where, carried = sheet.mention(rows), encoding.sequence and not column.categories
            block = _carried_forward(block) if carried else block
            if column.categories:
                cell = sheet.columns[sheet.require(column.name, "")][rows[0]]
                lack = f"a value that training never saw in {where} ({cell[:40]!r})"
            else:
                lack = f"no value in {where}"
            cure = (
                "the last known value, or else the mean" if carried else "the training rows' mean"
            )
            sheet.notes.append(f"'{column.name}' has {lack}: used {cure}")
        filled.append(block)
    return np.hstack([np.empty((len(sheet.rows), 0)), *filled])


def present_columns(encoding: TableEncoding) -> tuple[Column, ...]:
    """The inputs that a row itself gives: all but a sequence's previous target."""
    return encoding.columns[:-1] if encoding.sequence else encoding.columns


def with_previous(inputs: Floats, targets: Floats) -> Floats:
    previous = np.vstack([np.full_like(targets[:1], np.nan), targets[:-1]])
    return np.hstack([inputs, previous])


def imputed(inputs: Floats, scale: Scale) -> Floats:
    return np.where(np.isnan(inputs), scale.mean, inputs)


def unknown(block: Floats) -> list[int]:
    return np.flatnonzero(np.isnan(block[:, 0])).tolist()


def name_columns(sheet: Sheet, encoding: TableEncoding) -> None:
    """A file with no header is taken in the order of the table that the network learned from."""
    if sheet.has_header:
        return
    target = encoding.target and encoding.target.name
    orders = (
        encoding.header,
        tuple(name for name in encoding.header if name != target),
        tuple(column.name for column in encoding.columns),
    )
    names = next((order for order in orders if len(order) == len(sheet.names)), None)
    if names is None:
        raise sheet.error(f"add a header that names the columns {', '.join(orders[-1])}")
    sheet.names, sheet.has_header = names, True
    sheet.notes.append(f"took the columns to be {', '.join(names)}")


def _carried_forward(block: Floats) -> Floats:
    known = np.where(np.isnan(block[:, 0]), 0, np.arange(len(block)))
    return np.asarray(block[np.maximum.accumulate(known)])
