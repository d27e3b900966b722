"""The kinds of value that options take: how each is checked, and typed on the command line."""

import contextlib
import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from ngage.errors import NgageError, suggestion

_LEAST_ODDS, _MOST_ODDS = 1e-6, 1e6


class Kind(NamedTuple):
    metavar: str | None
    typed: Any  # as Typer parses it; None for what only the library takes
    check: Callable[[str, Any], Any]  # from a name and a value to the value as it is used


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    """Refuse anything but None and whole numbers in the range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and least <= int(value) <= most):  # type: ignore[call-overload]
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise NgageError(f"{name} must be a whole number {bounds}, not {value!r:.60}")


def whole(least: int, most: float = math.inf) -> Kind:
    def check(name: str, value: Any) -> int:
        check_whole(name, value, least, most)
        return int(value)

    return Kind("N", int, check)


def having(metavar: str | None, typed: Any, what: str, holds: Callable[[Any], object]) -> Kind:
    def check(name: str, value: Any) -> Any:
        if not holds(value):
            raise NgageError(f"{name} must be {what}, not {value!r:.60}")
        return value

    return Kind(metavar, typed, check)


def instance(metavar: str | None, kind: Any, what: str) -> Kind:
    """With a `metavar`, it is text on the command line."""
    return having(metavar, metavar and str, what, lambda value: isinstance(value, kind))


def choice(*known: str) -> Kind:
    def check(name: str, value: Any) -> Any:
        if value not in known:
            raise NgageError(f"unknown {name} '{value!s:.60}'{suggestion(str(value), known)}")
        return value

    return Kind("|".join(known), str, check)


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _columns(name: str, value: Any) -> str | list[str] | None:
    """In one form for each meaning, so that stored settings can be compared."""
    names = [value] if isinstance(value, str) else value
    if not (isinstance(names, Sequence) and all(isinstance(each, str) for each in names)):
        raise NgageError(f"{name} must be the name of a column, or a list, not {value!r:.60}")
    return list(names) if len(names) > 1 else next(iter(names), None)


def _odds(option: str, given: Any) -> dict[str, float] | None:
    if not isinstance(given, Mapping):
        raise NgageError(f"{option} must map names to numbers, not {given!r:.60}")
    odds = {}
    for name, value in given.items():
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            odds[name] = float(value)
        if not _LEAST_ODDS <= odds.get(name, 0) <= _MOST_ODDS:
            raise NgageError(
                f"{option} of '{name}' must be a number from {_LEAST_ODDS:f} to "
                f"{_MOST_ODDS:,.0f}, not {value!r}"
            )
    return odds or None


def _arguments(option: str, given: Any) -> dict[str, Any] | None:
    """Runs and networks store them."""
    try:
        return json.loads(json.dumps({**given}, allow_nan=False, default=_as_list)) or None
    except AttributeError, TypeError, ValueError, RecursionError:
        raise NgageError(
            f"{option} must map names to finite numbers, text or lists, not {given!r:.60}"
        ) from None


def _as_list(array: Any) -> Any:
    return array.tolist()


FLAG = having(None, bool, "True or False", lambda value: value in (True, False))
FUNCTION = having(None, None, "a function", callable)
POSITIVE = having(
    "X", float, "a finite number above 0", lambda x: _is_real(x) and 0 < x <= sys.float_info.max
)
PROBABILITY = having("P", float, "a probability from 0 to 1", lambda p: _is_real(p) and 0 <= p <= 1)
COLUMNS = Kind("COLUMN", list[str], _columns)
SOURCES = Kind(
    "SOURCE",
    list[str],
    lambda _, given: list(given) if isinstance(given, list | tuple) else [given],
)
ARGUMENTS = Kind("NAME=VALUE", dict, _arguments)
ODDS = Kind("NAME=N", dict, _odds)
PARAMS = having(
    "NAME=VALUE",
    dict,
    "a dict: it must map params to values, such as {'units': 2}",
    lambda value: isinstance(value, Mapping),
)
