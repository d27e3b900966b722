"""What each column of a new table is: numbers, categories, or of no use."""

import re
from collections import Counter

import numpy as np
import polars as pl

from ngage.data.dates import read_dates
from ngage.data.encoding import codes_of
from ngage.data.numbers import read_numbers
from ngage.data.sheet import Sheet, factorised
from ngage.data.time_columns import is_date_column
from ngage.network import Floats
from ngage.network.cells import as_quantity, is_missing, label_key
from ngage.network.table_encoding import Column

CLASSIFICATION, REGRESSION = JOBS = ("classification", "regression")
MAX_CATEGORIES = 1_000
_FEW = 10  # distinct numbers that may be codes
_ID = re.compile(r"(?i:(.*[ _.-])?(id|uuid))|.*[a-z]I[dD]")
_INDEX = re.compile(r"index|idx|key|row|no\.?|nr\.?|#|unnamed: 0", re.IGNORECASE)


class UselessError(Exception):
    """A column that is left out, and why."""


def read_target(sheet: Sheet, index: int, job: str | None) -> tuple[Column, Floats]:
    """The target, and for each row its number or the place of its class; NaN if it has none."""
    name, cells = sheet.names[index], sheet.text(index)
    if job == REGRESSION:
        return Column(name), read_numbers(sheet, index).checked(sheet, index)
    values = _quantities(sheet, index, strict=not job)
    if values is not None and not job and not _are_codes(values):
        return _numeric(sheet, index, values), values
    missing = [c for c in cells.unique() if is_missing(c, among_numbers=values is not None)]
    labels = categories(cells.filter(~cells.is_in(missing)))
    if _too_many(len(labels), len(cells)):
        raise sheet.error(
            f"the target '{name}' has {len(labels):,} different values in {len(cells):,} rows, "
            f"such as {labels[0][:40]!r}, which are too many to be classes"
        )
    return Column(name, labels), codes_of(cells, labels)


def read_input(sheet: Sheet, index: int, *, keep: bool) -> tuple[Column, Floats]:
    """With the categories of all rows. Unless told to `keep` it, raises `UselessError`."""
    name = sheet.names[index]
    if is_date_column(sheet, index):
        readings = read_dates(sheet.text(index))
        if not keep and "%b" not in readings:  # the names of months are categories
            raise UselessError("dates or times")
        if len({each.tobytes() for each in readings.values()}) > 1:
            raise sheet.error(f"the dates of '{name}' are ambiguous; write them as 2024-01-31")
        for form in readings.keys() - {"%b"}:
            return Column(name, dates=form), readings[form]
    is_id = _ID.fullmatch(name)
    values = None if is_id else _quantities(sheet, index)
    if values is not None:
        unnamed = sheet.has_header and name == "column 1"  # as pandas writes its index
        whole = (unnamed or _INDEX.fullmatch(name)) and not (values % 1).any()
        if whole and not keep and len(np.unique(values)) == len(values):
            raise UselessError("ids")
        return _numeric(sheet, index, values), values
    cells = sheet.text(index)
    # Spellings of one category are few, so a count of them spares reading every id.
    labels = categories(cells) if cells.n_unique() <= 10 * MAX_CATEGORIES else None
    if labels is None or _too_many(len(labels), len(cells)):
        if not keep:
            raise UselessError("ids or free text")
        if is_id and (values := _quantities(sheet, index)) is not None:
            return Column(name), values
        if labels is None or len(labels) > MAX_CATEGORIES:
            raise sheet.error(f"'{name}' is past the limit of {MAX_CATEGORIES:,} categories")
    return Column(name, labels), codes_of(cells, labels)


def counts_rows(values: Floats) -> bool:
    rising = values if values[0] < values[-1] else values[::-1]
    return rising[0] in (0, 1) and bool((np.diff(rising) == 1).all())


def categories(cells: pl.Series) -> tuple[str, ...]:
    """In order, each in its commonest spelling. That of a missing value is empty."""
    distinct, codes = factorised(cells)
    spellings: dict[str | float, str] = {}
    for place in np.argsort(-np.bincount(codes), kind="stable"):
        spellings.setdefault(
            key := label_key(distinct[place]), "" if key == "" else distinct[place]
        )
    return tuple(spellings[k] for k in sorted(spellings, key=lambda k: (isinstance(k, str), k)))


def _numeric(sheet: Sheet, index: int, values: Floats) -> Column:
    first = int(np.isnan(values).argmin())
    number = as_quantity(sheet.text(index, first + 1)[first])
    return Column(sheet.names[index], unit=(number and number.unit) or None)


def _quantities(sheet: Sheet, index: int, *, strict: bool = True) -> Floats | None:
    """None for a column of text. If `strict`, a little text among numbers is an error."""
    numbers = read_numbers(sheet, index)
    if len(numbers.strays) or len(numbers.units) > 1:
        cells, known = sheet.text(index), numbers.values[np.isfinite(numbers.values)]
        texts, few = Counter(cells[numbers.strays]), cells.n_unique() <= _FEW
        if (
            not strict
            or len(numbers.strays) > len(known)
            or (len(texts) > max(_FEW, len(cells) / 10) and not (known % 1).any())  # 3470, PC 175
            or (few and min(texts.values(), default=3) > 2)  # 1, 2, 3, more; or 1st, 2nd, 3rd
        ):
            return None
    return numbers.checked(sheet, index)


def _are_codes(values: Floats) -> bool:
    """Any two whole numbers, or a few that are each used again and again."""
    distinct = np.unique(values[~np.isnan(values)])
    if (distinct % 1).any() or not 2 <= len(distinct) <= _FEW:
        return False
    return len(distinct) == 2 or len(values) >= (3 if counts_rows(distinct) else 10) * len(distinct)


def _too_many(distinct: int, rows: int) -> bool:
    """Up to 100 need two rows each, and more need ten."""
    return distinct > max(3, min(100, rows / 2), min(MAX_CATEGORIES, rows / 10))
