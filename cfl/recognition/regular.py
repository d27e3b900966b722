"""A regular expression as a judge, by way of its automaton."""

import json
import re
import subprocess
import sys
import warnings
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from cfl.next_symbol import listed
from cfl.recognition.files import String
from cfl.recognition.judges import Judge
from ngage.errors import NgageError
from ngage.network import Mask
from ngage.network.weights import Integers

MOST_STATES, MOST_SECONDS = 2_000, 1.2
# The library that builds the automaton would read these otherwise than Python does, or not at all.
_UNSUPPORTED = re.compile(
    r"""\\. | \[(?!\^?\]) (?:\\[^DSW]|[^]\\])* \]  # passed over: an escape, and a plain class
    | (\[\^?\] | \[(?:\\.|[^]])*\] | [*+?}]\+ | \{\} | [$^] | \(\?(?:<?[=!>]|\#))""",
    re.DOTALL | re.VERBOSE,
)
_CURES = {"{}": r"; write \{\}", "^": "; it matches whole strings anyway"}
_CURES["$"] = _CURES["^"]
_NAMING = "; '.' and [^...] range only over the characters that the pattern names"


class Automaton(Judge):
    """It starts in state 0."""

    def __init__(self, tokens: Sequence[str], moves: Integers, accepting: Mask) -> None:
        self.tokens, self.moves, self.accepting = tuple(tokens), moves, accepting
        self._columns = {token: column for column, token in enumerate(tokens)}
        self.distances = np.where(accepting, 0, np.inf)  # from each state to one that accepts
        for _ in range(len(moves)):
            nearer = np.minimum(self.distances, 1 + self.distances[moves].min(1, initial=np.inf))
            if (nearer == self.distances).all():
                break
            self.distances = nearer
        if self.distances[0] == np.inf:
            raise NgageError(f"the language has no strings{_NAMING}")
        self.shortest = int(self.distances[0])
        self._lasting: list[Any] = [accepting]  # the states that can end after 0, 1, 2... steps

    def accepts(self, string: String) -> bool:
        state = reduce(lambda state, token: self.moves[state, self._columns[token]], string, 0)
        return bool(self.accepting[state])

    def draw(self, length: int, rng: np.random.Generator) -> String:
        """Each step is even among the symbols that leave a way to end at just that length."""
        while len(self._lasting) <= 2 * length:
            self._lasting.append(self._lasting[-1][self.moves].any(axis=1))
        lengths = [at for at, able in enumerate(self._lasting[: 2 * length + 1]) if able[0]]
        if length > max(lengths, default=-1):  # the language has no string so long
            length = lengths[rng.integers(len(lengths))]
        length, state, string = next(at for at in lengths if at >= length), 0, []
        for left, chance in zip(range(length - 1, -1, -1), rng.random(length), strict=True):
            options = self._lasting[left][self.moves[state]].nonzero()[0]
            string.append(self.tokens[column := options[int(chance * len(options))]])
            state = self.moves[state, column]
        return tuple(string)

    def ending(self, state: int) -> String:
        """The shortest way on to a string of the language."""
        string = []
        while self.distances[state]:
            string.append(self.tokens[column := self.distances[self.moves[state]].argmin()])
            state = self.moves[state, column]
        return tuple(string)


def automaton_of(pattern: str, tokens: Sequence[str] | None = None) -> Automaton:
    """Over the characters that it names; or over tokens, which it reads with nothing between."""
    columns, other, rows, finals = _table(pattern)
    table = np.full((len(rows) + 1, 1 + max([other or 0, *columns.values()])), len(rows))
    for state, row in enumerate(rows):
        for column, target in row:
            table[state, column] = target
    if tokens is None:
        tokens = sorted(
            key for key in columns if key != "\n" or "\\n" in pattern or "." not in pattern
        )
        if not tokens:
            raise NgageError(f"the language has no symbols{_NAMING}")
    elif missing := sorted(set(columns) - set("".join(tokens)) - {"\n"}):
        raise NgageError(
            f"the pattern has {listed(missing[:9])}, which the network has never seen; "
            f"its tokens are {listed(tokens)}, read with nothing between them"
        )
    moves = np.tile(np.arange(len(table))[:, np.newaxis], len(tokens))
    for at, token in enumerate(tokens):
        for read in (columns.get(character, other) for character in token):
            moves[:, at] = len(rows) if read is None else table[moves[:, at], read]
    return Automaton(tokens, moves, np.isin(np.arange(len(table)), finals))


def _table(pattern: str) -> tuple[dict[str, int], int | None, list[list[list[int]]], list[int]]:
    what = f"the regular expression {pattern!r:.60}"
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise NgageError(f"{what} is wrong: {error}") from None
    bare = re.sub(r"^\^|(?<!\\)((?:\\\\)*)\$$", r"\1", pattern)
    for found in filter(None, _UNSUPPORTED.findall(bare)):
        raise NgageError(f"{what} has '{found}', which is not supported{_CURES.get(found, '')}")
    limit = f"is past the limit of {MOST_STATES:,} states, or of {MOST_SECONDS} s to build them"
    command = [sys.executable, "-P", str(Path(__file__).with_name("pattern_table.py"))]
    try:
        done = subprocess.run(
            command, input=json.dumps(bare), capture_output=True, text=True, timeout=MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise NgageError(f"the automaton of {what} {limit}") from None
    if done.returncode:
        raise NgageError(f"{what} is not supported: {done.stderr.strip()[-200:]}")
    columns, other, rows, finals = json.loads(done.stdout)
    if len(rows) > MOST_STATES:
        raise NgageError(f"the automaton of {what} {limit}")
    return columns, other, rows, finals
