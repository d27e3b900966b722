"""Reading JSON, and checking it against a declared type."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

import msgspec

from ngage.errors import NgageError

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Count = Annotated[int, msgspec.Meta(ge=0, le=sys.maxsize)]
_Version = Annotated[int, msgspec.Meta(ge=1)]
NOT_EMPTY = msgspec.Meta(min_length=1)

_MAX_NESTING = 100  # far from where Python could no longer copy, compare or write a value
_FLOAT_LIMIT = re.compile(r"`float` [<>]= -?1\.797\S+")


def read[Content](
    path: Path, decode: Callable[[Any], Content], what: str, most_bytes: int
) -> Content:
    """Decode a JSON file. Any fault in it raises `NgageError`, with its path."""
    try:
        if path.stat().st_size > most_bytes:
            raise NgageError(f"the file is past the limit of {most_bytes:,} bytes")
        # msgspec's own parser refuses a BOM, UTF-16, NaN and lone surrogates.
        return decode(json.loads(path.read_bytes()))
    except OSError as error:
        raise NgageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise NgageError(f"{path}: not {what}, or cut off: invalid JSON: {error}") from None
    except NgageError as error:
        raise NgageError(f"{path}: {error}") from None


def convert[Content](content: Any, kind: type[Content], what: str) -> Content:
    """JSON values as a `kind`, or an `NgageError` that says where in `what` they do not fit.

    1.0 will do for 1. A part that `kind` declares as `Any` may come back with 1 for its 1.0.
    """
    try:
        try:
            return msgspec.convert(content, kind)
        except msgspec.ValidationError, UnicodeEncodeError:
            return msgspec.convert(_normalised(content), kind)
    except msgspec.ValidationError as error:
        fault, _, place = _FLOAT_LIMIT.sub("a finite number", str(error)).partition(" - at `$")
        where = f'"{place.strip(".`"):.100}" of {what}' if place else what
        raise NgageError(f"{where}: {fault[0].lower()}{fault[1:100]}") from None
    except UnicodeEncodeError as error:
        raise NgageError(f"{what} has the invalid value {error.object!r:.40}") from None


def _normalised(value: Any) -> Any:
    """With each whole number as an int, as msgspec wants it."""
    if isinstance(value, list):
        return list(map(_normalised, value))
    if isinstance(value, dict):
        entries = {key: _normalised(each) for key, each in value.items()}
        # msgspec fails on a dict's key that has a lone surrogate, but skips a proxy's unknown keys.
        return entries if all(str(key).isascii() for key in value) else MappingProxyType(entries)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_nesting(value: Any, what: str) -> None:
    level = [value]
    for _ in range(_MAX_NESTING + 1):
        holders = [each for each in level if isinstance(each, dict | list)]
        if not holders:
            return
        level = [v for each in holders for v in (each.values() if isinstance(each, dict) else each)]
    raise NgageError(f"{what} is nested past the limit of {_MAX_NESTING} levels")


def version(content: Any, name: str, newest: int, what: str) -> int:
    """Refuse a file of another format, or of a version to come."""
    if not isinstance(content, dict) or content.get("format") != name:
        raise NgageError(f'not {what}: it lacks "format": "{name}"')
    found = convert(content.get("version"), _Version, '"version"')
    if found > newest:
        raise NgageError(
            f"the file is of version {found}, newer than this ngage reads ({newest}); upgrade ngage"
        )
    return found
