"""From an invariant to a verdict."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cfl.languages import END, CounterLanguage, Move
from cfl.proof.circuit import Circuit
from cfl.proof.invariant import DETAILS, Invariant, Samples, Transition
from cfl.proof.isolation import Deadline
from cfl.proof.printing import describe
from cfl.proof.rounding import LENGTHS, float64_range
from cfl.proof.strings import arrangements
from cfl.proof.system import OPENING, System
from cfl.proof.terms import term, value_in
from cfl.proof.threshold import Threshold
from cfl.proof.verdict import Proof, UndecidedError, Verdict

_LONGEST_REPLAY = 1_000_000  # symbols before the fault


class Suspect(NamedTuple):
    """A step at which the invariant leaves room for a wrong answer."""

    length: int
    counts: dict[str, int]  # of the letters before the step
    move: Move


def deduce(
    circuit: Circuit,
    language: CounterLanguage,
    replay: Callable[[Iterable[str]], Proof | None],
    deadline: Deadline,
) -> Proof:
    """A proof, or a refutation that `replay` has confirmed. Raises `UndecidedError`."""
    system, threshold = System(circuit, language), Threshold(deadline)
    samples = Samples(system, deadline)
    reason = ""
    try:
        for detail in DETAILS:
            invariant = Invariant(system, samples, detail, deadline)
            found = (_earliest_suspect(system, each, threshold) for each in invariant.transitions)
            if suspects := sorted(filter(None, found), key=lambda suspect: suspect.length):
                if refuted := replay(_strings(language, suspects, deadline)):
                    return refuted
                reason = reason or _doubt(suspects[0])
            elif length := float64_range(invariant, threshold):
                reason = f"the network is right on every string of {language.name}"
                return Proof(Verdict.PROVED, reason, None, tuple(describe(invariant)), length)
            else:
                reason = (
                    "the network is right in exact arithmetic, but rounding or overflow may make "
                    f"it wrong in float64 within {LENGTHS[-1]:,} symbols"
                )
    except UndecidedError as error:
        reason = f"{reason}; {error}" if reason else str(error)
    raise UndecidedError(reason)


def _earliest_suspect(
    system: System, transition: Transition, threshold: Threshold
) -> Suspect | None:
    move, before, given, after, logits = transition
    legal, length = system.legal(move.to, after), term(system.length(before))

    def suspect(model: Any) -> Suspect:
        counts = [int(value_in(model, count)) for count in before[system.counts]]
        return Suspect(sum(counts), dict(zip(system.letters, counts, strict=True)), move)

    if (model := threshold.doubt(logits, legal, given)) is None:
        return None
    earliest, cleared = suspect(model), -1
    while cleared + 1 < earliest.length and cleared < _LONGEST_REPLAY:
        middle = min((cleared + earliest.length) // 2, _LONGEST_REPLAY)
        if (model := threshold.doubt(logits, legal, given, length <= middle)) is None:
            cleared = middle
        else:
            earliest = suspect(model)
    return earliest


def _strings(
    language: CounterLanguage, suspects: list[Suspect], deadline: Deadline
) -> Iterator[str]:
    for length, counts, move in suspects:
        if length <= _LONGEST_REPLAY and move.phase != OPENING:
            deadline.left()
            # The invariant may hold counts that no string has, so the move may prove illegal.
            for prefix in arrangements(language, counts, move.phase):
                with suppress(KeyError):
                    yield language.completed(prefix + move.symbol)


def _doubt(suspect: Suspect) -> str:
    counts = ", ".join(f"#{letter} = {count:,}" for letter, count in suspect.counts.items())
    symbol = suspect.move.symbol
    where = f"at the opening {END}" if symbol == END else f"on reading {symbol} after {counts}"
    if suspect.length > _LONGEST_REPLAY:
        return f"the network may be wrong {where}, which is too long a string to replay"
    return (
        f"a wrong answer {where} could not be ruled out in exact arithmetic, "
        "but no such string was seen to fail in float64"
    )
