"""Random choices of rules and genes, by the rules' weights and within a cap."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np

from ngage.grammar.family import Domain, Family
from ngage.grammar.trees import Node, Tree
from ngage.grammar.values import Plain


class _RuleChoice:
    """Among the rules that some slack can pay for, by weight."""

    def __init__(self, family: Family, rules: Mapping[int, float], slack: int) -> None:
        self.rules = [rule for rule in rules if family.cost(rule) <= slack]
        weights = [rules[rule] for rule in self.rules]
        heaviest = max(weights, default=1)
        self.sums = list(accumulate(weight / heaviest for weight in weights))

    def draw(self, rng: np.random.Generator) -> int | None:
        if len(self.rules) < 2:
            return self.rules[0] if self.rules else None
        return self.rules[bisect(self.sums, rng.random() * self.sums[-1])]


class _Tables:
    """What all the derivations of a family have in common."""

    def __init__(self, family: Family) -> None:
        rules = [rule for rules in family.alternatives.values() for rule in rules]
        self.costs = {rule: family.cost(rule) for rule in rules}
        self.max_cost = max(self.costs.values())  # more slack than this allows no more rules
        self.choice = lru_cache(256)(
            lambda symbol, slack: _RuleChoice(
                family, family.weights(family.alternatives[symbol]), slack
            )
        )
        self.geneless: dict[int, tuple[Node, list[str]]] = {}  # each rule's node and children


_tables_of = lru_cache(16)(_Tables)


@dataclass
class Deriver:
    """Makes random choices, each paid for out of `slack`: nodes beyond the fewest possible."""

    family: Family
    rng: np.random.Generator
    slack: int

    def grow(self, symbols: Sequence[str]) -> list[Tree]:
        """A tree for each symbol. Branches open in random order, so a cap squeezes all alike.

        It knows no context, so `derive_after` must follow where rules' weights read one.
        """
        tables, rng = _tables_of(self.family), self.rng
        branches, unopened = list(symbols), list(range(len(symbols)))
        opened: dict[int, tuple[Node, int]] = {}  # each branch's node, and its first child
        while unopened:
            pick = int(rng.random() * len(unopened))
            unopened[pick], unopened[-1] = unopened[-1], unopened[pick]
            branch = unopened.pop()
            slack = self.slack if self.slack < tables.max_cost else tables.max_cost
            rule = tables.choice(branches[branch], slack).draw(rng)
            assert rule is not None  # the smallest rule costs nothing
            if rule in tables.geneless:
                self.slack -= tables.costs[rule]
                node, below = tables.geneless[rule]
            else:
                node = self.apply(rule)
                below = self.family.productions[rule].child_symbols(node.genes)
                if not node.genes:
                    tables.geneless[rule] = node, below
            opened[branch] = node, (first := len(branches))
            if below:
                branches += below
                unopened += range(first, len(branches))
        return [_flatten(opened, root) for root in range(len(symbols))]

    def pick_rule(self, rules: Mapping[int, float]) -> int | None:
        """One of the rules that the slack can pay for, by weight."""
        return _RuleChoice(self.family, rules, self.slack).draw(self.rng)

    def apply(self, rule: int) -> Node:
        """A node of the rule, with its genes drawn."""
        self.slack -= self.family.cost(rule)
        production = self.family.productions[rule]
        genes = []
        for gene, domain in enumerate(production.domains):
            price = self.price(rule, gene)
            if price:
                low, high = domain.ends
                domain = Domain("int", (low, min(high, low + self.slack // price)))
            genes.append(self.draw(domain))
            if price:
                self.slack -= price * int(float(genes[-1]) - domain.ends[0])
        return Node(rule, tuple(genes), sum(production.counts(genes)))

    def price(self, rule: int, gene: int) -> int:
        """The fewest nodes that one more of a gene adds, through the repeats that it counts."""
        production = self.family.productions[rule]
        return sum(
            self.family.smallest.get(child.symbol, 0)
            for child, repeat in zip(production.rule.children, production.repeats, strict=True)
            if repeat.gene == gene
        )

    def draw(self, domain: Domain) -> Plain:
        if domain.kind == "choice":
            return domain.values[self.rng.integers(len(domain.values))]
        low, high = domain.ends
        if domain.kind == "int":
            return float(self.rng.integers(int(low), int(high), endpoint=True))
        return float(self.rng.uniform(low, high))


def _flatten(opened: dict[int, tuple[Node, int]], root: int) -> Tree:
    nodes, waiting = [], [root]
    while waiting:
        node, first = opened[waiting.pop()]
        nodes.append(node)
        waiting += range(first + node.arity - 1, first - 1, -1)
    return tuple(nodes)
