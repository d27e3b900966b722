"""A checksum in every export, which tells a file that may be replaced from somebody's work."""

import os
import re
import zlib
from pathlib import Path

from ngage.errors import NgageError

BLANK_CHECKSUM = "Exported by ngage, checksum 00000000."
_CHECKSUM = re.compile(rb"(?<=Exported by ngage, checksum )[0-9a-f]{8}")
_OPENING = 200  # bytes, among which every format has its checksum


def with_checksum(content: bytes) -> bytes:
    """The content with its checksum filled in."""
    blank = _CHECKSUM.sub(b"0" * 8, content, count=1)
    return _CHECKSUM.sub(b"%08x" % zlib.crc32(blank), blank, count=1)


def check_replaceable(path: Path) -> None:
    """Raises `NgageError` if writing to the path would lose anything."""
    if not os.path.lexists(path):
        return
    if not os.path.isfile(path) or path.is_symlink():
        raise NgageError(f"cannot export to {path}: it is a folder, link or device; name a file")
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING)
            if not opening:
                return
            if not _CHECKSUM.search(opening):
                problem = "exists, and is not an export"
            elif (content := opening + file.read()) != with_checksum(content):
                problem = "has been edited since it was exported"
            else:
                return
    except OSError as error:
        raise NgageError(f"cannot write {path}: {error.strerror}") from None
    raise NgageError(f"{path} {problem}; choose another name, or delete it first")
