"""Which nodes of one tree answer to those of another, with no common descent to go by."""

from collections import Counter, defaultdict
from hashlib import blake2b
from weakref import WeakKeyDictionary

from ngage.grammar import Phenotype
from ngage.grammar.trees import children_of, subtree_ends


class _Outline:
    """A tree's `shapes` are the same for subtrees of the same rules, genes and counts of neurons.

    The counts tell apart subtrees that inherited attributes have made into different modules.
    """

    def __init__(self, phenotype: Phenotype) -> None:
        tree, neurons = phenotype.tree, Counter(phenotype.modules)
        self.ends, self.children = subtree_ends(tree), children_of(tree)
        self.shapes = [b""] * len(tree)
        for at in reversed(range(len(tree))):
            rule, genes, _ = tree[at]
            loci = phenotype.family.productions[rule].mutable_genes() if genes else ()
            own = rule, [genes[locus] for locus in loci], neurons[at]
            shape = blake2b(repr(own).encode(), digest_size=16)
            for child in self.children[at]:
                shape.update(self.shapes[child])
            self.shapes[at] = shape.digest()
        self.spans: dict[bytes, list[range]] = defaultdict(list)
        for at, digest in enumerate(self.shapes):
            self.spans[digest].append(range(at, self.ends[at]))


_OUTLINES: WeakKeyDictionary[Phenotype, _Outline] = WeakKeyDictionary()


def _outline(phenotype: Phenotype) -> _Outline:
    """Kept while the phenotype lives, since a fit one is matched with child after child."""
    return _OUTLINES.get(phenotype) or _OUTLINES.setdefault(phenotype, _Outline(phenotype))


def match(child: Phenotype, other: Phenotype) -> dict[int, int]:
    """From positions in the child's tree to those in the other's, no two to the same.

    From the root down, nodes match while they apply the same rule in the same place. Elsewhere,
    a whole subtree matches an identical one that is still free.
    """
    ours, theirs = _outline(child), _outline(other)
    matches: dict[int, int] = {}
    waiting = [(0, 0)]
    while waiting:
        here, there = waiting.pop()
        if child.tree[here].rule == other.tree[there].rule:
            matches[here] = there
            waiting += zip(ours.children[here], theirs.children[there], strict=False)

    taken = set(matches.values())
    # What is taken stays taken, so no span is looked at twice.
    untried = {shape: iter(spans) for shape, spans in theirs.spans.items()}
    for here, shape in enumerate(ours.shapes):
        if here in matches or shape not in untried:
            continue
        if free := next(filter(taken.isdisjoint, untried[shape]), None):
            matches.update(zip(range(here, ours.ends[here]), free, strict=True))
            taken.update(free)
    return matches
