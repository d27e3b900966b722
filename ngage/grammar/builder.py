"""Where the neurons and weights of one tree are made, and its size is watched."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from ngage.grammar.diagnostics import Fault, Position
from ngage.grammar.limits import MAX_WORK, Caps
from ngage.grammar.values import NeuronId, Product
from ngage.grammar.weights import Computed, Numeric, Site, Weight, is_open, parts_of
from ngage.network import Activation, WeightSpec

# A unit of work is one member of a set copied. These take about so many times as long.
_NEW_MEMBER_COST, _PART_COST, _FORMULA_COST = 4, 10, 60


class Refusal(Exception):  # noqa: N818
    """A value cannot be computed. Whoever knows the place turns this into a Fault."""

    def __init__(self, message: str, limit: str = "") -> None:
        self.message, self.limit = message, limit

    def placed(self, at: Position) -> Fault:
        return Fault(at, self.message, self.limit)


MadeNeuron = tuple[Activation | None, Weight | Computed, float]
"""Its activation, its bias and its initial value."""


class Builder:
    def __init__(self, caps: Caps) -> None:
        self.caps = caps
        self.neurons: dict[NeuronId, MadeNeuron] = {}
        self.by_node: dict[int, list[NeuronId]] = {}
        self.connections_made = 0
        self.work = 0
        self.ends: Sequence[int] = ()  # of each node's subtree
        self.owners: dict[int, int] = {}  # as in `Unfolded`
        self._computed: dict[tuple[str, tuple[Numeric, ...]], Computed] = {}

    def make_neurons(
        self, site: Site, count: int, activation: Activation | None, bias: Numeric, initial: float
    ) -> dict[Product, None]:
        self._keep_within("neurons", len(self.neurons) + count)
        biases = self.weights_at(site, bias, ((place,) for place in range(count)))
        own = self.by_node.setdefault(site[0], [])
        ids = [(*site, place) for place in range(count)]
        own += ids
        for id_, each in zip(ids, biases, strict=False):
            self.neurons[id_] = activation, each, initial
        return {((id_, 0),): None for id_ in ids}

    def admit_connections(
        self, node: int, count: int, targets: Iterable[Product]
    ) -> list[NeuronId]:
        """Check a node's connections before any memory is taken for them, and give the targets."""
        self.connections_made += count
        self._keep_within("connections", self.connections_made)
        self.charge(count, new_members=True)
        ids, end = [], self.ends[node]
        for target in targets:
            ids.append(id_ := target[0][0])
            if count and not self.neurons[id_][0]:
                raise Refusal("a connection cannot lead into an input neuron")
            if count and (len(target) > 1 or target[0][1] or not node <= id_[0] < end):
                raise Refusal(
                    "a connection can only lead into a neuron of this module, not into a product, "
                    "a past value or an inherited source"
                )
        return ids

    def weights_at(
        self, site: Site, value: Numeric, places: Iterable[tuple[int, ...]]
    ) -> Iterable[Weight | Computed]:
        """What a call that is given a value uses at each of its places.

        In shared copies, and in formulas, a weight is known by that place and not by its two ends.
        """
        if isinstance(value, float):
            return repeat(Weight(WeightSpec.fixed(value)))
        if not value.is_open:
            return repeat(value)
        if isinstance(value, Weight) and site[0] not in self.owners:
            return repeat(Weight(value.spec) if value.drawn else value)
        return self.bind(site, value, places)

    def bind(self, site: Site, value: Numeric, places: Iterable[tuple[int, ...]]) -> Iterable[Any]:
        """For each place, the value with one weight for each of those that were open."""
        parts, site = parts_of(value, only_open=True), self.owned(site)
        for place in places:
            self.charge(_PART_COST * len(parts))
            bound: dict[Numeric, Numeric] = {}
            for part in parts:
                if isinstance(part, Computed):
                    operands = [bound.get(operand, operand) for operand in part.operands]
                    bound[part] = self.compute(part.operation, *operands)
                elif isinstance(part, Weight):
                    bound[part] = part.bound(site, place)
            yield bound.get(value, value)

    def owned(self, site: Site) -> Site:
        return self.owners.get(site[0], site[0]), site[1]

    def compute(self, operation: str, *operands: Numeric) -> Computed:
        if not (found := self._computed.get((operation, operands))):
            self.charge(_FORMULA_COST)
            found = Computed(operation, operands, any(map(is_open, operands)))
            self._computed[operation, operands] = found
        return found

    def charge(self, members: int, *, new_members: bool = False) -> None:
        self.work += members * (_NEW_MEMBER_COST if new_members else 1)
        if self.work > MAX_WORK:
            message = f"evaluating this tree is past the limit of {MAX_WORK:,} units of work"
            raise Refusal(message, "work")

    def admit_tree(self, nodes: int, expression_parts: int) -> None:
        self._keep_within("nodes", nodes)
        self.charge(expression_parts * _PART_COST)

    def admit_loop(self, turns: int, expression_parts: int) -> None:
        self.charge(turns * (expression_parts + 2) * 2 * _PART_COST)

    def _keep_within(self, what: str, count: int) -> None:
        if count > getattr(self.caps, what):
            raise Refusal(str(self.caps.excess(what, count)), what)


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
