"""Weights as values of the language: drawn, shared, and computed from one another."""

from collections.abc import Container, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from ngage.network import WeightSpec

Site = tuple[int, int]
"""A tree node, and a call within its rule."""


class Identity(NamedTuple):
    """What a weight is wherever its subtree moves: the nodes that made it, and its role there."""

    nodes: tuple[int, ...]
    role: tuple[Hashable, ...]


class Weight(NamedTuple):
    """Without an identity, it stands for a new weight at each use."""

    spec: WeightSpec
    identity: Identity | None = None
    drawn: Site | None = None  # tells apart those of one expression that have no identity

    @property
    def is_open(self) -> bool:
        return self.identity is None

    def bound(self, site: Site, place: tuple[int, ...]) -> Weight:
        """The one weight that it stands for at a place of a call."""
        node, call = self.drawn or site
        return Weight(self.spec, Identity((node, site[0]), (call, site[1], *place)))

    def __str__(self) -> str:
        return f"shared({self.spec})" if self.identity else str(self.spec)


@dataclass(eq=False, frozen=True, slots=True)
class Computed:
    """An operation on weights and numbers. A builder makes each once, so equal ones are one."""

    operation: str
    operands: tuple[Numeric, ...]
    is_open: bool

    def __str__(self) -> str:
        return "an expression of weights"

    def __repr__(self) -> str:
        return f"<{self.operation}>"


Numeric = float | Weight | Computed


def is_open(value: Numeric) -> bool:
    """Whether each use of it has weights of its own."""
    return not isinstance(value, float) and value.is_open


def parts_of(
    value: Numeric, known: Container[Numeric] = (), *, only_open: bool = False
) -> list[Numeric]:
    """It and all that it is computed from, each once and after its operands."""
    found: dict[Numeric, None] = {}
    waiting = [(value, False)]
    while waiting:
        part, ready = waiting.pop()
        if part in found or part in known or (only_open and not is_open(part)):
            continue
        if ready or not isinstance(part, Computed):
            found[part] = None
        else:
            waiting += [(part, True), *((operand, False) for operand in reversed(part.operands))]
    return list(found)
