"""Valid networks of a family within caps, and a count of the trees that were not."""

from collections import Counter, OrderedDict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import counted
from ngage.grammar.collector import collector_paused
from ngage.grammar.derivation.attribution import attribute
from ngage.grammar.derivation.drawing import DEFAULT_MAX_NODES, Likeness, derive, derive_after
from ngage.grammar.derivation.extraction import extract
from ngage.grammar.derivation.phenotype import Phenotype
from ngage.grammar.derivation.probing import probe
from ngage.grammar.derivation.stored_trees import read_tree
from ngage.grammar.diagnostics import Fault, GrammarError
from ngage.grammar.family import Family
from ngage.grammar.limits import Caps
from ngage.grammar.trees import Tree, subtree_ends

_DEFAULT_CAPS = Caps(nodes=DEFAULT_MAX_NODES, neurons=1_000, connections=20_000)
_ATTEMPTS = 500
_SAMPLES = _MOST_REPLACED = 16
_MOST_REMEMBERED = 20_000  # nodes, neurons and connections


class Memory(NamedTuple):
    """What a sampler has gathered, by place in the grammar."""

    counts: dict[str, int]  # of invalid trees
    reasons: dict[str, str]  # the first seen
    latest: list[Tree]  # the last valid one drawn


class _Recent(OrderedDict[Tree, Phenotype]):
    """The phenotypes last asked for: a search often comes back to the same small trees."""

    held = 0

    def keep(self, phenotype: Phenotype) -> None:
        if phenotype.tree not in self:
            self[phenotype.tree] = phenotype
            self.held += phenotype.bulk
        self.move_to_end(phenotype.tree)
        while self.held > _MOST_REMEMBERED:
            self.held -= self.popitem(last=False)[1].bulk


class Sampler:
    """A cap that is not given has a default, raised to twice what any one rule needs."""

    def __init__(
        self,
        family: Family,
        *,
        max_nodes: int | None = None,
        max_neurons: int | None = None,
        max_connections: int | None = None,
    ) -> None:
        self.family = family
        witnesses = probe(family)
        sizes = [witness.size for witness in witnesses]
        needed = map(max, zip((family.smallest[family.start], 0, 0), *sizes, strict=True))
        self._given, self.caps = (max_nodes, max_neurons, max_connections), _DEFAULT_CAPS
        self._make_room(needed)
        self._small_trees = [known.tree for known in witnesses]
        self._built = _Recent()
        self._latest: list[Tree] = []
        self._counts: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}

    def admit(self, tree: Tree) -> None:
        """Raise the default caps for a tree that the user gave. Raises `Fault` for the others."""
        made = attribute(self.family, tree).builder
        self._make_room((len(tree), len(made.neurons), made.connections_made))
        self._phenotype(tree)

    def _make_room(self, needed: Iterable[int]) -> None:
        rows = zip(self._given, self.caps, needed, Caps(), strict=True)
        self.caps = Caps(
            *(min(limit, given or max(now, 2 * need)) for given, now, need, limit in rows)
        )

    @property
    def invalid(self) -> dict[str, int]:
        """How many trees were invalid at each place, under the first reason seen there."""
        # The last two lines of a reason are the grammar's own and a caret.
        return {self._reasons[at].rsplit("\n", 2)[0]: n for at, n in self._counts.most_common()}

    @property
    def memory(self) -> Memory:
        return Memory(dict(self._counts), dict(self._reasons), self._latest)

    def recall(self, stored: dict[str, Any]) -> None:
        """Take back a `Memory` that has been through JSON."""
        self._counts = Counter({at: int(count) for at, count in dict(stored["counts"]).items()})
        self._reasons = {at: str(stored["reasons"][at]) for at in self._counts}
        self._latest = [read_tree(self.family, tree) for tree in stored["latest"]]

    def samples(self) -> Iterator[Phenotype]:
        """Valid networks, the same in every run, that use every rule. None counts as invalid."""
        rng = np.random.default_rng(0)
        for tree in chain(self._small_trees, [()] * _SAMPLES):
            with suppress(Fault):
                yield self._phenotype(tree or derive(self.family, rng, self.caps.nodes))

    def smallest(self) -> Phenotype:
        """The smallest of the samples, with any of their subtrees that make it smaller still."""
        samples = sorted(self.samples(), key=lambda one: one.topology.size)
        subtrees = dict.fromkeys(
            one.tree[at:end] for one in samples for at, end in enumerate(subtree_ends(one.tree))
        )
        best, at = samples[0] if samples else self.draw(np.random.default_rng(0)), 1
        while at < min(len(best.tree), _MOST_REPLACED) and not self.family.guarded:
            symbol = self.family.symbol_of(best.tree[at].rule)
            fitting = (one for one in subtrees if self.family.symbol_of(one[0].rule) == symbol)
            for subtree in sorted(fitting, key=len)[:_SAMPLES]:
                with suppress(Fault):
                    tree = best.tree[:at] + subtree + best.tree[subtree_ends(best.tree)[at] :]
                    best = min(best, self._phenotype(tree), key=lambda one: one.topology.size)
            at += 1
        return best

    def build(self, tree: Tree) -> Phenotype | None:
        """The tree's network; or None, and the reason is counted."""
        with self._counting():
            return self._phenotype(tree)
        return None

    def conform(
        self, tree: Tree, undecided: Container[int], rng: np.random.Generator
    ) -> Likeness | None:
        """The nearest tree whose rules are all on where they stand; or None, as for `build`."""
        with self._counting():
            room = min(len(tree), self.caps.nodes)
            return derive_after(self.family, tree, rng, room, self.caps, undecided)
        return None

    @contextmanager
    def _counting(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            at = str(fault.at)
            self._counts[at] += 1
            if at not in self._reasons:
                self._reasons[at] = str(fault)

    @collector_paused()
    def _phenotype(self, tree: Tree) -> Phenotype:
        phenotype = self._built.get(tree) or extract(attribute(self.family, tree, self.caps))
        self._built.keep(phenotype)
        return phenotype

    def draw(self, rng: np.random.Generator) -> Phenotype:
        """A random valid network. Raises `GrammarError`, with the reasons, if there is none."""
        for _ in range(_ATTEMPTS):
            with self._counting():
                drawn = self._phenotype(derive(self.family, rng, self.caps.nodes))
                self._latest = [drawn.tree]
                return drawn
        # Valid trees are rare: settle for one that is already known.
        for tree in self._latest + self._small_trees:
            if phenotype := self.build(tree):
                return phenotype
        reasons = [
            f"{counted(n, 'tree')} failed like this:\n{self._reasons[at]}"
            for at, n in self._counts.most_common(3)
        ]
        total = self._counts.total()
        raise GrammarError("\n".join([f"all {total:,} trees tried were invalid.", *reasons]))
