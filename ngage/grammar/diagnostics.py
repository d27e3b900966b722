"""Errors that point at a place in a grammar."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ngage.errors import NgageError

_MOST_SHOWN = 10
_WIDEST_EXCERPT = 160


class Position(NamedTuple):
    file: str
    line: int
    column: int
    text: str  # the whole line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, and under it a caret."""
        start = max(0, self.column - _WIDEST_EXCERPT + 20)
        shown = "".join(
            character if character.isprintable() or character == "\t" else " "
            for character in self.text[start : start + _WIDEST_EXCERPT]
        )
        indent = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - start])
        return f"{shown}\n{indent}^"


class GrammarError(NgageError):
    """One or more faults in a grammar, each as `file:line:column: message`, a line and a caret."""


class Fault(GrammarError):  # noqa: N818
    """One thing that is wrong at one place. In a search, it makes one individual invalid."""

    def __init__(self, at: Position, message: str, limit: str = "") -> None:
        """`limit` names the limit or cap that was passed, if one was."""
        super().__init__(at, message, limit)
        self.at, self.message, self.limit = at, message, limit

    @property
    def gist(self) -> object:
        """Equal for faults that are the same. A limit is passed, wherever and by however much."""
        return self.limit or (self.at, self.message)

    def __str__(self) -> str:
        return f"{self.at}: {self.message}\n{self.at.excerpt()}"


class Faults:
    """Gathers faults, so that one pass reports several."""

    def __init__(self) -> None:
        self._found: list[Fault] = []

    def add(self, at: Position, message: str) -> None:
        self._found.append(Fault(at, message))
        if len(self._found) == _MOST_SHOWN:
            self.raise_any()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.add(fault.at, fault.message)

    def raise_any(self) -> None:
        if self._found:
            raise GrammarError("\n".join(map(str, sorted(self._found, key=lambda f: f.at))))
