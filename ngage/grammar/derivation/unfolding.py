"""A tree holds a reused subtree once. Unfolding gives each of its copies nodes of its own."""

from typing import NamedTuple

from ngage.grammar.derivation.contexts import Context, Contexts
from ngage.grammar.diagnostics import Fault
from ngage.grammar.family import Family
from ngage.grammar.rules import SHARED
from ngage.grammar.trees import Node, Tree, children_of
from ngage.limits import MAX_NODES

Path = tuple[int, ...]
"""Which copy a node lies in, for each reuse above it."""


class Unfolded(NamedTuple):
    """All but the last have an entry for each node."""

    tree: Tree
    counts: list[list[int]]  # of its children, by item
    originals: list[int]  # its position in the tree that was unfolded
    paths: list[Path]
    owners: dict[
        int, int
    ]  # for a node in shared copies, its like in the first, whose weights it has


class _Branch(NamedTuple):
    original: int
    context: Context
    path: Path
    owner_path: Path  # with 0 for each copy that shares
    shares: bool


def unfold(family: Family, tree: Tree) -> Unfolded:
    contexts, below = Contexts(family), children_of(tree)
    nodes: list[Node] = []
    unfolded = Unfolded((), [], [], [], {})
    firsts: dict[tuple[int, Path], int] = {}
    waiting = [_Branch(0, contexts.root, (), (), False)]
    while waiting:
        original, context, path, owner_path, shares = waiting.pop()
        node = tree[original]
        rule, items = family.productions[node.rule].rule, contexts.items(node, context)
        counts = [item.count for item in items]
        if len(nodes) + len(waiting) + sum(counts) >= MAX_NODES:
            message = f"with all its copies, the tree is past the limit of {MAX_NODES:,} nodes"
            raise Fault(rule.at, message, "nodes")
        if shares:
            unfolded.owners[len(nodes)] = firsts.setdefault((original, owner_path), len(nodes))
        nodes.append(Node(node.rule, node.genes, sum(counts)))
        unfolded.counts.append(counts)
        unfolded.originals.append(original)
        unfolded.paths.append(path)
        branches, originals = [], iter(below[original])
        for child, item in zip(rule.children, items, strict=True):
            reused, sharing = next(originals) if child.reuse else None, child.reuse == SHARED
            for index in range(item.count):
                own = item.context_of(index)
                if reused is None:
                    branches.append(_Branch(next(originals), own, path, owner_path, shares))
                else:
                    paths = (*path, index), (*owner_path, 0 if sharing else index)
                    branches.append(_Branch(reused, own, *paths, shares or sharing))
        waiting += reversed(branches)
    return unfolded._replace(tree=tuple(nodes))
