"""What an attempt at a proof ends in."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from cfl.next_symbol import abbreviated
from ngage.analysis.text import first_of

_SHOWN_CASES = 40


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

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{self.verdict}: {self.reason}"
        if self.counterexample is not None:
            yield f"Counterexample, replayed in float64: {abbreviated(self.counterexample)}"
        if self.float64_up_to is not None:
            yield (
                "The proof is in exact arithmetic. Float64 allows the same symbols on every string "
                f"of up to {self.float64_up_to:,} symbols."
            )
            yield "\nAfter every symbol, one of these holds:"
            yield from first_of([f"  {case}" for case in self.invariant], _SHOWN_CASES)
            yield (
                "#x counts the symbol x so far, k1 is the language's first counter, n4 is the "
                "value\nof neuron 4, and n4' is its value one step earlier."
            )


class UndecidedError(Exception):
    """The reason why a way of deciding has come to nothing."""
