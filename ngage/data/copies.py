"""Tells rows that were copied from rows that repeat by nature, as those of few categories do."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ngage.network import Floats, Integers
from ngage.network.table_encoding import Column

_FEWEST_MEASURED, _FEWEST = 10, 32  # distinct rows; fewer are the cases of a small table
_STANDARD_ERRORS = 3


def groups_of_copies(values: Floats, columns: Sequence[Column], answers: Floats) -> Integers:
    """For each row of inputs, the first that it is a copy of; if chance explains them, itself."""
    rows = np.arange(len(values))
    # A number that only counts the rows hides their copies.
    telling = [place for place, each in enumerate(values.T) if not is_serial(each)]
    if not telling or np.diff(np.sort(values[:, telling[0]])).all():
        return rows
    values, columns = values[:, telling], [columns[place] for place in telling]
    hashes = pl.DataFrame(values, orient="row").hash_rows().to_numpy()
    _, firsts, group, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) == len(rows) or _by_nature(values[firsts], columns, len(rows)):
        return rows
    if all(column.categories for column in columns) and (answers != answers[firsts[group]]).any():
        return rows  # categories that go together, as a town and its region do
    # One row that far outnumbers the others is the usual case, such as all zeros.
    usual = (counts > 10 * counts.mean()) & (counts > len(rows) / 20)
    return np.where(usual[group], rows, firsts[group])


def is_serial(values: Floats) -> bool:
    """Whether they count up, or down, in ones."""
    return abs(values[-1] - values[0]) == len(values) - 1 and not (abs(np.diff(values)) - 1).any()


def _by_nature(distinct: Floats, columns: Sequence[Column], rows: int) -> bool:
    """Whether so many rows would repeat as often if each column were drawn on its own."""
    chance, measured = np.ones(len(distinct)), False
    for column, values in zip(columns, distinct.T, strict=True):
        levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        shares, known = counts / len(distinct), levels[~np.isnan(levels)]
        if not column.categories and len(known) > max(2, len(distinct) / 2):
            # A measurement could have had any value at its precision.
            shares = np.minimum(shares, counts * np.diff(known).min() / np.ptp(known))
            measured = True
        chance *= shares[level]
    expected = (rows * chance).clip(1e-12)  # for each distinct row, by Poisson's law
    repeats = (expected / -np.expm1(-expected) - 1).sum().clip(0)
    few = len(distinct) <= (_FEWEST_MEASURED if measured else _FEWEST)
    return bool(few or rows - len(distinct) <= repeats + _STANDARD_ERRORS * np.sqrt(repeats))
