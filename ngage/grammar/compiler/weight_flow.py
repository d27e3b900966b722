"""Locals and attributes may hold numbers or weights. This follows which of the two they do hold.

A weight must not reach a place that needs a number now, such as a count or a comparison. A `real`
gene that reaches no such place only sets weights, so the weights' optimiser can tune it.
"""

from collections import defaultdict
from collections.abc import Hashable

from ngage.grammar.arithmetic import LIFTED
from ngage.grammar.diagnostics import Fault, Position
from ngage.grammar.rules import (
    INHERITED,
    OWN,
    Apply,
    Choose,
    Code,
    Fold,
    Loop,
    Read,
    Rule,
    Slot,
    gene_key,
)
from ngage.grammar.values import Type
from ngage.network.graphs import reachable

# Besides these two ends, a value flows through the holders that `_holder` gives.
_A_WEIGHT, _A_NUMBER = object(), object()


def follow_weights(rules: tuple[Rule, ...]) -> None:
    """Raise if a weight is used as a number, and fill in each rule's `tuned`."""
    flow = _Flow()
    for rule in rules:
        for code in (rule.weight, *(child.repeat for child in rule.children)):
            flow.add(rule, code, _A_NUMBER)
        for key, definition in rule.definitions.items():
            own = key[key.index(INHERITED) :] if INHERITED in key else (rule, key)
            flow.add(rule, definition.code, own)
        for name in rule.attributes:
            flow.connect((rule, name), (rule.symbol, name))
    weights = reachable([_A_WEIGHT], flow.into.__getitem__)
    if misused := [flow.needed[holder] for holder in weights if holder in flow.needed]:
        raise Fault(min(misused), "this can hold a weight, but here it must be a number")
    numbers = set(reachable([_A_NUMBER], flow.out_of.__getitem__))
    for rule in rules:
        real = (gene.name for gene in rule.genes if gene.kind == "real")
        rule.tuned = frozenset(name for name in real if (rule, gene_key(name)) not in numbers)


def _holder(rule: Rule, slot: Slot) -> Hashable:
    if slot.key.startswith(INHERITED):
        return slot.key
    return (rule if slot.owner == OWN else rule.children[slot.owner].symbol), slot.key


class _Flow:
    def __init__(self) -> None:
        self.into: dict[Hashable, list[Hashable]] = defaultdict(list)
        self.out_of: dict[Hashable, list[Hashable]] = defaultdict(list)
        self.needed: dict[Hashable, Position] = {}  # where a holder must give a number

    def connect(self, source: Hashable, target: Hashable) -> None:
        self.into[source].append(target)
        self.out_of[target].append(source)

    def add(self, rule: Rule, code: Code | None, target: Hashable) -> None:
        """The code's value goes to the target; None takes numbers and weights alike."""
        match code:
            case Read():
                self.add(rule, code.which, _A_NUMBER)
                if target:
                    self.connect(holder := _holder(rule, code.slot), target)
                    if target is _A_NUMBER:
                        self.needed.setdefault(holder, code.at)
            case Apply():
                function = code.function
                if function.result is Type.WEIGHT and target:
                    self.connect(_A_WEIGHT, target)
                for argument, (_, kind) in zip(code.arguments, function.each(), strict=False):
                    passed_on = target if function.lifted else None
                    self.add(rule, argument, _A_NUMBER if kind is Type.NUMBER else passed_on)
            case Choose():
                self.add(rule, code.test, None)
                self.add(rule, code.value, target)
                self.add(rule, code.otherwise, target)
            case Loop():
                for bound in code.bounds:
                    self.add(rule, bound, _A_NUMBER)
                self.add(rule, code.value, target)
            case Fold():
                for _, symbol, operand in reversed(code.rest):
                    target = target if symbol in LIFTED else _A_NUMBER
                    self.add(rule, operand, target)
                self.add(rule, code.first, target)
