"""Crossover and mutation. Every child is derivable, and within the cap on nodes."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from ngage.grammar import Deriver, Family, Node, Tree
from ngage.grammar.family import Domain
from ngage.grammar.trees import subtree_ends
from ngage.grammar.values import Plain
from ngage.search.deap_trees import Origin, Piece, Pieces, seeded_globally

_LEAST_GROWTH = 20  # nodes that a mutation may add, however small the rules
_REAL_GENE_STEP = 0.2  # of the gene's range
_NO_SYMBOL = -1


class Offspring(NamedTuple):
    tree: Tree
    origins: tuple[Origin, ...]  # one for each node


class _OnDemand(NamedTuple):
    """Stands in for a table of a DEAP primitive set, which is looked up by type."""

    look_up: Callable[[int], list[Piece]]

    def __getitem__(self, ret: Any) -> Any:
        return self.look_up(ret)


class Operators:
    """Each operator gives a copy of its first parent where it cannot do anything."""

    def __init__(self, family: Family, max_nodes: int) -> None:
        self.family, self.max_nodes = family, max_nodes
        self._pieces = Pieces(family)
        self._growth = max(_LEAST_GROWTH, *family.smallest_with.values())

    def cross(self, first: Tree, second: Tree, rng: np.random.Generator) -> Offspring:
        """Swap two subtrees of one symbol."""
        with seeded_globally(rng):
            children = gp.cxOnePoint(
                self._pieces.of_tree(first, 0), self._pieces.of_tree(second, 1)
            )
        # What one child gains, the other loses.
        return _offspring(min(children, key=lambda child: len(child) > self.max_nodes))

    def regrow(self, tree: Tree, rng: np.random.Generator) -> Offspring:
        """Derive one subtree anew."""
        deriver = self._deriver(tree, rng)

        def grow(pset: None, type_: int) -> gp.PrimitiveTree:
            # The subtree that goes is at least as large as its symbol's smallest.
            return self._grow(deriver, type_)

        with seeded_globally(rng):
            [child] = gp.mutUniform(self._pieces.of_tree(tree, 0), grow, None)
        return _offspring(child)

    def insert(self, tree: Tree, rng: np.random.Generator) -> Offspring:
        """Wrap a subtree in a recursive rule, whose other children are derived anew."""
        deriver = self._deriver(tree, rng)

        def wrappers(ret: int) -> list[Piece]:
            symbol = self._pieces.symbols[ret]
            rule = deriver.pick_rule(
                [
                    rule
                    for rule in self.family.alternatives[symbol]
                    if any(child.symbol == symbol for child in self.family.possible_children(rule))
                ]
            )
            return [] if rule is None else [self._pieces.of_node(deriver.apply(rule))]

        holes = _OnDemand(lambda ret: [Piece(ret, [], None)])
        pset = SimpleNamespace(primitives=_OnDemand(wrappers), terminals=holes)
        with seeded_globally(rng):
            [child] = gp.mutInsert(self._pieces.of_tree(tree, 0), pset)
        return _offspring(
            filled
            for piece in child
            for filled in ([piece] if piece.node else self._grow(deriver, piece.ret))
        )

    def hoist(self, tree: Tree, rng: np.random.Generator) -> Offspring:
        """Replace a node with one of its children of the same symbol."""
        pieces = self._pieces.of_tree(tree, 0)
        pieces.insert(0, Piece(_NO_SYMBOL, [pieces[0].ret], None))  # DEAP spares the root
        with seeded_globally(rng):
            [child] = gp.mutShrink(pieces)
        return _offspring(child[1:])

    def mutate_gene(self, tree: Tree, rng: np.random.Generator) -> Offspring:
        """Change one gene. A repeat that it counts loses random children, or gains new ones."""
        pieces = self._pieces.of_tree(tree, 0)
        sites = [(at, gene) for at, node in enumerate(tree) for gene in range(len(node.genes))]
        if not sites:
            return _offspring(pieces)
        position, gene = sites[rng.integers(len(sites))]
        node, deriver = tree[position], self._deriver(tree, rng)
        production = self.family.productions[node.rule]
        value = _neighbour(node.genes[gene], production.domains[gene], rng)
        if price := deriver.price(node.rule, gene):
            old = float(node.genes[gene])
            value = min(float(value), old + (self.max_nodes - len(tree)) // price)
            spare = self.max_nodes - len(tree) - price * max(0, int(value - old))
            deriver.slack = min(deriver.slack, spare)
        genes = (*node.genes[:gene], value, *node.genes[gene + 1 :])

        ends, start = subtree_ends(tree), position + 1
        children: list[Piece] = []
        counts = zip(production.counts(node.genes), production.counts(genes), strict=True)
        for child, (had, has) in zip(production.rule.children, counts, strict=True):
            kept = set(rng.permutation(had)[:has])
            for index in range(had):
                children += pieces[start : ends[start]] if index in kept else []
                start = ends[start]
            for _ in range(has - had):
                children += self._grow(deriver, self._pieces.types[child.symbol])
        changed = Node(node.rule, genes, sum(production.counts(genes)))
        head = self._pieces.of_node(changed, (0, position))
        return _offspring([*pieces[:position], head, *children, *pieces[ends[position] :]])

    def _deriver(self, tree: Tree, rng: np.random.Generator) -> Deriver:
        return Deriver(self.family, rng, min(self._growth, self.max_nodes - len(tree)))

    def _grow(self, deriver: Deriver, ret: int) -> gp.PrimitiveTree:
        return self._pieces.of_tree(deriver.grow([self._pieces.symbols[ret]])[0])


def _offspring(pieces: Iterable[Piece]) -> Offspring:
    nodes, origins = zip(*((piece.node, piece.origin) for piece in pieces), strict=True)
    return Offspring(nodes, origins)


def _neighbour(value: Plain, domain: Domain, rng: np.random.Generator) -> Plain:
    """Another value of a gene: most often a near one, where nearness has a meaning."""
    if domain.kind == "choice":
        others = [other for other in domain.values if other != value] or [value]
        return others[rng.integers(len(others))]
    low, high = domain.ends
    step = rng.normal() * _REAL_GENE_STEP * (high - low)
    if domain.kind == "int":
        step = np.copysign(np.ceil(abs(step)), step)
    if not low <= float(value) + step <= high:
        step = -step
    return float(min(max(float(value) + step, low), high))
