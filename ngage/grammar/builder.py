"""Where the neurons of one tree are made, and its size is watched."""

from typing import Any, NamedTuple

from ngage.grammar.diagnostics import Fault, Position
from ngage.grammar.limits import MAX_WORK, Caps
from ngage.grammar.values import NeuronId, Product, Weight
from ngage.network import Activation

# A unit of work is one member of a set copied. These take about so many times as long.
_NEW_MEMBER_COST, _PART_COST = 4, 10


class Refusal(Exception):  # noqa: N818
    """A value cannot be computed. Whoever knows the place turns this into a Fault."""

    def __init__(self, message: str, limit: str = "") -> None:
        self.message, self.limit = message, limit

    def placed(self, at: Position) -> Fault:
        return Fault(at, self.message, self.limit)


class MadeNeuron(NamedTuple):
    activation: Activation | None
    bias: Weight
    initial: float


class Builder:
    def __init__(self, caps: Caps) -> None:
        self.caps = caps
        self.neurons: dict[NeuronId, MadeNeuron] = {}
        self.by_node: dict[int, list[NeuronId]] = {}
        self.connections_made = 0
        self.work = 0

    def make_neurons(
        self,
        site: tuple[int, int],
        count: int,
        activation: Activation | None,
        bias: Weight,
        initial: float,
    ) -> dict[Product, None]:
        self._keep_within("neurons", len(self.neurons) + count)
        made, node = MadeNeuron(activation, bias, initial), site[0]
        own = self.by_node.setdefault(node, [])
        members: dict[Product, None] = {}
        for place in range(count):
            own.append(id_ := (node, site[1], place))
            self.neurons[id_], members[((id_, 0),)] = made, None
        return members

    def admit_connections(self, count: int, targets: list[NeuronId]) -> None:
        """Check connections before any memory is taken for them."""
        self.connections_made += count
        self._keep_within("connections", self.connections_made)
        if count and not all(self.neurons[target].activation for target in targets):
            raise Refusal("a connection cannot lead into an input neuron")
        self.charge(count, new_members=True)

    def charge(self, members: int, *, new_members: bool = False) -> None:
        self.work += members * (_NEW_MEMBER_COST if new_members else 1)
        if self.work > MAX_WORK:
            message = f"evaluating this tree is past the limit of {MAX_WORK:,} units of work"
            raise Refusal(message, "work")

    def admit_tree(self, nodes: int, expression_parts: int) -> None:
        self._keep_within("nodes", nodes)
        self.charge(expression_parts * _PART_COST)

    def _keep_within(self, what: str, count: int) -> None:
        if excess := self.caps.excess(what, count):
            raise Refusal(excess, what)


def unite(members: dict[Any, Any], more: dict[Any, Any]) -> dict[Any, Any]:
    """Add to a set, in place."""
    if next(iter(more.values()), None) is not None:
        for link in members.keys() & more.keys():
            if members[link] != more[link]:
                raise Refusal(
                    "the same connection is made twice with different weights, "
                    f"{members[link]} and {more[link]}"
                )
    members.update(more)
    return members
