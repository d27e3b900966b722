"""Whether a network is right on a language's strings, far beyond those that it learned from."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import compress, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cfl.examination_kernel import LANES, LEGAL, STEPS, Legs, Screen
from cfl.languages import END, Language
from cfl.next_symbol import allowed
from cfl.spelling import abbreviated, alphabet_for, listed, place, rows_of
from cfl.syllabus import Runs, Syllabus, spelled, syllabus_of
from ngage.errors import NgageError
from ngage.network import Network
from ngage.tasks import Assessment

MAX_UP_TO = 100_000  # the work grows with its square


class _Failure(NamedTuple):
    size: int
    string: str
    read: int  # the symbols before the wrong prediction, the opening `#` aside
    allowed: list[str]
    legal: list[str]


def examine(network: Network, language: Language, up_to: int | None = None) -> Assessment:
    """Try the strings of each size up to `up_to`, or up to a quick default, until one fails.

    Raises `NgageError` if the network's symbols do not suit the language, or past MAX_UP_TO.
    """
    syllabus = syllabus_of(language)
    up_to = syllabus.default if up_to is None else up_to
    if not (isinstance(up_to, Integral) and 1 <= up_to <= MAX_UP_TO):
        raise NgageError(
            f"--up-to must be a whole number from 1 to the limit of {MAX_UP_TO:,}, not {up_to!r}"
        )
    up_to = int(up_to)
    failure = _Examiner(network, syllabus).smallest_failure(up_to)
    reach = up_to if failure is None else max(0, failure.size - 1)
    sampling = syllabus.sampling(max(1, reach))
    summary = f"right on {'the strings tried' if sampling else 'every string'} of {language.name}"
    summary += f" up to {syllabus.measure.format(reach)}" + (f" ({sampling})" if sampling else "")
    if failure is None:
        return Assessment(summary=summary, correct_up_to=reach)
    wrong = (
        f"wrong on {abbreviated(failure.string)}: {place(failure.string, failure.read)} it "
        f"allows {listed(failure.allowed)}, where the language allows {listed(failure.legal)}"
    )
    return Assessment(
        summary=f"{summary}; {wrong}" if reach else wrong,
        correct_up_to=reach,
        first_failure=failure.string,
    )


class _Examiner:
    def __init__(self, network: Network, syllabus: Syllabus) -> None:
        language = syllabus.language
        self._network, self._syllabus = network, syllabus
        self._alphabet = alphabet_for(network, language.alphabet, language.name)
        self._bit = {symbol: 1 << index for index, symbol in enumerate(language.alphabet)}
        self._bits = [self._bit.get(symbol, 0) for symbol in self._alphabet]
        self._screen = Screen(network, self._bits)
        self._options = lru_cache(4096)(self._find_options)

    def smallest_failure(self, up_to: int) -> _Failure | None:
        syllabus = self._syllabus
        failure = self._first_failure(
            runs
            for size in range(up_to + 1)
            for runs in syllabus.strings(size, up_to, sampled=syllabus.is_sampled(size, up_to))
        )
        if failure is None or syllabus.sampling(up_to) is None:
            return failure
        # Only some sizes were sampled, so close in on the first that fails.
        passed = max((s for s in range(failure.size) if syllabus.is_sampled(s, up_to)), default=0)
        while passed + 1 < failure.size:
            size = (passed + failure.size) // 2
            if smaller := self._first_failure(syllabus.strings(size, up_to, sampled=True)):
                failure = smaller
            else:
                passed = size
        return failure

    def _first_failure(self, strings: Iterator[Runs]) -> _Failure | None:
        while group := list(islice(strings, LANES)):
            legs = [self._legs(runs) for runs in group]
            for index in self._screen.doubts(legs):
                if failure := self._replay(spelled(group[index]), legs[index]):
                    return failure
        return None

    def _replay(self, string: str, legs: Legs) -> _Failure | None:
        """The verdict of `Network.run`. What follows a mistake is cut as short as it can be."""
        answers = allowed(self._network.run(rows_of(string, self._alphabet)))
        legal = np.repeat(legs[LEGAL::3], legs[STEPS::3])[:, np.newaxis] & self._bits > 0
        wrong = (answers != legal).any(axis=1)
        if not wrong.any():
            return None
        read = int(wrong.argmax())
        shortest = self._syllabus.completed(string[:read])
        given, due = (list(compress(self._alphabet, row[read])) for row in (answers, legal))
        return _Failure(self._syllabus.size(shortest), shortest, read, given, due)

    def _find_options(self, state: Hashable) -> tuple[dict[str, Any], int]:
        successors = self._syllabus.language.successors(state)
        return successors, sum(map(self._bit.__getitem__, successors))

    def _legs(self, runs: Runs) -> Legs:
        successors, legal = self._options(self._syllabus.language.start)
        legs = [self._bit[END], legal, 1]
        for symbol, count in runs:
            bit, state = self._bit[symbol], successors[symbol]
            successors, legal = self._options(state)
            if count > 1:
                # Only counting languages have runs. Along one the phase stays and the counters
                # move evenly, so none can come to 0, and change what is legal, before its end.
                legs += bit, legal, count - 1
                phase, second = successors[symbol]
                ends = (a + (count - 1) * (b - a) for a, b in zip(state[1], second, strict=True))
                successors, legal = self._options((phase, tuple(ends)))
            legs += bit, legal, 1
        return legs
