"""Reading a user's own strings: one a line, each character a symbol."""

import re
import unicodedata
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from cfl.languages import END
from cfl.tasks.corpus_formats import other_format
from ngage.errors import NgageError, as_path
from ngage.storage import as_text

MAX_FILE_BYTES = 20_000_000
MAX_SYMBOLS = 100
MAX_LENGTH = 100_000
EMPTY = END + END
_BOM = "\ufeff"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffd]")  # the last stands for bad bytes


def read_corpus(path: str | PathLike[str]) -> list[str]:
    """The strings of a file, without their frames and with their repeats. Raises `NgageError`."""
    file = as_path(path, "a corpus's path")
    raw = read_lines(file)
    lines = [line.strip() for line in raw]
    if kind := other_format([line for line in raw if not _is_framed(line.strip())]):
        raise NgageError(
            f"{file} seems to be {kind}. If every character is a symbol, frame each line as "
            f"{END}...{END}"
        )
    check_characters(file, lines)
    strings: list[str] = []
    symbols: set[str] = set()
    firsts: dict[bool, int] = {}  # the first line with a frame, and the first without
    gap = None  # the first blank line after a string
    inner_gap = None
    for number, line in enumerate(lines, 1):
        if not line:
            gap = gap or (number if strings else None)
            continue
        inner_gap = gap
        framed = _is_framed(line)
        strings.append(line[1:-1] if framed else line)
        symbols.update(strings[-1])
        if line != EMPTY:  # it is the only way to write the empty string, in either kind of file
            firsts.setdefault(framed, number)
        if problem := _problem(strings[-1], len(symbols), firsts):
            raise NgageError(f"{file}: line {number}: {line[:40]!r} {problem}")
    if not symbols:
        held = "only empty strings" if strings else "no strings"
        raise NgageError(f"{file}: the corpus is empty: it has {held}; write one string a line")
    if inner_gap and False in firsts:
        raise NgageError(
            f"{file}: line {inner_gap} is blank, which between strings with no '{END}' frame could "
            f"mean the empty string; write {EMPTY} if it does, and otherwise delete it"
        )
    return strings


def corpus_alphabet(strings: Iterable[str]) -> tuple[str, ...]:
    """`#`, and then the symbols of the strings in the order of their code points."""
    return (END, *sorted(set().union(*strings)))


def _is_framed(line: str) -> bool:
    return len(line) >= 2 and line[0] == line[-1] == END


def check_characters(file: Path, lines: Iterable[str]) -> None:
    for number, line in enumerate(lines, 1):
        if control := _CONTROL.search(line):
            raise NgageError(
                f"{file}: line {number}: {line[:40]!r} has the damaged or control character "
                f"{control[0]!r}; save the file as plain text"
            )


def read_lines(file: Path) -> list[str]:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise NgageError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise NgageError(
            f"{file}: the file is past the size limit of {MAX_FILE_BYTES // 10**6} MB for a corpus"
        )
    text = unicodedata.normalize("NFC", as_text(content)).replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined have a BOM at each joint.
    return [line.lstrip(_BOM) for line in text.removesuffix("\n").split("\n")] if text else []


def _problem(string: str, symbols: int, firsts: dict[bool, int]) -> str | None:
    if END in string:
        return (
            f"has a '{END}' that is no part of a frame; it is not a symbol and starts no comment, "
            f"so write one string a line, as ab or {END}ab{END}"
        )
    if len(firsts) == 2:
        return (
            f"mixes two forms: line {firsts[True]} has a '{END}' frame and line {firsts[False]} "
            "has none; frame every string, or none"
        )
    if len(string) > MAX_LENGTH:
        return f"is past the limit of {MAX_LENGTH:,} symbols in a string"
    if symbols > MAX_SYMBOLS:
        return f"takes the corpus past the limit of {MAX_SYMBOLS} distinct symbols"
    return None
