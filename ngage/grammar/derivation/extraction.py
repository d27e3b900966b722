"""Step three: the network that an attributed tree describes."""

from collections import defaultdict
from collections.abc import Hashable
from graphlib import CycleError, TopologicalSorter
from itertools import filterfalse, pairwise
from typing import Any, NamedTuple

from ngage.errors import counted
from ngage.grammar.builder import Refusal, unite
from ngage.grammar.derivation.attribution import AttributedTree
from ngage.grammar.derivation.phenotype import Made, Phenotype, WeightIds
from ngage.grammar.derivation.unfolding import Unfolded
from ngage.grammar.diagnostics import Fault
from ngage.grammar.family import Family
from ngage.grammar.functions import Links
from ngage.grammar.limits import Caps
from ngage.grammar.rules import PORTS
from ngage.grammar.trees import Tree
from ngage.grammar.values import Link, NeuronId, Product
from ngage.grammar.weights import Computed, Numeric, Weight, parts_of
from ngage.network import Connection, Neuron, Source, Term, Topology, WeightSpec
from ngage.network.formulas import NUMBER, WEIGHT, Formula

_new: Any = tuple.__new__  # makes a named tuple in half the time of its own constructor


class Wiring(NamedTuple):
    inputs: list[NeuronId]
    outputs: list[NeuronId]
    order: list[NeuronId]  # in which the neurons can be computed
    links: Links
    makers: dict[Link, tuple[int, str]]


def wire(attributed: AttributedTree) -> Wiring:
    """Raises `Fault` if the modules do not add up to a network for the task."""
    inputs, outputs = (_neurons_of(attributed, port) for port in PORTS)
    links, makers = _connections(attributed)
    order = _order(attributed, inputs, outputs, makers)
    _check_ports(attributed, inputs, outputs)  # last, as the one fault that may be the task's
    return Wiring(inputs, outputs, order, links, makers)


class _Weights:
    """Numbers the weights of one network, and the formulas that some of them come from."""

    def __init__(self) -> None:
        self.ids: WeightIds = defaultdict(dict)
        self.specs: list[WeightSpec] = []
        self.formulas: list[Formula] = []
        self.results: dict[Numeric, int] = {}
        self._computed: dict[Computed, int] = {}

    def index_of(self, weight: Weight | Computed, nodes: tuple[int, ...], role: Hashable) -> int:
        new = len(self.specs)
        if type(weight) is Weight:
            spec, identity, _ = weight
            if identity:
                nodes, role = identity.nodes, identity[1:]
            index = self.ids[nodes].setdefault(role, new)
        else:
            spec, index = WeightSpec(), self._computed.setdefault(weight, new)  # type: ignore[arg-type]
        if index == new:
            self.specs.append(spec)
        return index

    def add_formulas(self) -> None:
        """Last, so that weights are numbered as a network's file numbers them."""
        for computed, index in self._computed.items():
            self.specs[index] = WeightSpec.computed(self._formula_of(computed))

    def _formula_of(self, computed: Computed) -> int:
        for part in parts_of(computed, self.results):
            if isinstance(part, Computed):
                formula = Formula(part.operation, tuple([self.results[x] for x in part.operands]))
            elif isinstance(part, Weight):
                formula = Formula(WEIGHT, (self.index_of(part, (), None),))
            else:
                formula = Formula(NUMBER, (), part)
            self.results[part] = len(self.formulas)
            self.formulas.append(formula)
        return self.results[computed]

    def parameters(self) -> dict[int, Made]:
        """The weights that formulas read; for a gene, its value within its bounds."""
        found = {}
        for part, formula in self.results.items():
            is_gene = isinstance(part, Computed) and part.operation == "reflect"
            weight: Any = part.operands[0] if is_gene else part  # type: ignore[union-attr]
            if isinstance(weight, Weight) and weight.identity:
                (node, *_), (call, *place) = weight.identity
                if is_gene or not isinstance(call, str):
                    found[formula] = Made(node, call, tuple(place[1:]))  # type: ignore[arg-type]
        return found


def extract(attributed: AttributedTree) -> Phenotype:
    """Raises `Fault` if the tree is invalid."""
    return _extract_whole(attributed).simplified()


def as_first_released(family: Family, tree: Tree) -> Phenotype:
    """As 0.2.0 and before built it, which is how their stored weights are laid out."""
    attributed = AttributedTree(family, tree, Caps(), tuning=False)
    attributed.evaluate_all()
    return _extract_whole(attributed)


