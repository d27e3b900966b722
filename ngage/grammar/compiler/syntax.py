"""A grammar file as it was written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ngage.grammar.diagnostics import Position


@dataclass(frozen=True)
class Expression:
    """Two expressions are equal when they read the same, wherever they stand."""

    at: Position = field(compare=False, repr=False)
    depth: int = field(default=0, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Expression):
    value: float


@dataclass(frozen=True)
class Name(Expression):
    name: str


@dataclass(frozen=True)
class Member(Expression):
    base: Expression
    name: Name


@dataclass(frozen=True)
class Call(Expression):
    """A function call, or a unary operator, `**`, `[]`, `[:]` or `if` under that name."""

    function: str
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[Name, Expression], ...] = ()


@dataclass(frozen=True)
class Chain(Expression):
    """`a + b - c`: flat, so that a long chain is not a deep one."""

    first: Expression
    rest: tuple[tuple[Name, Expression], ...]


@dataclass(frozen=True)
class Loop(Expression):
    """`value for variable in range(...)`."""

    value: Expression
    variable: Name
    over: Call


class Child(NamedTuple):
    alias: Name
    symbol: Name
    repeat: Expression | None
    reuse: str | None = None  # "copies" or "shared"


class Gene(NamedTuple):
    alias: Name
    domain: Call


class Let(NamedTuple):
    name: Name
    value: Expression


class Assign(NamedTuple):
    name: Name
    value: Expression
    child: Name | None


class Connect(NamedTuple):
    name: Name
    value: Expression


class Body(NamedTuple):
    at: Position
    statements: tuple[Let | Assign | Connect, ...]


class RuleText(NamedTuple):
    name: Name | None
    symbol: Name
    items: tuple[Child | Gene, ...]
    weight: Expression | None
    body: Body | None

    @property
    def at(self) -> Position:
        return (self.name or self.symbol).at


class Declaration(NamedTuple):
    keyword: str  # "param" or "inherit"
    name: Name
    value: Expression


class Start(NamedTuple):
    symbol: Name


class Import(NamedTuple):
    at: Position
    path: str


@dataclass(eq=False)
class File:
    name: str
    start: Name | None = None
    imports: list[Import] = field(default_factory=list)
    declarations: dict[str, Declaration] = field(default_factory=dict)
    rules: list[RuleText] = field(default_factory=list)
