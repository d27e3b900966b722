"""The outcomes of an experiment's jobs, kept as they come, so that none is done twice."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ngage.errors import NgageError, OutageError
from ngage.network import fields
from ngage.runs.folder import RunFolder

OUTCOMES = "outcomes.jsonl"
_DAMAGE = (NgageError, ValueError, LookupError, TypeError, RecursionError)
_LARGEST = 1e100  # so that sums and squares of outcomes are finite


class Codec[Outcome](NamedTuple):
    """Between an outcome and JSON values."""

    write: Callable[[Outcome], Any]
    read: Callable[[Any], Outcome]


class OutcomeLog:
    """A line for each job. A last line with no end was cut off by a crash, and is dropped."""

    def __init__(self, folder: RunFolder) -> None:
        self._path, self.seconds = folder.path / OUTCOMES, 0.0
        self._entries: dict[tuple[str, int], Any] = {}
        if not self._path.exists():
            return
        try:
            *lines, cut_off = self._path.read_bytes().split(b"\n")
            for entry in map(_decode, filter(bytes.strip, lines)):
                self._entries[entry["jobs"], entry["number"]] = entry["outcome"]
                self.seconds = fields.convert(entry["seconds"], fields.Finite, "seconds")
        except (OSError, *_DAMAGE) as error:
            raise self._damaged(error) from None
        if cut_off:
            folder.write(OUTCOMES, b"".join(line + b"\n" for line in lines))

    def recall[Outcome](self, jobs: str, codec: Codec[Outcome]) -> list[Outcome]:
        """The outcomes of the first of these jobs: as many as were done."""
        outcomes: list[Outcome] = []
        try:
            while (key := (jobs, len(outcomes))) in self._entries:
                outcomes.append(codec.read(self._entries.pop(key)))
        except _DAMAGE as error:
            raise self._damaged(error) from None
        return outcomes

    def add(self, jobs: str, number: int, outcome: Any, seconds: float) -> None:
        entry = {"jobs": jobs, "number": number, "seconds": seconds, "outcome": outcome}
        try:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry) + "\n")
        except OSError as error:
            raise OutageError(f"cannot write {self._path}: {error.strerror}") from None

    def _damaged(self, error: Exception) -> NgageError:
        return NgageError(
            f"{self._path} is damaged ({error!s:.200}); delete it, and resume will start again"
        )


def _decode(line: bytes) -> Any:
    return json.loads(
        line, parse_int=_bounded(int), parse_float=_bounded(float), parse_constant=_bounded(float)
    )


def _bounded(kind: Callable[[str], float]) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not abs(value := kind(text)) < _LARGEST:
            raise ValueError(f"{text:.40} is out of range")
        return value

    return parse
