"""Whether a network is right on a language's strings, far beyond those that it learned from."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import compress, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cfl.evaluation_kernel import LANES, Screen, Segments
from cfl.evaluation_sets import EvaluationSet, Runs, evaluation_set, expanded
from cfl.languages import END, Language
from cfl.next_symbol import abbreviated, allowed, alphabet_for, listed, place, rows_of
from ngage.errors import NgageError
from ngage.network import Network
from ngage.tasks import Assessment

MAX_UP_TO = 100_000  # the work grows with its square


class Mistake(NamedTuple):
    string: str
    read: int  # the symbols before the wrong prediction, the opening `#` aside
    allowed: list[str]
    legal: list[str]


def replay(network: Network, language: Language, string: str) -> tuple[np.ndarray, np.ndarray]:
    """Two (steps, symbols) masks: what `Network.run` allows, and what the language does."""
    alphabet = alphabet_for(network, language.alphabet, language.name)
    legal = [symbol in options for options in language.options(string) for symbol in alphabet]
    answers = allowed(network.run(rows_of(string, alphabet)))
    return answers, np.array(legal).reshape(answers.shape)


def first_mistake(network: Network, language: Language, string: str) -> Mistake | None:
    answers, legal = replay(network, language, string)
    if not (wrong := (answers != legal).any(axis=1)).any():
        return None
    alphabet, read = alphabet_for(network, language.alphabet, language.name), int(wrong.argmax())
    return Mistake(string, read, *([*compress(alphabet, row[read])] for row in (answers, legal)))


def evaluate(network: Network, language: Language, up_to: int | None = None) -> Assessment:
    """Try the strings of each size up to `up_to`, or up to a quick default, until one fails.

    Raises `NgageError` if the network's symbols do not suit the language, or past MAX_UP_TO.
    """
    tests = evaluation_set(language)
    up_to = tests.default if up_to is None else up_to
    if not (isinstance(up_to, Integral) and 1 <= up_to <= MAX_UP_TO):
        raise NgageError(
            f"--up-to must be a whole number from 1 to the limit of {MAX_UP_TO:,}, not {up_to!r}"
        )
    up_to = int(up_to)
    failure = _Evaluation(network, tests).smallest_failure(up_to)
    reach = up_to if failure is None else max(0, tests.size(failure.string) - 1)
    sampling = tests.sampling(max(1, reach))
    summary = f"right on {'the strings tried' if sampling else 'every string'} of {language.name}"
    summary += f" up to {tests.measure.format(reach)}" + (f" ({sampling})" if sampling else "")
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


class _Evaluation:
    def __init__(self, network: Network, tests: EvaluationSet) -> None:
        self._network, self._tests = network, tests
        self._language = language = tests.language
        alphabet = alphabet_for(network, language.alphabet, language.name)
        self._bit = {symbol: 1 << index for index, symbol in enumerate(language.alphabet)}
        self._screen = Screen(network, [self._bit.get(symbol, 0) for symbol in alphabet])
        self._options = lru_cache(4096)(self._find_options)

    def smallest_failure(self, up_to: int) -> Mistake | None:
        tests = self._tests
        failure = self._first_failure(
            runs
            for size in range(up_to + 1)
            for runs in tests.strings(size, up_to, sampled=tests.is_sampled(size, up_to))
        )
        if failure is None or tests.sampling(up_to) is None:
            return failure
        # Only some sizes were sampled, so close in on the first that fails.
        failed = tests.size(failure.string)
        passed = max((s for s in range(failed) if tests.is_sampled(s, up_to)), default=0)
        while passed + 1 < failed:
            size = (passed + failed) // 2
            if smaller := self._first_failure(tests.strings(size, up_to, sampled=True)):
                failure, failed = smaller, tests.size(smaller.string)
            else:
                passed = size
        return failure

    def _first_failure(self, strings: Iterator[Runs]) -> Mistake | None:
        """What follows the mistake is cut as short as it can be."""
        while group := list(islice(strings, LANES)):
            for index in self._screen.doubts([self._segments(runs) for runs in group]):
                if found := first_mistake(self._network, self._language, expanded(group[index])):
                    prefix = found.string[: found.read]
                    return found._replace(string=self._language.completed(prefix))
        return None

    def _find_options(self, state: Hashable) -> tuple[dict[str, Any], int]:
        successors = self._language.successors(state)
        return successors, sum(map(self._bit.__getitem__, successors))

    def _segments(self, runs: Runs) -> Segments:
        successors, legal = self._options(self._language.start)
        segments = [self._bit[END], legal, 1]
        for symbol, count in runs:
            bit, state = self._bit[symbol], successors[symbol]
            successors, legal = self._options(state)
            if count > 1:
                # Only counting languages have runs. Along one the phase stays and the counters
                # move evenly, so none can come to 0, and change what is legal, before its end.
                segments += bit, legal, count - 1
                phase, second = successors[symbol]
                ends = (a + (count - 1) * (b - a) for a, b in zip(state[1], second, strict=True))
                successors, legal = self._options((phase, tuple(ends)))
            segments += bit, legal, 1
        return segments
