"""Which nodes of one tree answer to those of another, with no common descent to go by."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from ngage.grammar import Blueprint
from ngage.grammar.trees import subtree_ends


def match(child: Blueprint, other: Blueprint) -> dict[int, int]:
    """From positions in the child's tree to those in the other's, no two to the same.

    From the root down, nodes match while they apply the same rule in the same place. Elsewhere,
    a whole subtree matches an identical one that is still free.
    """
    ends, other_ends = subtree_ends(child.tree), subtree_ends(other.tree)
    matches: dict[int, int] = {}
    waiting = [(0, 0)]
    while waiting:
        here, there = waiting.pop()
        if child.tree[here].rule == other.tree[there].rule:
            matches[here] = there
            waiting += zip(_children(ends, here), _children(other_ends, there), strict=False)

    numbers: dict[Hashable, int] = {}
    places: dict[int, list[int]] = defaultdict(list)
    for there, shape in enumerate(_shapes(other, other_ends, numbers)):
        places[shape].append(there)
    taken = set(matches.values())
    for here, shape in enumerate(_shapes(child, ends, numbers)):
        if here not in matches:
            spans = (range(there, other_ends[there]) for there in places[shape])
            if free := next(filter(taken.isdisjoint, spans), None):
                matches.update(zip(range(here, ends[here]), free, strict=True))
                taken.update(free)
    return matches


def _children(ends: list[int], parent: int) -> Iterator[int]:
    child = parent + 1
    while child < ends[parent]:
        yield child
        child = ends[child]


def _shapes(blueprint: Blueprint, ends: list[int], numbers: dict[Hashable, int]) -> list[int]:
    """A number for each subtree: the same for the same rules, genes and counts of neurons.

    The counts tell apart subtrees that inherited attributes have made into different modules.
    """
    neurons, shapes = Counter(blueprint.modules), [0] * len(ends)
    for at in reversed(range(len(ends))):
        below = tuple(shapes[child] for child in _children(ends, at))
        shapes[at] = numbers.setdefault((blueprint.tree[at], neurons[at], below), len(numbers))
    return shapes
