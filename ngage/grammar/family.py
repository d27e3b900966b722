"""A grammar bound to a task and to values for its params: one family of networks."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from ngage.grammar.diagnostics import Fault
from ngage.grammar.evaluation import Evaluator
from ngage.grammar.rules import Child, Gene, Read, Resolved, Rule, gene_key
from ngage.grammar.values import Plain, show
from ngage.limits import MAX_NODES
from ngage.network import Activation
from ngage.network.graphs import reachable

_LARGEST_INT_GENE = 2**53


class TaskShape(Protocol):
    """All that a grammar knows of a task. With a true `any_outputs`, `outputs` is only advice.

    A series may also have `fed_back` and `season`.
    """

    @property
    def inputs(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def activation(self) -> Activation: ...
    @property
    def any_outputs(self) -> bool: ...


class Domain(NamedTuple):
    """A gene's values: its two ends, or for a choice all of them."""

    kind: str
    values: tuple[Plain, ...]

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.values[0]), float(self.values[-1])


class Repeat(NamedTuple):
    """How many children an item stands for: at least `least`, and if a gene says, that many."""

    least: int
    gene: int | None = None


class Production(NamedTuple):
    """A rule with the numbers of its head worked out."""

    rule: Rule
    weight: float
    domains: tuple[Domain, ...]
    repeats: tuple[Repeat, ...]  # one for each of the rule's children

    def counts(self, genes: Sequence[Plain]) -> list[int]:
        return [least if gene is None else int(genes[gene]) for least, gene in self.repeats]

    def child_symbols(self, genes: Sequence[Plain]) -> list[str]:
        pairs = zip(self.rule.children, self.counts(genes), strict=True)
        return [child.symbol for child, count in pairs for _ in range(count)]

    def mutable_genes(self) -> list[int]:
        """Those that the weights' optimiser does not tune."""
        return [at for at, gene in enumerate(self.rule.genes) if gene.name not in self.rule.tuned]

    def unavoidable(self) -> list[tuple[Child, int]]:
        """The children that it always has, each with its least count."""
        pairs = zip(self.rule.children, self.repeats, strict=True)
        return [(child, repeat.least) for child, repeat in pairs if repeat.least]


def checked_weight(evaluator: Evaluator, rule: Rule) -> float:
    weight: float = evaluator.evaluate(rule.weight) if rule.weight else 1.0
    if weight < 0 and rule.weight:
        raise Fault(rule.weight.at, f"a rule's weight cannot be negative, as {show(weight)} is")
    return weight


