"""Recognising text files that are not a corpus, whose labels or separators would be learned."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

_SAMPLE = 2_000  # lines
_HEADING = 3  # lines that may be a title and a header
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_LABELLED = re.compile(r"[+-] ?[^\W\d_]*|[^:=]*[:=] ?(?i:[01]|true|false|yes|no)")
_LABEL_CURE = "write each as the string, a tab, and 1 or 0"
_TABLE_CURE = "add --target with the column to predict"


def other_format(lines: Sequence[str]) -> str | None:
    """What the lines seem to be, and the cure; None if they may be plain strings."""
    # A tab at a line's end parts an empty cell in a table, and is only padding elsewhere.
    padding = " " if any("\t" in line.strip() for line in lines) else None
    distinct = list(dict.fromkeys(line.strip(padding) for line in lines if line.strip()))
    if is_abbadingo(distinct[:_SAMPLE]):
        return (
            "in the Abbadingo format, with a label and a length before each string; begin it with "
            "the number of strings and that of symbols"
        )
    body = distinct[min(_HEADING, len(distinct) // 3) :]
    body = body[:: 1 + len(body) // _SAMPLE]
    if len(body) < 2:
        return None
    if all(map(_LABELLED.fullmatch, body)) and len({line.strip("+-") for line in body}) > 2:
        return f"strings with labels; {_LABEL_CURE}"
    for separator, name in _SEPARATORS.items():
        rows = [_cells(line, separator) for line in body]
        columns = _columns(rows)
        if _is_labelled(columns):
            return f"strings with labels; {_LABEL_CURE}, or if it is a table {_TABLE_CURE}"
        if columns and (separator != " " or _has_numbers(columns)):
            return f"a table of {len(columns)} columns with {name} between them; {_TABLE_CURE}"
        if _is_tokens(body, separator):
            return f"tokens with {name} between them; part them with spaces"
    return None


def is_tokens(lines: Sequence[str]) -> bool:
    """With spaces between them, and no `#` frames."""
    unframed = [line for line in lines if not re.fullmatch(r"\s*#.*#\s*", line)]
    return (other_format(unframed) or "").startswith("tokens with spaces")


def is_abbadingo(lines: Sequence[str]) -> bool:
    """After a header, each line is a label, a length, and so many symbols."""
    rows = [line.split() for line in lines[1:]]
    fitting = sum(row[1:2] == [str(len(row) - 2)] for row in rows)
    return any(len(row) > 2 for row in rows) and fitting >= 0.9 * len(rows)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell too long for any table
        return [line]


def _columns(rows: Sequence[list[str]]) -> list[tuple[str, ...]]:
    """Those of the rows, if nearly all have the same number of cells, and more than one."""
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    if width < 2 or count < 0.8 * len(rows):
        return []
    return list(zip(*(row for row in rows if len(row) == width), strict=True))


def _is_labelled(columns: Sequence[tuple[str, ...]]) -> bool:
    if len(columns) != 2:
        return False
    labels, strings = sorted(map(set, columns), key=len)
    return len(labels) <= 2 < len(strings)


def _has_numbers(columns: Sequence[tuple[str, ...]]) -> bool:
    return any(all(map(_NUMBER.fullmatch, column)) for column in columns)


def _is_tokens(lines: Sequence[str], separator: str) -> bool:
    """Most lines are parted into words, and the words recur."""
    rows = [line.split(separator) for line in lines]
    words = [word.strip() for row in rows for word in row]
    if sum(len(row) > 1 for row in rows) < len(rows) / 2 or words.count("") > len(words) / 20:
        return False
    if not separator.isspace():  # punctuation is a usual symbol, so it takes real words
        return all(word.isidentifier() and len(set(word)) > 2 for word in words)
    return len(set(words)) <= 0.75 * len(words)
