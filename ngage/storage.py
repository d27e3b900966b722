"""Writing files so that a failure loses nothing, and JSON that any reader takes."""

import contextlib
import json
import os
import re
import uuid
from collections.abc import Callable
from pathlib import Path

from ngage.errors import NgageError, OutageError

DRAFTS = ".ngage-*.tmp"  # what a process that is killed while it writes may leave
_MOST_INSPECTED = 2_000_000  # bytes


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file whole, or leave it as it was and raise `OutageError`."""
    draft = path.parent / DRAFTS.replace("*", uuid.uuid4().hex)
    try:
        with draft.open("wb") as file:
            file.write(as_bytes(content) if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on no content
        draft.replace(path)
    except OSError as error:
        raise OutageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def check_replaceable(path: Path, earlier: re.Pattern[bytes], what: str, option: str) -> None:
    """Raises `NgageError` unless the path is free, an empty file, or one that `earlier` matches."""
    if not os.path.lexists(path):
        return
    if not os.path.isfile(path) or path.is_symlink():
        raise NgageError(f"{path} is a folder, link or device; give {option} a file's name")
    try:
        with path.open("rb") as file:
            opening = file.read(_MOST_INSPECTED)
    except OSError as error:
        raise NgageError(f"cannot write {path}: {error.strerror}") from None
    if opening and not earlier.match(opening):
        raise NgageError(
            f"{path} exists and is no {what}; give {option} another name, or delete it first"
        )


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def to_json(
    content: object, indent: int | None = None, default: Callable[[object], object] | None = None
) -> str:
    """Valid JSON, in which infinity and NaN are null."""
    try:
        return json.dumps(content, indent=indent, default=default, allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(content, default=default), parse_constant=lambda _: None)
        return json.dumps(finite, indent=indent)


def as_text(data: bytes) -> str:
    """The text of a file, in any of the encodings that editors and spreadsheets save."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
