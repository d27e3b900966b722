"""A machine as tables, which are also the weights of its network."""

from collections import deque
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from cfl.next_symbol import allowed
from ngage.network.weights import Floats, Integers

# A price list in the spirit of description length.
STATE_BITS, MEMORY_BITS, PAIR_BITS = 8, 16, 8


class Kind(IntEnum):
    """Each is named as its rule is."""

    NONE, COUNTER, STACK, QUEUE = range(4)


class Machine(NamedTuple):
    """A case is a state with what each memory shows. Symbol 0 opens and closes a string."""

    kinds: tuple[Kind, ...]
    cases: Integers  # (cases, 1 + memories); a string starts in state 1
    moves: Integers  # (cases, symbols): the next state
    actions: Integers  # (memories, cases, symbols): to push or pop, or what a counter adds
    logits: Floats  # (cases, symbols)

    @property
    def states(self) -> list[int]:
        return sorted(set(self.cases[:, 0].tolist()))

    @property
    def bits(self) -> float:
        parts = STATE_BITS * len(self.states) + MEMORY_BITS * len(self.kinds)
        return float(parts + PAIR_BITS * allowed(self.logits).sum())

    def follow(self, symbols: Iterable[int]) -> Iterator[int | None]:
        """The case at the start and after each symbol, with memories of no limit; None if lost."""
        numbers = {tuple(case): number for number, case in enumerate(self.cases.tolist())}
        counts, rows = [0] * len(self.kinds), [deque[int]() for _ in self.kinds]
        yield (case := numbers.get((1, *counts)))
        for symbol in symbols:
            if case is not None:
                seen = [int(self.moves[case, symbol])]
                for at, (kind, row) in enumerate(zip(self.kinds, rows, strict=True)):
                    counts[at] += (action := int(self.actions[at, case, symbol]))
                    if action > 0:
                        (row.appendleft if kind is Kind.STACK else row.append)(symbol)
                    elif action < 0 and row:
                        row.popleft()
                    seen.append(counts[at] > 0 if kind is Kind.COUNTER else next(iter(row), 0))
                case = numbers.get(tuple(seen))
            yield case
