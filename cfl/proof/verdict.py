"""What an attempt at a proof ends in."""

import time
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from cfl.proof.isolation import check_cancelled


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    reason: str
    counterexample: str | None = None  # without its frame
    invariant: tuple[str, ...] = ()  # lines for a person to read
    float64_up_to: int | None = None  # the length of string up to which the proof covers float64

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class UndecidedError(Exception):
    """The reason why a way of deciding has come to nothing."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds that remain. Raises `UndecidedError` if none do."""
        check_cancelled()
        if (seconds := self._end - time.monotonic()) <= 0:
            raise UndecidedError(f"no proof was found in {self._seconds:g} s")
        return seconds
