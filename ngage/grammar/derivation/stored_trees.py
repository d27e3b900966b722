"""Derivation trees that come back from JSON."""

from typing import Any

from ngage.grammar.family import Domain, Family
from ngage.grammar.trees import Node, Tree
from ngage.grammar.values import Plain


def read_tree(family: Family, stored: Any) -> Tree:
    """Raises `ValueError` or `TypeError` unless the family can derive the tree."""
    nodes, expected = [], [family.start]
    for rule, values, arity in stored:
        if not expected or rule not in family.alternatives[expected.pop()]:
            raise ValueError("it holds a tree that the grammar cannot derive")
        production = family.productions[rule]
        genes = tuple(_gene(*pair) for pair in zip(production.domains, values, strict=True))
        if arity != sum(production.counts(genes)) or len(expected) + arity > len(stored):
            raise ValueError("it holds a tree with a wrong count of children")
        expected += reversed(production.child_symbols(genes))
        nodes.append(Node(rule, genes, int(arity)))
    if expected:
        raise ValueError("it holds a tree that is cut off")
    return tuple(nodes)


def _gene(domain: Domain, value: Any) -> Plain:
    if domain.kind == "choice":
        return domain.values[domain.values.index(value)]
    low, high = domain.ends
    if not low <= value <= high or (domain.kind == "int" and value % 1):
        raise ValueError("it holds a gene that is out of its range")
    return float(value)
