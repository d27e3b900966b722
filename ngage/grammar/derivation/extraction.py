"""Step three: the network that an attributed tree describes."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import filterfalse, pairwise
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import counted
from ngage.grammar.builder import Refusal, unite
from ngage.grammar.derivation.attribution import AttributedTree
from ngage.grammar.diagnostics import Fault
from ngage.grammar.family import Family
from ngage.grammar.rules import PORTS
from ngage.grammar.trees import Tree
from ngage.grammar.values import Link, NeuronId, Product, Weight
from ngage.network import Connection, Floats, Network, Neuron, Source, Topology, WeightSpec
from ngage.network.weights import draw_weights

WeightIds = dict[tuple[int, ...], dict[Hashable, int]]
"""Each weight's index, by what it is wherever its subtree moves: first the node that made it and
those that made its ends, and then its role among them."""


@dataclass(frozen=True, eq=False)
class Phenotype:
    """A derivation tree and its topology."""

    family: Family
    tree: Tree
    topology: Topology
    weight_ids: WeightIds
    modules: tuple[int, ...]  # the node that made each neuron

    @property
    def bulk(self) -> int:
        """Nodes, neurons and connections: in proportion to its memory."""
        return len(self.tree) + self.topology.size

    def network(self, weights: Floats | np.random.Generator) -> Network:
        """The network with these weights, or with fresh ones. It records its derivation."""
        if isinstance(weights, np.random.Generator):
            weights = draw_weights(self.topology.specs, weights)
        derivation = {"nodes": self._describe_nodes(), "modules": list(self.modules)}
        return Network(self.topology, weights, {"derivation": derivation})

    def _describe_nodes(self) -> list[dict[str, Any]]:
        described = []
        for number, genes, arity in self.tree:
            rule = self.family.productions[number].rule
            entry: dict[str, Any] = {
                "symbol": rule.symbol,
                "rule": rule.name,
                "line": rule.at.line,
                "children": arity,
            }
            if genes:
                entry["genes"] = dict(zip((gene.name for gene in rule.genes), genes, strict=True))
            described.append(entry)
        return described


class Wiring(NamedTuple):
    inputs: list[NeuronId]
    outputs: list[NeuronId]
    order: list[NeuronId]  # in which the neurons can be computed
    links: dict[Link, Weight]
    makers: dict[Link, tuple[int, str]]


def wire(attributed: AttributedTree) -> Wiring:
    """Raises `Fault` if the modules do not add up to a network for the task."""
    inputs, outputs = ([source[0][0] for source in attributed.values[0][port]] for port in PORTS)
    links, makers = _connections(attributed)
    order = _order(attributed, inputs, outputs, makers)
    _check_ports(attributed, inputs, outputs)  # last, as the one fault that may be the task's
    return Wiring(inputs, outputs, order, links, makers)


def extract(attributed: AttributedTree) -> Phenotype:
    """Raises `Fault` if the tree is invalid."""
    inputs, outputs, order, links, makers = wire(attributed)
    place = {neuron: index for index, neuron in enumerate(order)}
    ids: WeightIds = defaultdict(dict)
    specs: list[WeightSpec] = []

    def index_of(weight: Weight, nodes: tuple[int, ...], role: Hashable) -> int:
        spec, shared = weight
        if shared:
            nodes, role = shared[:1], shared[1]
        index = ids[nodes].setdefault(role, len(specs))
        if index == len(specs):
            specs.append(spec)
        return index

    neurons = [Neuron()] * len(inputs)
    for id_ in order[len(inputs) :]:
        activation, bias, initial = attributed.builder.neurons[id_]
        neurons.append(Neuron(activation, index_of(bias, id_[:1], id_[1:]), initial))

    # Many connections have one source, so work each source out once.
    fans: dict[Product, list[tuple[NeuronId, Weight, int]]] = defaultdict(list)
    for link, weight in links.items():
        fans[link[1]].append((link[0], weight, makers[link][0]))
    terms = sorted((tuple(sorted([Source(place[n], delay) for n, delay in s])), s) for s in fans)
    incoming: dict[NeuronId, list[Any]] = {id_: [] for id_ in order}
    for term, source in terms:
        nodes = tuple([id_[0] for id_, _ in source])
        role = tuple([part for id_, delay in source for part in (id_[1], id_[2], delay)])
        for target, weight, maker in fans[source]:
            incoming[target].append((term, weight, (maker, target[0], *nodes), target[1:] + role))
    connections = [
        Connection(target, term, index_of(weight, nodes, role))
        for target, arrivals in enumerate(incoming.values())
        for term, weight, nodes, role in arrivals
    ]

    topology = Topology(
        tuple(range(len(inputs))),
        tuple(place[id_] for id_ in outputs),
        tuple(neurons),
        tuple(connections),
        tuple(specs),
    )
    modules = tuple(id_[0] for id_ in order)
    return Phenotype(attributed.family, attributed.tree, topology, dict(ids), modules)


def _check_ports(
    attributed: AttributedTree, inputs: list[NeuronId], outputs: list[NeuronId]
) -> None:
    root, task = attributed.rules[0], attributed.family.task
    for port, neurons in zip(PORTS, (inputs, outputs), strict=True):
        if not neurons:
            raise Fault(root.definitions[port].at, f"the network has no {port}")
    made = {id_ for id_, neuron in attributed.builder.neurons.items() if not neuron.activation}
    if set(inputs) != made:
        message = (
            "the network's inputs must be all the neurons of input_neurons(...), and no others"
        )
        raise Fault(root.definitions["inputs"].at, message)
    for port, have, want in (("input", inputs, task.inputs), ("output", outputs, task.outputs)):
        if len(have) != want and not (port == "output" and task.any_outputs):
            message = f"the network has {counted(len(have), port)}, but the task has {want}"
            raise Fault(root.definitions[f"{port}s"].at, message)


def _connections(
    attributed: AttributedTree,
) -> tuple[dict[Link, Weight], dict[Link, tuple[int, str]]]:
    """Every connection's weight, and the innermost node and statement that made it."""
    links: dict[Link, Weight] = {}
    makers: dict[Link, tuple[int, str]] = {}
    for node in reversed(range(len(attributed.tree))):
        rule = attributed.rules[node]
        if not rule.connects:
            continue
        for key in sorted(rule.connects, key=lambda key: rule.definitions[key].at):
            made = attributed.values[node][key]
            makers |= dict.fromkeys(filterfalse(makers.__contains__, made), (node, key))
            try:
                unite(links, made)
            except Refusal as refusal:
                raise refusal.placed(rule.definitions[key].at) from None
    return links, makers


def _order(
    attributed: AttributedTree,
    inputs: list[NeuronId],
    outputs: list[NeuronId],
    makers: dict[Link, tuple[int, str]],
) -> list[NeuronId]:
    """The neurons in an order in which they can be computed: inputs first, outputs late."""
    needs: dict[NeuronId, dict[NeuronId, Link]] = defaultdict(dict)
    for link in makers:
        for neuron, delay in link[1]:
            if delay == 0:
                needs[link[0]][neuron] = link
    given, last = set(inputs), set(outputs)
    sorter = TopologicalSorter(
        {
            id_: sorted(set(needs[id_]) - given)
            for id_ in attributed.builder.neurons
            if id_ not in given
        }
    )
    try:
        sorter.prepare()
    except CycleError as error:
        # The outermost rule on the cycle is the one that closed it.
        node, key = min(makers[needs[b][a]] for a, b in pairwise(error.args[1]))
        rule = attributed.rules[node]
        message = f"{rule} makes a cycle with no previous(...) in it, which cannot be computed"
        raise Fault(rule.definitions[key].at, message) from None
    order = list(inputs)
    while ready := sorter.get_ready():
        order += sorted(ready, key=lambda id_: (id_ in last, id_))
        sorter.done(*ready)
    return order
