"""Strings of a language that are worth trying."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import islice

import numpy as np

from cfl.languages import END, CounterLanguage, Language

_SHORT_PREFIXES = 400
_DETOURS = 20_000


def short_strings(language: Language) -> list[str]:
    """Strings that among them hold the shortest prefixes, the shortest first."""
    strings = {language.completed(prefix) for prefix in prefixes(language, _SHORT_PREFIXES)}
    return sorted(strings, key=lambda string: (len(string), string))


def prefixes(language: Language, count: int) -> list[str]:
    """The first so many, breadth first."""
    found = [("", language.start)]
    for prefix, state in islice(found, count):  # it grows as it is read
        found += [(prefix + symbol, after) for symbol, after in _onward(language, state)]
    return [prefix for prefix, _ in found[:count]]


def walk(language: Language, length: int, persistence: float, rng: np.random.Generator) -> str:
    """So many steps, each the first legal one with these odds or else any, and then an ending."""
    symbols, state = [], language.start
    for stay, choice in rng.random((length, 2)).tolist():
        if not (options := _onward(language, state)):
            break
        symbol, state = options[0 if stay < persistence else int(choice * len(options))]
        symbols.append(symbol)
    return language.completed("".join(symbols))


def arrangements(language: CounterLanguage, counts: Mapping[str, int], phase: str) -> Iterator[str]:
    """Up to two legal prefixes that hold each symbol so many times, and end in this phase."""
    length = sum(counts.values())
    for order in (-1, 1):
        path: list[str] = []
        stack, seen = [(0, "", language.start, tuple(counts.values()))], set()
        for _ in range(length + _DETOURS):
            if not stack:
                break
            depth, last, state, left = stack.pop()
            path[depth:] = [last]
            if depth == length and state[0] == phase:
                yield "".join(path)
                break
            for symbol, after in _onward(language, state)[::order]:
                rest = tuple(n - (s == symbol) for s, n in zip(counts, left, strict=True))
                if min(rest) >= 0 and (after, rest) not in seen:
                    seen.add((after, rest))
                    stack.append((depth + 1, symbol, after, rest))  # type: ignore[arg-type]


def _onward(language: Language, state: Hashable) -> list[tuple[str, Hashable]]:
    return [move for move in language.successors(state).items() if move[0] != END]
