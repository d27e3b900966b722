"""Step two: the attributed tree, in which every node is a module with its attributes."""

from typing import Any

from ngage.grammar.builder import Refusal, unite
from ngage.grammar.derivation.unfolding import unfold
from ngage.grammar.evaluation import Evaluator
from ngage.grammar.family import Family
from ngage.grammar.functions import whole
from ngage.grammar.limits import Caps
from ngage.grammar.rules import (
    DERIVED,
    INDEX,
    INHERITED,
    OWN,
    PORTS,
    Read,
    Rule,
    child_key,
    gene_key,
)
from ngage.grammar.trees import Tree, subtree_ends
from ngage.grammar.weights import Identity, Numeric, Weight
from ngage.network import WeightKind, WeightSpec


def attribute(family: Family, tree: Tree, caps: Caps = Caps()) -> AttributedTree:  # noqa: B008
    """Evaluate every statement of every node. Raises `Fault` if the tree is invalid."""
    attributed = AttributedTree(family, tree, caps)
    attributed.evaluate_all()
    return attributed


class AttributedTree(Evaluator):
    """A node is known by its position in `tree`, where each copy of a subtree has its own.

    Without `tuning`, every gene is a number, as the tree has it.
    """

    def __init__(self, family: Family, genome: Tree, caps: Caps, *, tuning: bool = True) -> None:
        super().__init__(family.constants, caps)
        self.family, self.genome, self._tuning = family, genome, tuning
        self.unfolded = unfold(family, genome) if family.reuses else None
        self.tree = tree = self.unfolded.tree if self.unfolded else genome
        self.rules: list[Rule] = [family.productions[node.rule].rule for node in tree]
        self.builder.ends = self.ends = subtree_ends(tree)
        self.builder.owners = self.unfolded.owners if self.unfolded else {}
        self._firsts: dict[int, int] = {}  # the first copy of each node of the genome
        self.values: list[dict[str, Any]] = [{} for _ in tree]
        self._children: list[list[list[int]]] = []  # by node, then by item
        self._parents = [(0, 0)] * len(tree)  # each node's parent, and its item there
        for position in range(len(tree)):
            self._link(position)

    def attributes(self, node: int) -> dict[str, Any]:
        """The paper's five attributes of a module, as sets, and any others that it synthesises."""
        names = (*PORTS, *DERIVED, *self.rules[node].attributes)
        return {name: self._value(node, name) for name in names}

    def evaluate_all(self) -> None:
        """Each value waits on a stack for those that it needs, so nothing recurses."""
        try:
            self.builder.admit_tree(len(self.genome), sum(rule.parts for rule in self.rules))
        except Refusal as refusal:
            raise refusal.placed(self.rules[0].at) from None
        waiting = [(node, key) for node, rule in enumerate(self.rules) for key in rule.agenda]
        values = self.values
        while waiting:
            node, key = waiting[-1]
            if key in values[node]:
                waiting.pop()
            elif key[0] == INHERITED:
                waiting += self._inherit(node, key)
            else:
                definition, height = self.rules[node].definitions[key], len(waiting)
                for owner, need in definition.needs:
                    for holder in (node,) if owner == OWN else self._children[node][owner]:
                        if need not in values[holder]:
                            waiting.append((holder, need))
                if len(waiting) == height:
                    code = definition.code
                    values[node][key] = self.evaluate(code, node) if code else None
                    waiting.pop()

    def read(self, code: Read, node: int) -> Any:
        _, (owner, key), which = code
        if owner == OWN:
            return self.values[node][key] if key not in DERIVED else self._value(node, key)
        children = self._children[node][owner]
        if which:
            if not children:
                raise Refusal("this repeat has no children to pick from")
            pick = whole(self.evaluate(which, node), "an index") % len(children)
            return self._value(children[pick], key)
        if len(children) == 1:
            return self._value(children[0], key)
        united: dict[Any, Any] = {}
        for child in children:
            united |= self._value(child, key)
        self.builder.charge(len(united))
        return united

    def _link(self, position: int) -> None:
        number, genes, _ = self.tree[position]
        rule, child = self.rules[position], position + 1
        if genes:
            for at, gene in enumerate(rule.genes):
                tuned = self._tuning and gene.name in rule.tuned
                value = self._tuned(position, at) if tuned else genes[at]
                self.values[position][gene_key(gene.name)] = value
        items: list[list[int]] = []
        self._children.append(items)
        if not rule.children:
            return
        production, unfolded = self.family.productions[number], self.unfolded
        counts = unfolded.counts[position] if unfolded else production.counts(genes)
        for item, count in enumerate(counts):
            numbered = rule.numbers(item)
            items.append([])
            for index in range(count):
                items[item].append(child)
                self._parents[child] = (position, item)
                if numbered:
                    self.values[child][INDEX] = float(index)
                child = self.ends[child]

    def _tuned(self, node: int, gene: int) -> Numeric:
        """A gene as a weight that stays within its bounds. All the copies of its node share it."""
        low, high = self.family.productions[self.tree[node].rule].domains[gene].ends
        name = self.rules[node].genes[gene].name
        if self.unfolded:
            node = self._firsts.setdefault(self.unfolded.originals[node], node)
        weight = Weight(WeightSpec(WeightKind.REAL, low, high), Identity((node,), (name,)))
        try:
            return self.builder.compute("reflect", weight, low, high) if low < high else low
        except Refusal as refusal:
            raise refusal.placed(self.rules[node].at) from None

    def _inherit(self, node: int, key: str) -> list[tuple[int, str]]:
        """Take the value from the parent; or give what must be evaluated first."""
        if node == 0:
            self.values[node][key] = self.constants[key]
            return []
        parent, item = self._parents[node]
        for_child = child_key(item, key)
        source = for_child if for_child in self.rules[parent].definitions else key
        if source not in self.values[parent]:
            return [(parent, source)]
        self.values[node][key] = self.values[parent][source]
        return []

    def _value(self, node: int, key: str) -> Any:
        if key not in DERIVED:
            return self.values[node][key]
        subtree = range(node, self.ends[node])
        members: dict[Any, Any] = {}
        if key == "connections":
            for inner in subtree:
                for statement in self.rules[inner].connects:
                    unite(members, self.values[inner][statement])
        else:
            made = (id_ for inner in subtree for id_ in sorted(self.builder.by_node.get(inner, ())))
            members = {((id_, 0),): None for id_ in made}
        self.builder.charge(len(subtree) + len(members))
        if key == "hidden":
            ports = self.values[node]["inputs"] | self.values[node]["outputs"]
            return {neuron: None for neuron in members if neuron not in ports}
        return members
