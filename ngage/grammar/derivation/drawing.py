"""Step one: a derivation tree, drawn anew or after another that the family may not allow."""

from collections import Counter, defaultdict
from collections.abc import Container
from typing import NamedTuple, cast

import numpy as np

from ngage.errors import NgageError
from ngage.grammar.derivation.contexts import Context, Contexts
from ngage.grammar.derivation.deriver import Deriver
from ngage.grammar.diagnostics import Fault
from ngage.grammar.family import Family
from ngage.grammar.limits import MAX_DEPTH, Caps
from ngage.grammar.trees import Node, Tree, children_of, subtree_ends

DEFAULT_MAX_NODES = 200


def derive(family: Family, rng: np.random.Generator, max_nodes: int = DEFAULT_MAX_NODES) -> Tree:
    """A random tree of the start symbol, of at most `max_nodes` nodes.

    Where rules' weights read inherited attributes, it may come to a dead end and raise `Fault`.
    """
    smallest = family.smallest[family.start]
    if smallest > max_nodes:
        raise NgageError(
            f"no tree fits the cap of {max_nodes:,} nodes (--max-nodes): "
            f"the grammar's smallest has {smallest:,}"
        )
    if family.guarded:
        return derive_after(family, (), rng, max_nodes, Caps(nodes=max_nodes)).tree
    return Deriver(family, rng, max_nodes - smallest).grow([family.start])[0]


class Likeness(NamedTuple):
    tree: Tree
    models: list[int | None]  # for each node, the one that it follows in the other tree


class _Branch(NamedTuple):
    symbol: str
    context: Context
    model: int | None
    depth: int


def derive_after(
    family: Family,
    model: Tree,
    rng: np.random.Generator,
    room: int,
    caps: Caps = Caps(),  # noqa: B008
    undecided: Container[int] = (),
) -> Likeness:
    """A tree that follows the model wherever the rules that are on allow it. Raises `Fault`.

    A recursion that must stop sooner loses its last levels, and one that must go on repeats its
    last. Repeats do likewise. The rest is drawn, within `room` nodes if the rules let it be, and so
    are the `undecided` nodes of the model where their context bears on them.
    """
    contexts, deriver, guide = Contexts(family), Deriver(family, rng, 0), _Guide(family, model)
    nodes: list[Node] = []
    models: list[int | None] = []
    waiting = [_Branch(family.start, contexts.root, 0 if model else None, 0)]
    promised = family.smallest[family.start]  # the nodes so far, and the fewest still to come
    while waiting:
        symbol, context, place, depth = waiting.pop()
        allowed, chosen = contexts.weights(symbol, context), None
        if place is not None and not (place in undecided and symbol in family.guarded):
            chosen = guide.nearest(place, allowed)
        if chosen is None:
            deriver.slack = max(room - promised, min(map(family.cost, allowed)))
            node = deriver.apply(cast(int, deriver.pick_rule(allowed)))
            chosen = place if place is not None and model[place].rule == node.rule else None
        node = node if chosen is None else model[chosen]
        production = family.productions[node.rule]
        counts = production.counts(node.genes)
        size = len(nodes) + len(waiting) + 1 + sum(counts)
        if excess := caps.excess("nodes", size):
            raise Fault(production.rule.at, excess, "nodes")
        if depth > MAX_DEPTH:
            message = f"this recursion does not stop within the limit of {MAX_DEPTH:,} levels"
            raise Fault(production.rule.at, message, "nodes")
        symbols = production.child_symbols(node.genes)
        places = guide.children(place if chosen is None else chosen, symbols)
        items = zip(contexts.items(node, context), counts, strict=True)
        below = [item.context_of(index) for item, count in items for index in range(count)]
        branches = zip(symbols, below, places, strict=True)
        waiting += reversed([_Branch(*each, depth + 1) for each in branches])
        promised += 1 + sum(map(family.smallest.__getitem__, symbols)) - family.smallest[symbol]
        nodes.append(Node(node.rule, node.genes, len(symbols)))
        models.append(chosen)
    return Likeness(tuple(nodes), models)


class _Guide:
    """Finds the way in the model."""

    def __init__(self, family: Family, model: Tree) -> None:
        self._model, self._ends, self._children = model, subtree_ends(model), children_of(model)
        self._symbols = [family.symbol_of(node.rule) for node in model]
        self._parents = {child: at for at, below in enumerate(self._children) for child in below}

    def nearest(self, place: int, rules: Container[int]) -> int | None:
        """The node if it has one of the rules, or else such a one below it, or else above it."""
        for at in range(place, self._ends[place]):
            if self._model[at].rule in rules:
                return at
        while place in self._parents:
            if self._model[place := self._parents[place]].rule in rules:
                return place
        return None

    def children(self, place: int | None, symbols: list[str]) -> list[int | None]:
        """A child of the node for each symbol, in order. The last serves for any that lack one."""
        offered: dict[str, list[int]] = defaultdict(list)
        for child in () if place is None else self._children[place]:
            offered[self._symbols[child]].append(child)
        taken = Counter[str]()
        places: list[int | None] = []
        for symbol in symbols:
            some = offered[symbol]
            places.append(some[min(taken[symbol], len(some) - 1)] if some else None)
            taken[symbol] += 1
        return places
