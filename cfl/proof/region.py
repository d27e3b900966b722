"""A convex set of states, which grows to take in the points that it is shown."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from cfl.proof.system import Point
from cfl.proof.terms import ONE, ZERO, Form, Formula, Value, all_of, evaluate, term

# A bound that is broken moves out to the next of these, and then goes: so growth comes to an end.
_LIMITS = tuple(map(Fraction, range(-2, 3)))


class Fact(NamedTuple):
    """form = constant, or form <= constant."""

    form: Form
    constant: Fraction
    is_equation: bool = False

    def formula(self, values: Sequence[Value]) -> Formula:
        left, right = term(evaluate(self.form, values)), term(self.constant)
        return left == right if self.is_equation else left <= right


class Region:
    """The affine hull of some points, cut by an upper bound on each of some linear forms."""

    def __init__(self, points: Sequence[Point], forms: Sequence[Form], guesses: Sequence[Fact]):
        # Each equation gives its own variable in terms of earlier ones that have no equation.
        self.equations = {i: Fact({i: ONE}, value, True) for i, value in enumerate(points[0])}
        for point in points[1:]:
            self._span(point)
        self.bounds = [Fact(form, max(evaluate(form, p) for p in points)) for form in forms]
        self.guesses = [fact for fact in guesses if all(_holds(fact, p) for p in points)]
        self._formulas: dict[int, Formula] = {}

    def admit(self, point: Point) -> None:
        self._span(point)
        bounds = []
        for form, bound, _ in self.bounds:
            needed = max(evaluate(form, point), bound)
            bounds += [Fact(form, limit) for limit in (bound, *_LIMITS) if needed <= limit][:1]
        self.bounds = bounds
        self.guesses = [fact for fact in self.guesses if _holds(fact, point)]
        self._formulas.clear()

    def fixed(self) -> dict[int, Fraction]:
        """The variables that have one value throughout."""
        return {i: fact.constant for i, fact in self.equations.items() if len(fact.form) == 1}

    def facts(self) -> Iterator[Fact]:
        yield from self.equations.values()
        fixed = self.fixed().keys()
        yield from (fact for fact in self.bounds + self.guesses if not fact.form.keys() <= fixed)

    def formula(self, variables: Sequence[Value]) -> Formula:
        """That these variables lie in the region. The list must outlive it: its id is a key."""
        if id(variables) not in self._formulas:
            self._formulas[id(variables)] = all_of([f.formula(variables) for f in self.facts()])
        return self._formulas[id(variables)]

    def _span(self, point: Point) -> None:
        """Give up the first equation that the point breaks, and mend the others with it."""
        gaps = {i: evaluate(e.form, point) - e.constant for i, e in self.equations.items()}
        broken = [index for index, gap in gaps.items() if gap]
        if not broken:
            return
        pivot = self.equations.pop(broken[0])
        for index in broken[1:]:
            own, ratio = self.equations[index], gaps[index] / gaps[broken[0]]
            form = {
                i: own.form.get(i, ZERO) - ratio * pivot.form.get(i, ZERO)
                for i in sorted({*own.form, *pivot.form})
            }
            constant = own.constant - ratio * pivot.constant
            self.equations[index] = Fact({i: w for i, w in form.items() if w}, constant, True)


def _holds(bound: Fact, point: Point) -> bool:
    return bool(evaluate(bound.form, point) <= bound.constant)
