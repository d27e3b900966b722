"""What a node inherits from the root down, as far as that shapes the tree below it."""

from typing import Any, NamedTuple

from ngage.grammar.builder import Refusal
from ngage.grammar.diagnostics import Fault
from ngage.grammar.evaluation import Evaluator
from ngage.grammar.family import Family, checked_weight
from ngage.grammar.functions import whole
from ngage.grammar.rules import INDEX, INHERITED, Read, child_key, gene_key
from ngage.grammar.trees import Node
from ngage.grammar.values import Plain, show

Context = tuple[Plain, ...]
"""A value for each of the family's `early` attributes."""


class Item(NamedTuple):
    """The children that one item of a rule stands for, once copies are made."""

    count: int  # type: ignore[assignment]
    context: Context
    index_at: int | None  # where the context takes each one's index

    def context_of(self, index: int) -> Context:
        if (at := self.index_at) is None:
            return self.context
        return (*self.context[:at], float(index), *self.context[at + 1 :])


class Contexts(Evaluator):
    """For one tree. Its methods raise `Fault`."""

    def __init__(self, family: Family) -> None:
        super().__init__(family.constants)
        self.family = family
        self.root: Context = tuple(family.constants[key] for key in family.early)
        self._values: dict[str, Any] = {}
        self._weights: dict[tuple[str, Context], dict[int, float]] = {}
        self._items: dict[tuple[Node, Context], list[Item]] = {}

    def read(self, code: Read, node: int) -> Any:
        return self._values[code.slot.key]

    def weights(self, symbol: str, context: Context) -> dict[int, float]:
        """Of the symbol's rules that are on here."""
        if (symbol, context) not in self._weights:
            self._values, found = dict(zip(self.family.early, context, strict=True)), {}
            for index in self.family.alternatives[symbol]:
                rule, weight, *_ = self.family.productions[index]
                if weight := checked_weight(self, rule) if rule.guarded else weight:
                    found[index] = weight
            if not found:
                raise Fault(rule.at, f"every rule of '{symbol}' has the weight 0 {self._where()}")
            self._weights[symbol, context] = found
        return self._weights[symbol, context]

    def items(self, node: Node, context: Context) -> list[Item]:
        if (node, context) not in self._items:
            self._items[node, context] = self._work_out(node, context)
        return self._items[node, context]

    def _work_out(self, node: Node, context: Context) -> list[Item]:
        production, early = self.family.productions[node.rule], self.family.early
        rule = production.rule
        self._values = values = dict(zip(early, context, strict=True))
        values |= {gene_key(g.name): value for g, value in zip(rule.genes, node.genes, strict=True)}
        at = rule.at
        try:
            self.builder.admit_tree(1, rule.parts if rule.early else 0)
            for key in rule.early:
                values[key] = self.evaluate(rule.definitions[key].code)  # type: ignore[arg-type]
            items = []
            for item, count in enumerate(production.counts(node.genes)):
                child = rule.children[item]
                if child.reuse and child.repeat:
                    at = child.repeat.at
                    count = whole(self.evaluate(child.repeat), "a number of copies", 0)
                below = tuple([values.get(child_key(item, key), values[key]) for key in early])
                numbered = INDEX in early and rule.numbers(item)
                items.append(Item(count, below, early.index(INDEX) if numbered else None))
        except Refusal as refusal:
            raise refusal.placed(at) from None
        return items

    def _where(self) -> str:
        pairs = (f"{key.removeprefix(INHERITED)} = {show(x)}" for key, x in self._values.items())
        return f"where {', '.join(pairs)}"
