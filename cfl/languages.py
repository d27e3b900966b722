"""The named languages: what may come next in each, exactly, and how its strings are drawn."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

END = "#"  # it opens and closes every string


@dataclass(frozen=True, eq=False)
class Language(ABC):
    """A deterministic machine. Its first state is the one after the opening `#`."""

    name: str
    odds: Mapping[str, float]  # of drawing each symbol where it is legal; `#` comes first

    @property
    def alphabet(self) -> tuple[str, ...]:
        return tuple(self.odds)

    @property
    @abstractmethod
    def start(self) -> Hashable: ...

    @abstractmethod
    def successors(self, state: Any) -> dict[str, Hashable]:
        """Each symbol that can legally come next, and the state after it (None after `#`)."""

    def options(self, prefix: str) -> Iterator[dict[str, Hashable]]:
        """The successors at the start and after each symbol. An illegal one raises `KeyError`."""
        first = self.successors(self.start)
        return accumulate(prefix, lambda legal, s: self.successors(legal[s]), initial=first)

    def completed(self, prefix: str) -> str:
        """The shortest string that starts so."""
        return prefix + self._ending(deque(self.options(prefix), maxlen=1).pop())

    def _ending(self, legal: dict[str, Hashable]) -> str:
        symbols = []
        while END not in legal:
            # A closing bracket, or else the latest letter.
            symbols.append(max(legal, key=lambda symbol: (symbol in ")]", symbol)))
            legal = self.successors(legal[symbols[-1]])
        return "".join(symbols)

    def draw(self, rng: np.random.Generator) -> str:
        """A random string, without its frame."""
        symbols: list[str] = []
        state = self.start
        while True:
            legal = self.successors(state)
            sums = np.cumsum([self.odds[symbol] for symbol in legal])
            symbol = list(legal)[int(sums.searchsorted(rng.random() * sums[-1], "right"))]
            if symbol == END:
                return "".join(symbols)
            symbols.append(symbol)
            state = legal[symbol]


class Move(NamedTuple):
    phase: str
    symbol: str
    to: str | None  # None after `#`
    change: tuple[int, ...] = ()  # of each counter; empty for none
    # One comparison on the counters, so that it serves numbers and a solver's terms alike.
    guard: Callable[[Sequence[Any]], Any] | None = None


@dataclass(frozen=True, eq=False)
class CounterLanguage(Language):
    """A state is a phase and some counters, at first that of the first move and zeros."""

    counters: int
    moves: tuple[Move, ...]

    @property
    def start(self) -> tuple[str, tuple[int, ...]]:
        return self.moves[0].phase, (0,) * self.counters

    def successors(self, state: Any) -> dict[str, Hashable]:
        phase, counts = state
        return {
            move.symbol: move.to
            and (move.to, tuple(map(int.__add__, counts, move.change, strict=False)) or counts)
            for move in self.moves
            if move.phase == phase and (move.guard is None or move.guard(counts))
        }


class RegularLanguage(CounterLanguage):
    """It has no counters."""

    def _ending(self, legal: dict[str, Hashable]) -> str:
        paths = deque([("", legal)])
        while END not in paths[0][1]:
            path, legal = paths.popleft()
            paths.extend((path + symbol, self.successors(to)) for symbol, to in legal.items())
        return paths[0][0]


class Dyck2(Language):
    """A state is the closing brackets that are owed, the next one last."""

    @property
    def start(self) -> str:
        return ""

    def successors(self, state: str) -> dict[str, Hashable]:
        closing: dict[str, Hashable] = {state[-1]: state[:-1]} if state else {END: None}
        return {"(": state + ")", "[": state + "]"} | closing


def _positive(counter: int) -> Callable[[Sequence[Any]], Any]:
    return lambda counts: counts[counter] > 0


def _zero(counter: int) -> Callable[[Sequence[Any]], Any]:
    return lambda counts: counts[counter] == 0


# With these odds every free count is geometric with p = 0.3, as in Lan, Chemla and Katzir (2023).
_BLOCK_ODDS = {END: 1.0, "a": 0.49, "b": 0.21, "c": 0.09, "d": 0.09}


def _blocks(name: str, *multiples: int) -> CounterLanguage:
    """a^n, then each later letter a multiple of n times. A counter holds what each still owes."""
    letters, count = "bcd"[: len(multiples)], len(multiples)
    pays = [tuple(-(other == block) for other in range(count)) for block in range(count)]
    moves = [
        Move("start", "a", "a", multiples),
        Move("a", "a", "a", multiples),
        Move("a", "b", "b", pays[0]),
    ]
    for block, letter in enumerate(letters):
        moves.append(Move(letter, letter, letter, pays[block], _positive(block)))
        if after := letters[block + 1 : block + 2]:
            moves.append(Move(letter, after, after, pays[block + 1], _zero(block)))
    moves.append(Move(letters[-1], END, None, (), _zero(count - 1)))
    odds = {symbol: _BLOCK_ODDS[symbol] for symbol in END + "a" + letters}
    return CounterLanguage(name, odds, count, tuple(moves))


def _automaton(name: str, accepting: str, table: str) -> RegularLanguage:
    """`A0B` goes from A to B on a 0. Moves to a state that cannot accept are left out."""
    moves = [Move(move[0], move[1], move[2]) for move in table.split()]
    moves += [Move(state, END, None) for state in accepting]
    return RegularLanguage(name, {END: 0.7, "0": 1.0, "1": 1.0}, 0, tuple(moves))


_SUM = CounterLanguage(
    "anbmcn+m",
    {symbol: _BLOCK_ODDS[symbol] for symbol in "#abc"},
    1,
    (
        Move("start", "a", "a", (1,)),
        Move("a", "a", "a", (1,)),
        Move("a", "b", "b", (1,)),
        Move("b", "b", "b", (1,)),
        Move("b", "c", "c", (-1,)),
        Move("c", "c", "c", (-1,), _positive(0)),
        Move("c", END, None, (), _zero(0)),
    ),
)
_DYCK_1 = CounterLanguage(
    "dyck1",
    {END: 0.7, "(": 0.3, ")": 0.7},
    1,
    (
        Move("any", "(", "any", (1,)),
        Move("any", ")", "any", (-1,), _positive(0)),
        Move("any", END, None, (), _zero(0)),
    ),
)

LANGUAGES: dict[str, Language] = {
    language.name: language
    for language in (
        _blocks("anbn", 1),
        _blocks("anb2n", 2),
        _blocks("anbncn", 1, 1),
        _blocks("anbncndn", 1, 1, 1),
        _SUM,
        _DYCK_1,
        Dyck2("dyck2", {END: 0.7, "(": 0.15, ")": 0.7, "[": 0.15, "]": 0.7}),
        _automaton("tomita1", "A", "A1A"),  # 1*
        _automaton("tomita2", "A", "A1B B0A"),  # (10)*
        # No odd run of 0s anywhere after an odd run of 1s.
        _automaton("tomita3", "ABD", "A0A A1B B1A B0C C0D D0C D1D"),
        _automaton("tomita4", "ABC", "A0B A1A B0C B1A C1A"),  # no 000
        _automaton("tomita5", "A", "A0B A1C B0A B1D C0D C1A D0C D1B"),  # even 0s and even 1s
        _automaton("tomita6", "A", "A0B A1C B0C B1A C0A C1B"),  # as many 0s as 1s, modulo 3
        _automaton("tomita7", "ABCD", "A0A A1B B1B B0C C0C C1D D1D"),  # 0*1*0*1*
    )
}
