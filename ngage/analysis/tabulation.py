"""Rows as CSV for a file, and as a table for a person."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_FORMULA = re.compile(r"(?![+-]?[\d.,]+$)[=+\-@\t\r]")


def inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_csv(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(rows)
    return text.getvalue()


def dicts_as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return as_csv(columns, (map(row.get, columns) for row in rows))


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        """As Markdown, aligned so that it also reads well in a terminal."""
        header, *rows = ([" ".join(c.split()) for c in row] for row in (self.header, *self.rows))
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        lines = [
            "| " + " | ".join(map(str.ljust, row, widths, strict=False)) + " |"
            for row in (header, ["-" * width for width in widths], *rows)
        ]
        return "\n".join([self.title, "", *lines])
