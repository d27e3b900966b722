"""A network and a language, reading one string side by side."""

from collections.abc import Sequence
from fractions import Fraction

import z3

from cfl.languages import END, CounterLanguage, Move
from cfl.proof.circuit import Circuit
from cfl.proof.isolation import context
from cfl.proof.terms import ONE, ZERO, Formula, Value, any_of, real, total

OPENING = ""  # the phase before the opening `#`
_MAX_PLACES = 8  # on a finer grid than this, z3 is better off with a real number

Point = tuple[Fraction, ...]


class System:
    """Its variables are how often each letter has come, the language's counters, and the slots.

    The letters' counts play no part in either machine. They are there for the invariant to use.
    """

    def __init__(self, circuit: Circuit, language: CounterLanguage) -> None:
        self.circuit, self.language = circuit, language
        self.letters = [symbol for symbol in language.alphabet if symbol != END]
        self.counts = slice(0, len(self.letters))
        self.counters = slice(self.counts.stop, self.counts.stop + language.counters)
        self.slots = slice(self.counters.stop, self.counters.stop + len(circuit.slots))
        self.start: Point = (ZERO,) * self.slots.start + circuit.initial
        self._moves = [Move(OPENING, END, language.start[0]), *language.moves]
        places = [0.0] * self.slots.start + [circuit.places[n] for n, _ in circuit.slots]
        self.variables = [_variable(f"x{index}", most) for index, most in enumerate(places)]

    def moves(self, phase: str) -> list[Move]:
        """The moves after which the network must answer: all but the closing `#`."""
        return [move for move in self._moves if move.phase == phase and move.to is not None]

    def enabled(self, move: Move, values: Sequence[Value]) -> Formula:
        return move.guard is None or move.guard(values[self.counters])

    def legal(self, phase: str | None, values: Sequence[Value]) -> list[Formula]:
        """Whether each symbol of the network's alphabet may come next."""
        moves = [move for move in self._moves if move.phase == phase]
        return [
            any_of([self.enabled(move, values) for move in moves if move.symbol == symbol])
            for symbol in self.circuit.alphabet
        ]

    def step(self, move: Move, values: Sequence[Value]) -> tuple[list[Value], list[Value]]:
        """The next values, and the logits."""
        changes = [ONE if letter == move.symbol else ZERO for letter in self.letters]
        changes += map(Fraction, move.change or (0,) * self.language.counters)
        tallies = [total(pair) for pair in zip(values[: self.slots.start], changes, strict=True)]
        state, logits = self.circuit.step(values[self.slots], move.symbol)
        return tallies + state, logits

    def length(self, values: Sequence[Value]) -> Value:
        return total(values[self.counts])


def _variable(name: str, places: float) -> Value:
    if places > _MAX_PLACES:
        return real(name)
    whole = z3.ToReal(z3.Int(name, context()))
    return whole * z3.Q(1, 2 ** int(places), context()) if places else whole
