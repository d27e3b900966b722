"""What each column of a new table is: numbers, categories, or of no use."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ngage.network import Floats
from ngage.network.table_encoding import Column
from ngage.tasks.tables.cells import DATE, is_missing, label_key
from ngage.tasks.tables.numbers import read_numbers
from ngage.tasks.tables.sheet import Sheet

MAX_CATEGORIES = 100
_FEW = 10  # distinct numbers that may be codes
_ID = re.compile(r"(?i:(.*[ _.-])?(id|uuid))|.*[a-z]I[dD]")
_INDEX = re.compile(r"index|idx|key|row|no\.?|nr\.?|#|unnamed: 0", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d.*")


class UselessError(Exception):
    """A column that is left out, and why."""


def read_target(sheet: Sheet, index: int) -> tuple[Column, Floats | None]:
    """The target, with its values unless it holds classes."""
    name, cells = sheet.names[index], sheet.columns[index]
    values = _quantities(sheet, index)
    if values is not None and not _are_codes(values):
        return Column(name), values
    missing = {cell for cell in set(cells) if is_missing(cell, among_numbers=values is not None)}
    labels = categories([cell for cell in cells if cell not in missing])
    if _too_many(len(labels), len(cells)):
        raise sheet.error(
            f"the target '{name}' is not numbers, and its {len(labels):,} different values in "
            f"{len(cells):,} rows, such as {labels[0][:40]!r}, are too many to be classes; there "
            f"may be one for every two rows, and at most {MAX_CATEGORIES}"
        )
    return Column(name, labels), None


def read_input(sheet: Sheet, index: int, sequence: bool) -> Floats | None:
    """The column's numbers, or None for categories. Raises `UselessError` for neither."""
    name, cells = sheet.names[index], sheet.columns[index]
    opening = [cell for cell in cells[:100] if not is_missing(cell)]
    if _DATE_NAME.fullmatch(name) or 2 * sum(map(bool, map(DATE.fullmatch, opening))) > len(
        opening
    ):
        if sequence:
            _check_order(sheet, index)
        raise UselessError("dates or times")
    values = None if _ID.fullmatch(name) else _quantities(sheet, index)
    if values is None:
        if _too_many(len(set(map(label_key, set(cells)))), len(cells)):
            raise UselessError("ids or free text")
    elif _INDEX.fullmatch(name) and not (values % 1).any() and len(set(cells)) == len(cells):
        raise UselessError("ids")
    return values


def counts_rows(values: Floats) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def categories(cells: Sequence[str]) -> tuple[str, ...]:
    """In order, each in its commonest spelling. That of a missing value is empty."""
    spellings: dict[str | float, str] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(key := label_key(cell), "" if key == "" else cell)
    return tuple(spellings[k] for k in sorted(spellings, key=lambda k: (isinstance(k, str), k)))


def _quantities(sheet: Sheet, index: int) -> Floats | None:
    """None for a column of text. A little text among numbers is an error."""
    cells, numbers = sheet.columns[index], read_numbers(sheet, index)
    texts = Counter(cells[row] for row in numbers.strays)
    known = numbers.values[np.isfinite(numbers.values)]
    if texts and (
        len(numbers.strays) > len(known)
        or (len(texts) > max(_FEW, len(cells) / 10) and not (known % 1).any())  # 347082, PC 17599
        or (len(set(cells)) <= _FEW and min(texts.values()) > 2)  # 1, 2, 3, more
    ):
        return None
    return numbers.checked(sheet, index)


def _are_codes(values: Floats) -> bool:
    """Any two whole numbers, or a few that count from 0 or 1 and are each used again and again."""
    distinct = np.unique(values[~np.isnan(values)])
    if (distinct % 1).any() or not 2 <= len(distinct) <= _FEW:
        return False
    return len(distinct) == 2 or (counts_rows(distinct) and len(values) >= 3 * len(distinct))


def _too_many(distinct: int, rows: int) -> bool:
    return distinct > min(MAX_CATEGORIES, max(3, rows / 2))


def _check_order(sheet: Sheet, index: int) -> None:
    """Only dates that start with the year can be compared without a guess."""
    cells = sheet.columns[index]
    dated = [row for row, cell in enumerate(cells) if _ISO_DATE.fullmatch(cell)]
    for before, row in pairwise(dated):
        if cells[row][:10] < cells[before][:10]:
            problem = "is earlier than the row above; for --sequence, sort the oldest first"
            raise sheet.cell_error(row, index, problem)
