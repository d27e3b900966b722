"""Trial derivations at load, for faults that only evaluation shows, such as a cycle.

Each rule is tried until one tree that uses it is valid. A fault that depends on genes, subtrees or
ancestors comes and goes, or changes its figures; one that is always the same is the grammar's own.
"""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ngage.grammar.collector import collector_paused
from ngage.grammar.derivation.attribution import AttributedTree
from ngage.grammar.derivation.deriver import Deriver
from ngage.grammar.derivation.drawing import derive_after
from ngage.grammar.derivation.extraction import wire
from ngage.grammar.diagnostics import Fault, Position
from ngage.grammar.family import Domain, Family
from ngage.grammar.limits import Caps
from ngage.grammar.trees import Node, Tree
from ngage.grammar.values import Plain

_TRIALS = 60
_DETOURS = 4  # ancestors that a trial may pick at random before it heads for the start
# In the builder's units; they keep a load to a second or two.
_BUDGET_A_RULE, _BUDGET = 2_000_000, 8_000_000
_NODE_COST = 50


class Witness(NamedTuple):
    tree: Tree
    size: Caps


@dataclass
class _Extreme(Deriver):
    """Takes the first or the last value of every gene."""

    end: int

    def draw(self, domain: Domain) -> Plain:
        return domain.values[self.end]


@collector_paused()
def probe(family: Family) -> list[Witness]:
    """Small valid trees that between them use every rule, as far as any were found."""
    parents = _parents(family)
    witnesses: list[Witness] = []
    witnessed: set[int] = set()
    failures: dict[int, list[Fault]] = defaultdict(list)
    work = 0
    for rule in (rule for rules in family.alternatives.values() for rule in rules):
        allowed = min(_BUDGET, work + _BUDGET_A_RULE)
        trials, seen = _trials(family, rule, parents), set[Tree]()
        while rule not in witnessed and work < allowed and (tree := next(trials, None)):
            work += _NODE_COST * len(tree)
            if tree in seen:
                continue
            seen.add(tree)
            attributed = None
            try:
                if family.guarded:
                    tree = derive_after(family, tree, np.random.default_rng(0), len(tree)).tree
                attributed = AttributedTree(family, tree, Caps())
                attributed.evaluate_all()
                wiring = wire(attributed)
                witnesses.append(
                    Witness(tree, Caps(len(tree), len(wiring.order), len(wiring.links)))
                )
                witnessed.update(node.rule for node in tree)
            except Fault as fault:
                # A context may rightly bar the rule, and then the trial says nothing of it.
                if not witnesses or (attributed and any(node.rule == rule for node in tree)):
                    failures[rule].append(fault.with_traceback(None))
                work += _BUDGET * (not attributed and bool(fault.limit))
            work += attributed.builder.work if attributed else 0
        if work >= _BUDGET:
            break
    starts = sorted((each.rule.at, index) for index, each in enumerate(family.productions))
    for rule, faults in failures.items():
        if rule not in witnessed:
            _raise_if_constant(faults, starts, rule, witnessed)
    return witnesses


def _raise_if_constant(
    faults: list[Fault], starts: list[tuple[Position, int]], rule: int, witnessed: set[int]
) -> None:
    def owner(fault: Fault) -> int:
        return starts[bisect(starts, fault.at, key=itemgetter(0)) - 1][1]

    # Faults in the rule itself speak for it, whatever else went wrong in the other trials.
    telling = [fault for fault in faults if owner(fault) == rule] or faults
    first = telling[0]
    if all(fault.gist == first.gist for fault in telling) and (
        first.limit or owner(first) not in witnessed
    ):
        raise first


def _parents(family: Family) -> dict[str, list[int]]:
    """For each symbol, the rules that have it as a child; the first is nearer the start than it."""
    parents: dict[str, list[int]] = defaultdict(list)
    for rules in family.alternatives.values():
        for rule in sorted(rules, key=family.smallest_with.__getitem__):
            for child in family.possible_children(rule):
                parents[child.symbol].append(rule)
    return parents


def _trials(family: Family, rule: int, parents: dict[str, list[int]]) -> Iterator[Tree]:
    """Trees that use the rule, the smallest first."""
    rng = np.random.default_rng(0)
    for trial in range(_TRIALS):
        deriver = _Extreme(family, rng, 0, end=-trial) if trial < 2 else Deriver(family, rng, 0)
        tree, _ = _around(deriver, rule, None, slack=trial // 2)
        detours = _DETOURS if trial >= 2 else 0
        while (symbol := family.symbol_of(tree[0].rule)) != family.start:
            parent = parents[symbol][rng.integers(len(parents[symbol])) if detours > 0 else 0]
            before, after = _around(deriver, parent, symbol, slack=trial // 2)
            tree.extendleft(reversed(before))
            tree.extend(after)
            detours -= 1
        yield tuple(tree)


def _around(
    deriver: Deriver, rule: int, inner: str | None, slack: int
) -> tuple[deque[Node], list[Node]]:
    """A tree of the rule: the nodes before and after a gap for one child of the symbol `inner`."""
    family = deriver.family
    production = family.productions[rule]
    deriver.slack = slack + family.cost(rule)
    genes = list(deriver.apply(rule).genes)
    for child, (_, gene) in zip(production.rule.children, production.repeats, strict=True):
        if child.symbol == inner and gene is not None and not genes[gene]:
            genes[gene] = min(1.0, production.domains[gene].ends[1])
    symbols = production.child_symbols(genes)
    places = [place for place, symbol in enumerate(symbols) if symbol == inner] or [len(symbols)]
    gap = places[deriver.rng.integers(len(places))] if len(places) > 1 else places[0]
    children = deriver.grow(symbols[:gap] + symbols[gap + 1 :])
    head = Node(rule, tuple(genes), len(symbols))
    return deque(chain([head], *children[:gap])), list(chain(*children[gap:]))
