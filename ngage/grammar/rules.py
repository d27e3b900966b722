"""A grammar with every name resolved: what the checks and the evaluation work on.

Each value of a module has a key. Synthesised attributes go by their names; the
functions below make the keys of the rest, in a way that no name can clash with.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ngage.grammar.diagnostics import Position
from ngage.grammar.functions import Function
from ngage.grammar.values import Type

OWN = -1
PORTS = ("inputs", "outputs")
DERIVED = ("neurons", "hidden", "connections")
INHERITED = "^"
INDEX = INHERITED + "index"
COPIES, SHARED = REUSES = ("copies", "shared")


def inherited_key(name: str) -> str:
    return INHERITED + name


def child_key(child: int, inherited: str) -> str:
    """The key under which a rule holds what it sets a child's inherited key to."""
    return f"{child}{inherited}"


def local_key(name: str) -> str:
    return "%" + name


def gene_key(name: str) -> str:
    return "$" + name


class Slot(NamedTuple):
    owner: int  # OWN, or an index into the rule's children
    key: str


class Literal(NamedTuple):
    at: Position
    value: Any
    type: Type


class Constant(NamedTuple):
    """A param, or something of the task's such as `task.inputs`."""

    at: Position
    name: str


class Read(NamedTuple):
    at: Position
    slot: Slot
    which: Code | None = None  # picks one child of a repeat


class Apply(NamedTuple):
    at: Position
    function: Function
    arguments: tuple[Code | None, ...]  # one a parameter; None where it is left out
    site: int  # tells the calls of one rule apart


class Choose(NamedTuple):
    at: Position
    test: Code
    value: Code
    otherwise: Code


class Fold(NamedTuple):
    at: Position
    first: Code
    rest: tuple[tuple[Position, str, Code], ...]  # each operator and its right operand


class Loop(NamedTuple):
    at: Position
    value: Code
    bounds: tuple[Code, ...]  # the start, the stop and the step
    operator: str  # that joins the values
    parts: int  # of the value's expression


class Variable(NamedTuple):
    at: Position
    depth: int  # of its loop, from the outermost


Code = Literal | Constant | Read | Apply | Choose | Fold | Loop | Variable


class Definition(NamedTuple):
    at: Position
    label: str  # how a message names it
    code: Code | None  # None for the derived attributes, which are worked out when read
    needs: tuple[Slot, ...]


class Child(NamedTuple):
    at: Position
    alias: str
    symbol: str
    repeat: Code | None  # a constant, or a Read of a gene; for copies, any count
    reuse: str | None = None  # one of REUSES, if the children are copies of one subtree


class Gene(NamedTuple):
    at: Position
    name: str
    kind: str  # "int", "real" or "choice"
    arguments: tuple[Code, ...]


@dataclass(eq=False)
class Rule:
    at: Position
    name: str | None
    symbol: str
    children: tuple[Child, ...] = ()
    genes: tuple[Gene, ...] = ()
    weight: Code | None = None
    definitions: dict[str, Definition] = field(default_factory=dict)
    attributes: tuple[str, ...] = ()  # the synthesised ones, ports aside
    connects: tuple[str, ...] = ()  # the keys of its `connections +=` statements

    agenda: tuple[str, ...] = ()  # the keys of its statements, each before those that it needs
    parts: int = 0  # of all its expressions
    guarded: bool = False  # its weight reads inherited attributes
    early: tuple[str, ...] = ()  # the definitions that shape the tree, each after those it needs
    tuned: frozenset[str] = frozenset()  # the genes that only set weights
    call_labels: dict[int, str] = field(default_factory=dict)  # for its neurons and weights

    def numbers(self, item: int) -> bool:
        """Whether each child of the item inherits its own index."""
        return bool(self.children[item].repeat) and child_key(item, INDEX) not in self.definitions

    def __str__(self) -> str:
        return (
            f"rule '{self.name}'"
            if self.name
            else f"the '{self.symbol}' rule of line {self.at.line}"
        )


class Resolved(NamedTuple):
    start: str
    constants: dict[str, Definition]  # params and inherited keys, each after those that it uses
    rules: tuple[Rule, ...]
    early: tuple[str, ...] = ()  # the inherited keys that shape the tree
