"""What may hold a table: a text file, a compressed one, a workbook or a DataFrame."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ngage.errors import NgageError
from ngage.storage import as_text

MAX_FILE_BYTES = 500_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_PACKED: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PACKED)
_TOO_LARGE = f"the file is past the limit of {MAX_FILE_BYTES:,} bytes"


def is_frame(source: object) -> bool:
    """Whether it is a DataFrame, of pandas or of polars. Neither is imported to find out."""
    return any(kind.__name__ == "DataFrame" for kind in type(source).__mro__)


def read_text(path: Path) -> tuple[str, list[str]]:
    """The table as delimited text whose lines all end in a line feed, and notes on it."""
    suffix, notes = path.suffix.lower(), list[str]()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise NgageError(_TOO_LARGE)
        text = _from_workbook(path, notes) if suffix in _WORKBOOKS else _from_text(path)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise NgageError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None
    if "\0" in text:
        raise NgageError("the file is not text; save it as CSV or as .xlsx")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n", notes


def _from_text(path: Path) -> str:
    if opener := _PACKED.get(path.suffix.lower()):
        with opener(path) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    else:
        data = path.read_bytes()
    if len(data) > MAX_FILE_BYTES:
        raise NgageError(_TOO_LARGE)
    return as_text(data) if data else ""


def _from_workbook(path: Path, notes: list[str]) -> str:
    """Its first sheet that has a cell."""
    from python_calamine import CalamineError, CalamineWorkbook

    with zipfile.ZipFile(path) as members:
        if sum(member.file_size for member in members.infolist()) > MAX_FILE_BYTES:
            raise NgageError(_TOO_LARGE)
    try:
        with CalamineWorkbook.from_path(path) as book:
            every = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            sheets = [sheet for sheet in every if sheet.height]
            rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except CalamineError as error:
        raise NgageError(f"cannot read it: {error}") from None
    if len(sheets) > 1:
        notes.append(f"read the first of {len(sheets)} sheets, '{sheets[0].name}'")
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_typed, row) for row in rows)
    return text.getvalue()


def _as_typed(cell: object) -> object:
    """A workbook stores the label 1 as 1.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