def _extract_whole(attributed: AttributedTree) -> Phenotype:
    inputs, outputs, order, links, makers = wire(attributed)
    place = {neuron: index for index, neuron in enumerate(order)}
    index_of = (weights := _Weights()).index_of

    neurons = [Neuron()] * len(inputs)
    for id_ in order[len(inputs) :]:
        activation, bias, initial = attributed.builder.neurons[id_]
        neurons.append(_new(Neuron, (activation, index_of(bias, id_[:1], id_[1:]), initial)))

    # Many connections have one source, so work each source out once.
    fans: dict[Product, list[tuple[NeuronId, Weight | Computed, int]]] = defaultdict(list)
    for link, weight in links.items():
        fans[link[1]].append((link[0], weight, makers[link][0]))
    sources: dict[Term, Product] = {}
    for source in fans:
        factors = [_new(Source, (place[id_], delay)) for id_, delay in source]
        sources[tuple(sorted(factors))] = source
    incoming: dict[NeuronId, list[Any]] = {id_: [] for id_ in order}
    for term in sorted(sources):
        nodes: tuple[int, ...] = ()
        role: tuple[int, ...] = ()
        for (node, call, index), delay in (source := sources[term]):
            nodes, role = (*nodes, node), (*role, call, index, delay)
        for target, weight, maker in fans[source]:
            incoming[target].append((term, weight, (maker, target[0]) + nodes, target[1:] + role))  # noqa: RUF005
    connections = [
        _new(Connection, (target, term, index_of(weight, nodes, role)))
        for target, arrivals in enumerate(incoming.values())
        for term, weight, nodes, role in arrivals
    ]

    weights.add_formulas()
    topology = Topology(
        tuple(range(len(inputs))),
        tuple(place[id_] for id_ in outputs),
        tuple(neurons),
        tuple(connections),
        tuple(weights.specs),
        tuple(weights.formulas),
    )
    made = [_new(Made, (node, call, (place,), ())) for node, call, place in order]
    ids, parameters = dict(weights.ids), weights.parameters()
    if unfolded := attributed.unfolded:
        ids, made = _refolded(ids, unfolded), [_in_original(one, unfolded) for one in made]
        parameters = {at: _in_original(one, unfolded) for at, one in parameters.items()}
    return Phenotype(attributed.family, attributed.genome, topology, ids, made, parameters)


def _in_original(made: Made, unfolded: Unfolded) -> Made:
    return made._replace(node=unfolded.originals[made.node], copy=unfolded.paths[made.node])


def _refolded(ids: WeightIds, unfolded: Unfolded) -> WeightIds:
    """By the nodes of the genome, with the copies as a part of each role."""
    refolded: WeightIds = defaultdict(dict)
    for nodes, roles in ids.items():
        paths = tuple([unfolded.paths[node] for node in nodes])
        own = refolded[tuple([unfolded.originals[node] for node in nodes])]
        own.update({(paths, role): index for role, index in roles.items()})
    return dict(refolded)


def _neurons_of(attributed: AttributedTree, port: str) -> list[NeuronId]:
    sources = attributed.values[0][port]
    if any(len(source) > 1 or source[0][1] for source in sources):
        message = f"the network's {port} must be neurons, not products or past values"
        raise Fault(attributed.rules[0].definitions[port].at, message)
    return [source[0][0] for source in sources]


def _check_ports(
    attributed: AttributedTree, inputs: list[NeuronId], outputs: list[NeuronId]
) -> None:
    root, task = attributed.rules[0], attributed.family.task
    for port, neurons in zip(PORTS, (inputs, outputs), strict=True):
        if not neurons:
            raise Fault(root.definitions[port].at, f"the network has no {port}")
    made = {id_ for id_, (activation, _, _) in attributed.builder.neurons.items() if not activation}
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
) -> tuple[Links, dict[Link, tuple[int, str]]]:
    """Every connection's weight, and the innermost node and statement that made it."""
    links: Links = {}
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
    given, last = set(inputs), set(outputs)
    needs: dict[NeuronId, dict[NeuronId, Link]] = {
        id_: {} for id_ in attributed.builder.neurons if id_ not in given
    }
    for link in makers:
        for neuron, delay in link[1]:
            if not delay and neuron not in given and link[0] not in given:
                needs[link[0]][neuron] = link
    readers: dict[NeuronId, list[NeuronId]] = defaultdict(list)
    for id_, sources in needs.items():
        for source in sources:
            readers[source].append(id_)
    # Level by level, as `TopologicalSorter` would, in a third of its time.
    order, ready = list(inputs), [id_ for id_, sources in needs.items() if not sources]
    waiting = {id_: len(sources) for id_, sources in needs.items()}
    while ready:
        level, ready = sorted(ready), []
        order += sorted(level, key=last.__contains__)
        for source in level:
            for reader in readers[source]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    ready.append(reader)
    try:
        if any(waiting.values()):
            TopologicalSorter({id_: sorted(sources) for id_, sources in needs.items()}).prepare()
    except CycleError as error:
        # The outermost rule on the cycle is the one that closed it.
        node, key = min(makers[needs[b][a]] for a, b in pairwise(error.args[1]))
        rule = attributed.rules[node]
        message = f"{rule} makes a cycle with no previous(...) in it, which cannot be computed"
        raise Fault(rule.definitions[key].at, message) from None
    return order
