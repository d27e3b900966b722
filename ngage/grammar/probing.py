"""Trial derivations at load, for faults that only evaluation shows, such as a cycle.

Each rule is tried until one tree that uses it is valid. A fault that depends on genes or subtrees
comes and goes, or changes its figures; one that is the same in every trial is the grammar's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ngage.grammar.attribution import AttributedTree
from ngage.grammar.derivation import Deriver
from ngage.grammar.diagnostics import Fault
from ngage.grammar.extraction import Blueprint, extract
from ngage.grammar.family import Domain, Family
from ngage.grammar.limits import Caps
from ngage.grammar.trees import Node, Tree
from ngage.grammar.values import Plain

_TRIALS = 60
_BUDGET = 3_000_000  # in set members; it keeps a load to about a second
_NODE_COST = 200


@dataclass
class _Extreme(Deriver):
    """Takes the first or the last value of every gene."""

    end: int

    def draw(self, domain: Domain) -> Plain:
        return domain.values[self.end]


def probe(family: Family) -> list[Blueprint]:
    """Small valid networks that between them use every rule, as far as any were found."""
    routes = _routes(family)
    witnesses: list[Blueprint] = []
    witnessed: set[int] = set()
    work = 0
    for rule in (rule for rules in family.alternatives.values() for rule in rules):
        faults: list[Fault] = []
        for tree in _trials(family, rule, routes) if rule not in witnessed else ():
            attributed = None
            try:
                attributed = AttributedTree(family, tree, Caps())
                attributed.evaluate_all()
                witnesses.append(extract(attributed))
                witnessed.update(node.rule for node in tree)
            except Fault as fault:
                faults.append(fault)
            work += _NODE_COST * len(tree) + (attributed.workshop.work if attributed else 0)
            if rule in witnessed or work > _BUDGET:
                break
        if rule not in witnessed:
            _raise_if_constant(faults, family, rule)
        if work > _BUDGET:
            break
    return witnesses


def _raise_if_constant(faults: list[Fault], family: Family, rule: int) -> None:
    statements = family.productions[rule].rule.definitions.values()
    lines = {(statement.at.file, statement.at.line) for statement in statements}
    # Faults in the rule itself speak for it, whatever else went wrong in the other trials.
    telling = [fault for fault in faults if (fault.at.file, fault.at.line) in lines] or faults
    if len({fault.args for fault in telling}) == 1:
        raise telling[0]


def _routes(family: Family) -> dict[str, int]:
    """For each symbol but the start, a rule that has it as a child and is nearer the start."""
    routes: dict[str, int] = {}
    for rules in family.alternatives.values():
        for rule in sorted(rules, key=family.smallest_with.__getitem__):
            for child in family.possible_children(rule):
                if child.symbol != family.start:
                    routes.setdefault(child.symbol, rule)
    return routes


def _trials(family: Family, rule: int, routes: dict[str, int]) -> Iterator[Tree]:
    """Distinct trees that use the rule, the smallest first."""
    rng = np.random.default_rng(0)
    seen: set[Tree] = set()
    for trial in range(_TRIALS):
        if trial < 2:
            deriver: Deriver = _Extreme(family, rng, 0, end=-trial)
        else:
            deriver = Deriver(family, rng, 0)
        tree = _around(deriver, rule, (), slack=trial // 2)
        while (symbol := family.symbol_of(tree[0].rule)) != family.start:
            tree = _around(deriver, routes[symbol], tree, slack=trial // 2)
        if tree not in seen:
            seen.add(tree)
            yield tree


def _around(deriver: Deriver, rule: int, inner: Tree, slack: int) -> Tree:
    """A tree of the rule, with `inner` as one of its children unless that is empty."""
    family = deriver.family
    production = family.productions[rule]
    deriver.slack = slack + family.smallest_with[rule] - family.smallest[family.symbol_of(rule)]
    genes = list(deriver.apply(rule).genes)
    wanted = family.symbol_of(inner[0].rule) if inner else None
    for child, (_, gene) in zip(production.rule.children, production.repeats, strict=True):
        if child.symbol == wanted and gene is not None and not genes[gene]:
            genes[gene] = min(1.0, production.domains[gene].ends[1])
    symbols = production.child_symbols(genes)
    children = deriver.grow(symbols)
    if inner:
        places = [place for place, symbol in enumerate(symbols) if symbol == wanted]
        children[deriver.rng.choice(places)] = inner
    return (Node(rule, tuple(genes), len(symbols)), *(node for child in children for node in child))
