"""Sums of products of variables and activations, and their text with rounded numbers."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ngage.analysis.text import signed_sum
from ngage.network import Activation, Floats
from ngage.network.graphs import reachable

_MOST_FACTORS = 8  # before brackets; else each squaring would double a product


@dataclass(frozen=True, eq=False)
class Variable:
    text: str
    values: Floats  # typical ones, on which rounding is judged


@dataclass(frozen=True, eq=False)
class Call:
    """A linear one is a pair of brackets."""

    activation: Activation
    argument: Sum


Factor = Variable | Call


@dataclass(frozen=True, eq=False)
class Sum:
    terms: dict[tuple[Factor, ...], float]  # each product's coefficient
    constant: float = 0.0

    @classmethod
    def of(cls, parts: Iterable[tuple[float, Sum]], constant: float = 0.0) -> Sum:
        """A weighted sum of sums, with like terms gathered."""
        terms: dict[tuple[Factor, ...], float] = {}
        for weight, part in parts:
            constant += weight * part.constant
            for product, coefficient in part.terms.items():
                terms[product] = terms.get(product, 0.0) + weight * coefficient
        return cls({product: value for product, value in terms.items() if value}, constant)

    def through(self, activation: Activation) -> Sum:
        if activation is Activation.LINEAR:
            return self
        if not self.terms:
            return Sum({}, float(activation.facts.function(self.constant)))
        return Sum({(Call(activation, self),): 1.0})

    def times(self, other: Sum) -> Sum:
        """Not multiplied out, which would lengthen the text and cancel digits."""
        if not (self.terms and other.terms):
            number, rest = (other, self) if self.terms else (self, other)
            return Sum.of([(number.constant, rest)])
        (left, a), (right, b) = self.as_product, other.as_product
        return Sum({left + right: a * b})

    @cached_property
    def as_product(self) -> tuple[tuple[Factor, ...], float]:
        """`2 x - 6` as `(x - 3)` and 2."""
        product, first = next(iter(self.terms.items()))
        if len(self.terms) > 1 or len(product) > _MOST_FACTORS:
            return (Call(Activation.LINEAR, self),), 1.0
        if self.constant:
            product = (Call(Activation.LINEAR, Sum({product: 1.0}, self.constant / first)),)
        return product, first

    @property
    def factors(self) -> list[Factor]:
        return [factor for product in self.terms for factor in product]

    @property
    def calls(self) -> list[Call]:
        return [factor for factor in self.factors if isinstance(factor, Call)]


class Written(NamedTuple):
    text: str
    values: Floats  # of that very text, with its rounded numbers


class Writer:
    """Writes sums to so many digits. A call that they use twice gets a name, and a definition."""

    def __init__(self, sums: Sequence[Sum], digits: int, names: Iterator[str]) -> None:
        self.definitions: list[str] = []
        self._digits, self._names = digits, names
        self._written: dict[Call, Written] = {}
        every = reachable(sums, lambda one: (call.argument for call in one.calls))
        self._uses = Counter(call for one in every for call in one.calls)

    def write(self, expression: Sum) -> Written:
        terms, values = [], np.zeros(1)
        for product, exact in expression.terms.items():
            factors, coefficient = list(map(self._factor, product)), self._rounded(exact, exact)
            terms.append((coefficient, "*".join(factor.text for factor in factors)))
            values = values + coefficient * math.prod(factor.values for factor in factors)
        # A large mean needs as many more digits as it exceeds what varies around it.
        constant = self._rounded(expression.constant, float(np.ptp(values)) / 4)
        terms += [(constant, "")] if constant else []
        text = signed_sum(terms, lambda number: repr(number).removesuffix(".0"), times="*")
        return Written(text, values + constant)

    def _factor(self, factor: Factor) -> Written:
        if isinstance(factor, Variable):
            return Written(factor.text, factor.values)
        if factor not in self._written:
            self._written[factor] = self._call(factor)
        return self._written[factor]

    def _call(self, call: Call) -> Written:
        inner, values = self.write(call.argument)
        linear = call.activation is Activation.LINEAR
        text = f"({inner})" if linear else f"{call.activation}({inner})"
        # `(x - 3)` reads better than a name would.
        is_shift = linear and len(call.argument.factors) == 1 and not call.argument.calls
        if self._uses[call] > 1 and not is_shift:
            name = next(self._names)
            self.definitions.append(f"{name} = {inner if linear else text}")
            text = name
        return Written(text, call.activation.facts.function(values))

    def _rounded(self, number: float, scale: float) -> float:
        """To the last of the digits that `scale` would be shown with."""
        if not (scale := abs(scale or number)) or not math.isfinite(scale):
            return float(number)
        return round(float(number), self._digits - 1 - math.floor(math.log10(scale)))
