"""Derivation trees: the genomes."""

from typing import NamedTuple

from ngage.grammar.values import Plain


class Node(NamedTuple):
    """One rule applied. It holds the leaves of its genes; its children follow it in the tree."""

    rule: int  # an index into the grammar's rules
    genes: tuple[Plain, ...]
    arity: int


Tree = tuple[Node, ...]
"""Nodes in prefix order."""


def subtree_ends(tree: Tree) -> list[int]:
    """For each node, the position just after its subtree."""
    ends = [0] * len(tree)
    for position in reversed(range(len(tree))):
        end = position + 1
        for _ in range(tree[position].arity):
            end = ends[end]
        ends[position] = end
    return ends


def children_of(tree: Tree) -> list[list[int]]:
    """For each node, the positions of its children."""
    children: list[list[int]] = [[] for _ in tree]
    vacancies: list[int] = []
    for position, node in enumerate(tree):
        if vacancies:
            children[vacancies.pop()].append(position)
        vacancies += [position] * node.arity
    return children
