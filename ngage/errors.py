"""The root exception, and the wording that error messages share."""

import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec
from os import PathLike
from pathlib import Path


class NgageError(Exception):
    """Bad input. The message names the cause and is fit to show to a user."""


class OutageError(NgageError):
    """A failure that is not the input's: a full disk, or lost workers."""

    resumable: str | PathLike[str] | None = None  # the folder of the run that it stopped

    def __str__(self) -> str:
        if self.resumable is None:
            return super().__str__()
        folder = shlex.quote(str(self.resumable))
        return f"{super().__str__()}. Once that is mended, run: ngage resume {folder}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name: the nearest known one, or else all of a few."""
    names = sorted(set(known))
    by_lower_case = {known_name.lower(): known_name for known_name in names}
    if near := get_close_matches(name.lower(), by_lower_case):
        # Swapped letters are the commonest slip, and difflib rates them no higher than others.
        nearest = max(near, key=lambda other: sorted(other) == sorted(name.lower()))
        return f"; did you mean '{by_lower_case[nearest]}'?"
    return f"; expected one of: {', '.join(names)}" if 0 < len(names) <= 12 else ""


def require(module: str, extra: str, purpose: str) -> None:
    """Refuse, with the command that installs it, if an extra's module is missing."""
    if find_spec(module) is None:
        raise NgageError(
            f'{purpose} need {module}; in a clone of ngage, run: pip install ".[{extra}]"'
        )


def as_path(given: object, what: str) -> Path:
    if not isinstance(given, str | PathLike) or given == "":
        raise NgageError(f"expected {what}, got {given!r:.60}")
    return Path(given)


def flag(option: str) -> str:
    """An option of the library as the command line spells it."""
    return "--" + option.removesuffix("_").replace("_", "-")


def counted(number: int, noun: str) -> str:
    """`1 neuron`, `2,000 neurons`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[object], most: int) -> str:
    """`a, b and 3 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
