"""An inductive invariant: regions that hold the start, and that no legal symbol leads out of.

Samples suggest the regions. Whenever z3 finds a step that leaves them, one grows to take it in.
How states are sorted into regions affects what can be proved, but never whether it is true.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np
import z3

from cfl.languages import END, Move
from cfl.proof.isolation import Deadline
from cfl.proof.region import Fact, Region
from cfl.proof.strings import prefixes, walk
from cfl.proof.system import OPENING, Point, System
from cfl.proof.terms import ONE, Form, Formula, Value, all_of, example, real, term, value_in

_FEW = 12  # values; the walks are longer than this, so a counter takes more


class Samples:
    """States that short strings reach, in exact arithmetic: the first guess at an invariant."""

    def __init__(self, system: System, deadline: Deadline) -> None:
        language, rng = system.language, np.random.default_rng(0)
        strings = prefixes(language, 60)
        strings += [walk(language, n, odds, rng) for n in (2, 3, 16) for odds in (1.0, 0.7, 0.0)]
        self.reached: dict[str, tuple[str, Point]] = {"": (OPENING, system.start)}  # by prefix
        # The most that each variable was seen to change in one step, or 1.
        self.rates: list[Fraction] = [ONE] * len(system.start)
        for string in strings:
            for prefix in accumulate(END + string):
                if prefix not in self.reached:
                    deadline.left()
                    self._extend(system, prefix)
        columns = zip(*(point for _, point in self.reached.values()), strict=True)
        self.few_values = {
            index: values
            for index, values in enumerate(map(set, columns))
            if index >= system.slots.start and len(values) <= _FEW
        }

    def _extend(self, system: System, prefix: str) -> None:
        phase, point = self.reached[prefix[:-1]]
        (move,) = (
            m for m in system.moves(phase) if m.symbol == prefix[-1] and system.enabled(m, point)
        )
        after = tuple(system.step(move, point)[0])
        self.reached[prefix] = str(move.to), after
        self.rates = [max(r, abs(x - y)) for r, x, y in zip(self.rates, point, after, strict=True)]


class Detail(NamedTuple):
    """What tells regions apart, besides the phase and the remembered steps and inputs."""

    history: int  # the last few symbols
    values: bool  # the value of each slot that takes few, and the sign of any other


DETAILS = (Detail(0, False), Detail(1, True), Detail(3, True))
_MAX_PAIRED = 8  # variables whose differences are bounded


class Place(NamedTuple):
    phase: str
    history: str
    mode: Hashable


class Transition(NamedTuple):
    """One move from anywhere in one region."""

    move: Move
    before: list[Value]
    given: Formula  # that the state is in the region, and the move is legal
    after: list[Value]
    logits: list[Value]


class Invariant:
    def __init__(self, system: System, samples: Samples, detail: Detail, deadline: Deadline):
        self.system, self.samples, self._detail, self.deadline = system, samples, detail, deadline
        self._forms, self._guesses = self._bounded_forms(), self._growth_limits()
        self._next = [real(f"y{index}") for index in range(len(system.start))]
        groups = defaultdict(list)
        for prefix, (phase, point) in samples.reached.items():
            groups[self._place(phase, prefix, point)].append(point)
        self.regions = {place: self._region(points) for place, points in groups.items()}
        # Regions only grow, so a region's moves need checking again only when it has grown itself.
        self._checked: dict[Place, list[Transition]] = {}
        while place := next((p for p in self.regions if p not in self._checked), None):
            self._checked[place] = transitions = list(self._transitions_from(place))
            for transition in transitions:
                self._take_in(place, transition)
        self.transitions = [each for place in self.regions for each in self._checked[place]]

    def _transitions_from(self, place: Place) -> Iterator[Transition]:
        system, region = self.system, self.regions[place]
        fixed = region.fixed()
        before = [fixed.get(index, variable) for index, variable in enumerate(system.variables)]
        for move in system.moves(place.phase):
            self.deadline.left()
            given = all_of(region.formula(system.variables), system.enabled(move, before))
            yield Transition(move, before, given, *system.step(move, before))

    def _take_in(self, source: Place, transition: Transition) -> None:
        """Grow regions until they hold every state that the transition leads to."""
        move, _, given, after, _ = transition
        phase, history = str(move.to), self._recent(source.history + move.symbol)
        leads = all_of([y == term(value) for y, value in zip(self._next, after, strict=True)])
        while True:
            targets = [r for p, r in self.regions.items() if p[:2] == (phase, history)]
            outside = [z3.Not(region.formula(self._next)) for region in targets]
            if (model := example(self.deadline, given, leads, *outside)) is None:
                return
            point = tuple(value_in(model, value) for value in after)
            place = self._place(phase, history, point)
            if place in self.regions:
                self.regions[place].admit(point)
                self._checked.pop(place, None)
            else:
                self.regions[place] = self._region([point])

    def _region(self, points: list[Point]) -> Region:
        self.deadline.left()
        return Region(points, self._forms, self._guesses)

    def _recent(self, symbols: str) -> str:
        return symbols[-self._detail.history :] if self._detail.history else ""

    def _place(self, phase: str, symbols: str, point: Point) -> Place:
        system = self.system
        mode: list[Hashable] = []
        for index, (neuron, _) in enumerate(system.circuit.slots, system.slots.start):
            value, few = point[index], self.samples.few_values.get(index, ())
            if system.circuit.is_binary(neuron) or (self._detail.values and value in few):
                mode.append(value)
            elif self._detail.values:
                mode.append((value > 0, value < 0))
        return Place(phase, self._recent(symbols), tuple(mode))

    def _numeric_slots(self) -> list[int]:
        circuit, first = self.system.circuit, self.system.slots.start
        return [i for i, (n, _) in enumerate(circuit.slots, first) if not circuit.is_binary(n)]

    def _bounded_forms(self) -> list[Form]:
        system = self.system
        numeric = [*range(system.slots.start), *self._numeric_slots()]
        forms: list[Form] = [{index: sign} for index in numeric for sign in (-ONE, ONE)]
        if self._detail.values:
            growing = [i for i in numeric[system.counts.stop :] if i not in self.samples.few_values]
            pairs = combinations(growing[:_MAX_PAIRED], 2)
            forms += [{i: sign, j: -sign} for i, j in pairs for sign in (-ONE, ONE)]
        return forms

    def _growth_limits(self) -> list[Fact]:
        """That each slot grows no faster than the string, which the range of float64 rests on."""
        limits = []
        for index in self._numeric_slots():
            rate = Fraction(2 * math.ceil(self.samples.rates[index]))
            by_length = dict.fromkeys(range(self.system.counts.stop), -rate)
            start = rate + math.ceil(abs(self.system.start[index]))
            limits += [Fact(by_length | {index: sign}, start) for sign in (-ONE, ONE)]
        return limits
