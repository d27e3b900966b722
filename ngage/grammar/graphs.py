"""The one graph search that the checks share."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(start: Vertex, successors: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """The start and all that it leads to, nearest first."""
    found, seen = [start], {start}
    for vertex in found:
        for successor in successors(vertex):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
