"""A derivation tree with its topology, and the record that its networks keep of it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import NgageError
from ngage.grammar.evaluation import split_call
from ngage.grammar.family import Family
from ngage.grammar.rules import Rule
from ngage.grammar.trees import Tree
from ngage.network import Floats, Network, Topology
from ngage.network.simplification import simplify
from ngage.network.weights import draw_weights

_DRAWS = 200

WeightIds = dict[tuple[int, ...], dict[Hashable, int]]
"""Each weight's index, by what it is wherever its subtree moves: first the node that made it and
those that made its ends, and then its role among them."""


class Made(NamedTuple):
    """Where a neuron, or a weight in a formula, comes from."""

    node: int
    call: int | str  # or the name of a gene
    place: tuple[int, ...]  # in that call
    copy: tuple[int, ...] = ()


@lru_cache(4_096)
def _name(rule: Rule, call: int | str, place: tuple[int, ...], copy: tuple[int, ...]) -> str:
    """What the grammar calls it, with the copy, the turns of any loops and its place."""
    if isinstance(call, str):
        return call
    call, turns = split_call(call)
    indices = ",".join(map(str, copy + turns + place))
    return rule.call_labels[call] + f"[{indices}]" * bool(indices)


@dataclass(frozen=True, eq=False)
class Phenotype:
    family: Family
    tree: Tree
    topology: Topology
    weight_ids: WeightIds
    neurons: list[Made]
    parameters: dict[int, Made]  # by formula

    @property
    def bulk(self) -> int:
        """Nodes, neurons, connections and formulas: in proportion to its memory."""
        return len(self.tree) + self.topology.size + len(self.topology.formulas)

    @cached_property
    def modules(self) -> list[int]:
        """The node that made each neuron."""
        return [made.node for made in self.neurons]

    @cached_property
    def tuned_genes(self) -> dict[int, float]:
        """For each weight that is a gene, the value that the tree has for it."""
        found, formulas = {}, self.topology.formulas
        for formula, (node, gene, *_) in self.parameters.items():
            if isinstance(gene, str):
                weight = formulas[formulas[formula].operands[0]].operands[0]
                found[weight] = float(self.record["nodes"][node]["genes"][gene])
        return found

    def simplified(self) -> Phenotype:
        if not (simpler := simplify(self.topology)):
            return self
        weights = {old: new for new, old in enumerate(simpler.weights)}
        ids = {
            nodes: {role: weights[old] for role, old in roles.items() if old in weights}
            for nodes, roles in self.weight_ids.items()
        }
        formulas = enumerate(simpler.formulas)
        return replace(
            self,
            topology=simpler.topology,
            weight_ids=ids,
            neurons=[self.neurons[old] for old in simpler.neurons],
            parameters={
                new: self.parameters[old] for new, old in formulas if old in self.parameters
            },
        )

    def network(self, weights: Floats | np.random.Generator) -> Network:
        """The network with these weights, or with fresh ones. It records its derivation."""
        if isinstance(weights, np.random.Generator):
            drawn = (draw_weights(self.topology.specs, weights) for _ in range(_DRAWS))
            finite = (one for one in drawn if np.isfinite(self.topology.completed(one)).all())
            if (found := next(finite if self.topology.formulas else drawn, None)) is None:
                raise NgageError(
                    f"in {_DRAWS} draws, a weight that is computed always had no value; keep what "
                    "is under a log, a root or a division away from 0"
                )
            return self.network(found)
        return Network(self.topology, weights, {"derivation": self.record})

    @cached_property
    def record(self) -> dict[str, Any]:
        """`derivation` in docs/reference/network-file.md."""
        names = list(map(self._name, self.neurons))
        record = {"nodes": self._describe_nodes(), "modules": self.modules, "names": names}
        seen: dict[tuple[int, str], int] = defaultdict(int)
        for formula, made in self.parameters.items():
            name = self._name(made)
            entry = [formula, made.node, name + "'" * seen[made.node, name]]
            record.setdefault("parameters", []).append(entry)  # type: ignore[attr-defined]
            seen[made.node, name] += 1
        return record

    def _name(self, made: Made) -> str:
        return _name(self.family.productions[self.tree[made[0]][0]].rule, *made[1:])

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
            if files := self.family.file_names:
                entry["file"] = files[rule.at.file]
            if genes:
                entry["genes"] = dict(zip((gene.name for gene in rule.genes), genes, strict=True))
            described.append(entry)
        return described
