"""How large a grammar, and what it builds, may be."""

from typing import NamedTuple

from ngage.limits import MAX_CONNECTIONS, MAX_NEURONS, MAX_NODES

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 100
MAX_DEPTH = 10_000  # of a tree whose rules' weights read inherited attributes
# For evaluating one tree; it bounds the time and the memory. The builder defines the unit.
MAX_WORK = 20_000_000


class Caps(NamedTuple):
    """The most nodes in a tree, and neurons and connections in its network. By default, limits."""

    nodes: int = MAX_NODES
    neurons: int = MAX_NEURONS
    connections: int = MAX_CONNECTIONS

    def excess(self, what: str, count: float) -> str | None:
        """What is wrong with having so many of `what`, a field's name, if anything is."""
        cap = getattr(self, what)
        if count <= cap:
            return None
        if cap == self._field_defaults[what]:
            return f"this makes {count:,.15g} {what}, past the limit of {cap:,} {what}"
        return f"this makes {count:,.15g} {what}, past the cap of {cap:,} (--max-{what})"