class Family:
    """`alternatives` has the rules that are turned on, for each symbol that the start can reach.

    `smallest` has the fewest nodes that a symbol can derive, and `smallest_with` that a rule can.
    A rule whose weight reads inherited attributes counts as on, and its symbol is `guarded`.
    """

    def __init__(self, grammar: Resolved, task: TaskShape, params: Mapping[str, Plain]) -> None:
        self.start, self.early = grammar.start, grammar.early
        self.task = task
        self.constants: dict[str, Plain] = {
            "task.inputs": float(task.inputs),
            "task.outputs": float(task.outputs),
            "task.activation": task.activation,
            "task.fed_back": float(getattr(task, "fed_back", 0)),
            "task.season": float(getattr(task, "season", 1)),
        }
        self._evaluator = Evaluator(self.constants)
        for key, constant in grammar.constants.items():
            assert constant.code
            given = key in params
            self.constants[key] = params[key] if given else self._evaluator.evaluate(constant.code)
        self.productions = tuple(map(self._production, grammar.rules))

        turned_on: dict[str, list[int]] = defaultdict(list)
        for index, production in enumerate(self.productions):
            if production.weight > 0:
                turned_on[production.rule.symbol].append(index)
        symbols = reachable(
            [self.start],
            lambda symbol: [c.symbol for i in turned_on[symbol] for c in self.possible_children(i)],
        )
        self.alternatives = {symbol: turned_on[symbol] for symbol in symbols}
        used = [self.productions[index].rule for symbol in symbols for index in turned_on[symbol]]
        self.guarded = {rule.symbol for rule in used if rule.guarded}
        self.reuses = any(child.reuse for rule in used for child in rule.children)
        self.smallest: dict[str, int] = {}
        self.smallest_with: dict[int, int] = {}
        self._measure()
        self._check_termination()

    def possible_children(self, rule: int) -> list[Child]:
        """The rule's children, but for repeats that are always empty."""
        production = self.productions[rule]
        counts = production.counts([domain.values[-1] for domain in production.domains])
        return [child for child, most in zip(production.rule.children, counts, strict=True) if most]

    @cached_property
    def labels(self) -> dict[int, str]:
        """A label of its own for each rule in use: its name, and where need be its place."""
        used = sorted(rule for rules in self.alternatives.values() for rule in rules)
        rules = {index: self.productions[index].rule for index in used}
        labels, seen = {}, Counter[str]()
        names = Counter(rule.name for rule in rules.values())
        for index, rule in rules.items():
            label = rule.name or rule.symbol
            if not rule.name or names[rule.name] > 1:
                label += f" ({Path(rule.at.file).name}:{rule.at.line})"
            seen[label] += 1
            labels[index] = label if seen[label] == 1 else f"{label} {seen[label]}"
        return labels

    @cached_property
    def file_names(self) -> dict[str, str]:
        """By path, if the rules come from several files."""
        paths = {production.rule.at.file for production in self.productions}
        return {path: Path(path).name for path in paths} if len(paths) > 1 else {}

    def weights(self, rules: Iterable[int]) -> dict[int, float]:
        return {rule: self.productions[rule].weight for rule in rules}

    def symbol_of(self, rule: int) -> str:
        return self.productions[rule].rule.symbol

    def cost(self, rule: int) -> int:
        """The nodes that a rule needs beyond the fewest that its symbol does."""
        return self.smallest_with[rule] - self.smallest[self.symbol_of(rule)]

    def _production(self, rule: Rule) -> Production:
        weight = 1.0 if rule.guarded else checked_weight(self._evaluator, rule)
        if weight == 0:  # the params that turn a rule off may make nonsense of its head
            return Production(rule, weight, (), ())
        domains = tuple(map(self._domain, rule.genes))
        repeats = tuple(self._repeat(rule, child, domains) for child in rule.children)
        return Production(rule, weight, domains, repeats)

    def _domain(self, gene: Gene) -> Domain:
        domain = Domain(gene.kind, tuple(map(self._evaluator.evaluate, gene.arguments)))
        if gene.kind != "choice":
            low, high = domain.ends
            written = f"{gene.kind}({show(low)}, {show(high)})"
            if low > high:
                raise Fault(gene.at, f"{written} is empty: its lower end is above its upper end")
            if gene.kind == "int" and not (low.is_integer() and high.is_integer()):
                raise Fault(gene.at, f"{written} needs whole numbers as its ends")
            if not math.isfinite(high - low) or (
                gene.kind == "int" and max(-low, high) > _LARGEST_INT_GENE
            ):
                raise Fault(gene.at, f"{written} is too wide to draw from")
        return domain

    def _repeat(self, rule: Rule, child: Child, domains: tuple[Domain, ...]) -> Repeat:
        if not child.repeat or child.reuse:
            return Repeat(1)
        gene = None
        if isinstance(child.repeat, Read):
            gene = [gene_key(gene.name) for gene in rule.genes].index(child.repeat.slot.key)
            least = domains[gene].ends[0]
        else:
            least = self._evaluator.evaluate(child.repeat)
        if least < 0 or not least.is_integer():
            message = f"the count of a repeat must be a whole number from 0, not {show(least)}"
            raise Fault(child.repeat.at, message)
        return Repeat(int(least), gene)

    def _measure(self) -> None:
        """Fill in the tables of smallest sizes, smallest first (Knuth, 1977)."""
        rules = [rule for alternatives in self.alternatives.values() for rule in alternatives]
        unmeasured = {r: {c.symbol for c, _ in self.productions[r].unavoidable()} for r in rules}
        users: dict[str, list[int]] = defaultdict(list)
        for rule, symbols in unmeasured.items():
            for symbol in symbols:
                users[symbol].append(rule)
        ready = sorted((1, rule) for rule in rules if not unmeasured[rule])
        while ready:
            size, rule = heapq.heappop(ready)
            symbol = self.symbol_of(rule)
            if size > MAX_NODES:
                raise Fault(
                    self.productions[rule].rule.at,
                    f"this rule's smallest tree is past the limit of {MAX_NODES:,} nodes",
                )
            self.smallest_with[rule] = size
            if symbol not in self.smallest:
                self.smallest[symbol] = size
                for user in users[symbol]:
                    unmeasured[user].remove(symbol)
                    if not unmeasured[user]:
                        children = self.productions[user].unavoidable()
                        total = 1 + sum(self.smallest[c.symbol] * n for c, n in children)
                        heapq.heappush(ready, (total, user))

    def _check_termination(self) -> None:
        endless = [symbol for symbol in self.alternatives if symbol not in self.smallest]
        if not endless:
            return
        # Follow the blame down to a symbol that has no rule on, or that comes round again.
        symbol, seen = endless[0], set()
        while self.alternatives[symbol] and symbol not in seen:
            seen.add(symbol)
            children = self.productions[self.alternatives[symbol][0]].unavoidable()
            symbol = next(c.symbol for c, _ in children if c.symbol not in self.smallest)
        if self.alternatives[symbol]:
            raise Fault(
                self.productions[self.alternatives[symbol][0]].rule.at,
                f"a derivation of '{symbol}' never ends: it has no rule, of a weight above 0, "
                "that leads to terminals alone",
            )
        at = next(p.rule.at for p in self.productions if p.rule.symbol == symbol)
        raise Fault(at, f"every rule of '{symbol}' has the weight 0, so it derives nothing")
