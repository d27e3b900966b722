"""Which strings of a language a network is tested on. A string's size is what `up_to` bounds."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import accumulate, chain, product

import numpy as np

from cfl.languages import END, Language, RegularLanguage

Runs = list[tuple[str, int]]
"""A string without its frame: symbols, each with how many times it comes."""

_DENSE = 32  # every size up to here is sampled, and from here on each double
_DRAWS = 6  # random strings at each sampled size
_LONG = 1_000  # the least number of brackets side by side in a long, shallow string


def expanded(runs: Runs) -> str:
    return "".join(symbol * count for symbol, count in runs)


def _runs(string: str) -> Runs:
    return [(symbol, 1) for symbol in string]


class EvaluationSet(ABC):
    measure: str  # what a size is, with a place for the number
    default = 1_000  # a bound that takes about a tenth of a second

    def __init__(self, language: Language) -> None:
        self.language = language

    @abstractmethod
    def size(self, string: str) -> int: ...

    def sampling(self, up_to: int) -> str | None:
        """What is tried, unless it is every string."""
        return None

    @abstractmethod
    def always(self, size: int) -> Iterator[Runs]:
        """The strings that are tried at every size."""

    def sample(self, size: int, up_to: int, rng: np.random.Generator) -> Iterator[Runs]:
        """The strings that are tried at some sizes. None is larger than `size`."""
        return iter(())

    def strings(self, size: int, up_to: int, *, sampled: bool) -> Iterator[Runs]:
        yield from self.always(size)
        if sampled and size:
            yield from self.sample(size, up_to, np.random.default_rng(size))

    def is_sampled(self, size: int, up_to: int) -> bool:
        return size <= _DENSE or size == up_to or size.bit_count() == 1


class _Blocks(EvaluationSet):
    measure = "n = {:,}"

    @cached_property
    def _shortest(self) -> str:
        return self.language.completed("")

    def size(self, string: str) -> int:
        return string.count("a")

    def always(self, size: int) -> Iterator[Runs]:
        if size:
            yield [(s, size * self._shortest.count(s)) for s in self.language.alphabet[1:]]


class _Sum(EvaluationSet):
    measure = "counts of {:,}"

    def size(self, string: str) -> int:
        return max(string.count("a"), string.count("b"))

    def sampling(self, up_to: int) -> str | None:
        tried = f"all n and m up to {_DENSE}, all with n = 1 or m = 1, and a sample of the rest"
        return tried if up_to > _DENSE else None

    def always(self, size: int) -> Iterator[Runs]:
        return self._pairs(size, list(range(1, size + 1)) if size <= _DENSE else [1])

    def sample(self, size: int, up_to: int, rng: np.random.Generator) -> Iterator[Runs]:
        if size > _DENSE:
            others = {2, size // 2, size - 1, size, *rng.integers(2, size, 4 * _DRAWS).tolist()}
            yield from self._pairs(size, sorted(others))

    def _pairs(self, size: int, others: list[int]) -> Iterator[Runs]:
        for other in others:
            for n, m in dict.fromkeys([(size, other), (other, size)]):
                yield [("a", n), ("b", m), ("c", n + m)]


class _Dyck(EvaluationSet):
    measure = "depth {:,}"

    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._openers, self._closers = language.alphabet[1::2], language.alphabet[2::2]
        self._one_kind = len(self._openers) == 1
        self._short_length = 14 if self._one_kind else 10
        self.default = self.default if self._one_kind else 50

    def size(self, string: str) -> int:
        return max(accumulate((1 if s in self._openers else -1 for s in string), initial=0))

    def sampling(self, up_to: int) -> str:
        return f"all of up to {self._short_length} symbols, and a sample of the rest"

    @cached_property
    def _short(self) -> dict[int, list[Runs]]:
        by_pairs = [[""]]
        for pairs in range(self._short_length // 2):
            by_pairs.append(
                [
                    opener + inside + closer + after
                    for opener, closer in zip(self._openers, self._closers, strict=True)
                    for within in range(pairs + 1)
                    for inside, after in product(by_pairs[within], by_pairs[pairs - within])
                ]
            )
        by_depth = defaultdict(list)
        for string in chain(*by_pairs):
            by_depth[self.size(string)].append(_runs(string))
        return by_depth

    def always(self, size: int) -> Iterator[Runs]:
        yield from self._short.get(size, ())
        if self._one_kind and size:
            yield [("(", size), (")", size)]

    def sample(self, size: int, up_to: int, rng: np.random.Generator) -> Iterator[Runs]:
        peak = [1] * size + [-1] * size
        for kinds in () if self._one_kind else ([0], [1], [0, 1], [1, 0], [0, 0, 1, 1]):
            yield self._bracketed(peak, kinds * size)
        shapes = [
            peak + peak,
            [1] * size + [-1, 1] * size + [-1] * size,
            [1, -1, 1] * size + [-1, 1, -1] * size,
            *(self._walk(size, rng) for _ in range(_DRAWS)),
        ]
        if size <= 2 or size == up_to:  # a slow leak shows only on a long string
            shapes.append([1] * size + [-1, 1] * max(_LONG, up_to) + [-1] * size)
        for shape in shapes:
            yield self._bracketed(shape, rng.integers(len(self._openers), size=len(shape)).tolist())

    def _walk(self, size: int, rng: np.random.Generator) -> list[int]:
        """Up to the depth and down again, with steps back at random."""
        shape: list[int] = []
        depth, setbacks = 0, rng.uniform(0, 0.3)
        for goal, way in ((size, 1), (0, -1)):
            while depth != goal:
                back = 0 <= depth - way <= size and rng.random() < setbacks
                shape.append(-way if back else way)
                depth += shape[-1]
        return shape

    def _bracketed(self, shape: list[int], kinds: list[int]) -> Runs:
        """Brackets for steps up and down. The opening ones take the kinds in turn."""
        runs, owed, coming = [], [], iter(kinds)
        for step in shape:
            if step > 0:
                owed.append(next(coming))
            runs.append((self._openers[owed[-1]] if step > 0 else self._closers[owed.pop()], 1))
        return runs


class _Regular(EvaluationSet):
    measure = "length {:,}"
    _SHORT = 10
    _PATTERNS = ("0", "1", "01", "10", "001", "110", "0011")

    def __init__(self, language: RegularLanguage) -> None:
        super().__init__(language)
        states: list[Hashable] = [(move.phase, ()) for move in language.moves]
        self._successors = {state: language.successors(state) for state in states}
        self._can_end = [{s for s, legal in self._successors.items() if END in legal}]

    def size(self, string: str) -> int:
        return len(string)

    def sampling(self, up_to: int) -> str | None:
        tried = f"all of up to {self._SHORT} symbols, and a sample of the rest"
        return tried if up_to > self._SHORT else None

    def always(self, size: int) -> Iterator[Runs]:
        if size <= self._SHORT and self.language.start in self._ending_in(size):
            paths = [("", self.language.start)]
            for left in reversed(range(size)):
                paths = [(p + s, to) for p, at in paths for s, to in self._ways(at, left).items()]
            yield from (_runs(path) for path, _ in paths)

    def sample(self, size: int, up_to: int, rng: np.random.Generator) -> Iterator[Runs]:
        if size <= self._SHORT:
            return
        while self.language.start not in self._ending_in(size):
            size -= 1
        targets = [pattern * size for pattern in self._PATTERNS]
        for switching in np.geomspace(2 / size, 0.7, 2 * _DRAWS):  # from long runs to short
            switches = (rng.random(size) < switching).cumsum() + rng.integers(2)
            targets.append("".join(map("01".__getitem__, (switches % 2).tolist())))
        yield from map(_runs, dict.fromkeys(self._nearest(target[:size]) for target in targets))

    def _nearest(self, target: str) -> str:
        """A string as long, that departs from the target only where it must."""
        symbols, state = [], self.language.start
        for done, wanted in enumerate(target, 1):
            ways, can_end = self._successors[state], self._can_end[len(target) - done]
            if ways.get(wanted) not in can_end:
                wanted = next(symbol for symbol, to in ways.items() if to in can_end)
            symbols.append(wanted)
            state = ways[wanted]
        return "".join(symbols)

    def _ways(self, state: Hashable, left: int) -> dict[str, Hashable]:
        return {s: to for s, to in self._successors[state].items() if to in self._ending_in(left)}

    def _ending_in(self, steps: int) -> set[Hashable]:
        """The states from which a string can end after exactly so many more symbols."""
        while len(self._can_end) <= steps:
            later = self._can_end[-1]
            self._can_end.append(
                {s for s, to in self._successors.items() if later & {*to.values()}}
            )
        return self._can_end[steps]


def evaluation_set(language: Language) -> EvaluationSet:
    if isinstance(language, RegularLanguage):
        return _Regular(language)
    if "(" in language.alphabet:
        return _Dyck(language)
    return _Sum(language) if language.name == "anbmcn+m" else _Blocks(language)
