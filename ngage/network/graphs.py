"""The one graph search that everything shares."""

from collections.abc import Callable, Hashable, Iterable


def reachable[Vertex: Hashable](
    starts: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> list[Vertex]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for vertex in found:
        for successor in successors(vertex):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
