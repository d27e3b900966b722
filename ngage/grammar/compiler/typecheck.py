"""Every expression gets a type, and every use must fit it.

An attribute that holds a weight counts as a number here; `weight_flow` tells the two apart.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import chain

from ngage.grammar.arithmetic import ARITHMETIC, EQUALITIES, LIFTED, ORDERINGS
from ngage.grammar.compiler.scopes import TASK_TYPES
from ngage.grammar.diagnostics import Fault, Faults, Position
from ngage.grammar.functions import ACTIVATE, Function
from ngage.grammar.rules import (
    INHERITED,
    OWN,
    PORTS,
    Apply,
    Choose,
    Code,
    Constant,
    Fold,
    Literal,
    Loop,
    Read,
    Resolved,
    Rule,
    Slot,
    Variable,
    gene_key,
)
from ngage.grammar.values import PLAIN_TYPES, Type

_BUILT_IN = dict.fromkeys((*PORTS, "neurons", "hidden"), Type.NEURONS) | {
    "connections": Type.CONNECTIONS
}


def check_types(grammar: Resolved) -> dict[str, Type]:
    """Raise for what does not fit, and give the types of the constants."""
    checker = _Checker()
    for key, constant in grammar.constants.items():
        assert constant.code
        if key.startswith(INHERITED) and checker.type_of(constant.code, None) is Type.NONE:
            checker.constants[key] = Type.SOURCES  # which a child can read, and not connect to
        else:
            checker.constants[key] = checker.plain(constant.code, None, f"'{constant.label}'")
    checker.check_rules(grammar.rules)
    return checker.constants


class _Checker:
    def __init__(self) -> None:
        self.constants = dict(TASK_TYPES)
        # By (rule, key) for a rule's own values, and by (symbol, name) for a symbol's attributes.
        self.known: dict[Hashable, Type] = {}

    def check_rules(self, rules: tuple[Rule, ...]) -> None:
        """Type each definition once all that it reads is typed."""
        faults = Faults()
        for rule in rules:
            with faults.gathering():
                self.check_head(rule)
        faults.raise_any()
        blocked: dict[Hashable, list[tuple[Rule, str]]] = defaultdict(list)
        ready = [(r, key) for r in rules for key, d in r.definitions.items() if d.code][::-1]
        while ready:
            rule, key = ready.pop()
            unknown = [s for s in rule.definitions[key].needs if not self.lookup(rule, s)]
            if unknown:
                blocked[_entry(rule, unknown[0])].append((rule, key))
                continue
            with faults.gathering():
                self.check_definition(rule, key)
                ready += blocked.pop((rule, key), [])
                if key in rule.attributes:
                    ready += blocked.pop((rule.symbol, key), [])
        faults.raise_any()
        for rule, key in chain.from_iterable(blocked.values()):
            definition = rule.definitions[key]
            message = (
                f"'{definition.label}' is circular: no rule gives a value for it to start from"
            )
            raise Fault(definition.at, message)

    def check_head(self, rule: Rule) -> None:
        if rule.weight:
            self.expect(rule.weight, rule, Type.NUMBER, "a rule's weight")
        for gene in rule.genes:
            kind = Type.NUMBER
            if gene.kind == "choice":
                kind = self.plain(gene.arguments[0], None, "a gene")
            for argument in gene.arguments:
                self.expect(argument, None, kind, f"each argument of this {gene.kind}(...)")
            self.known[rule, gene_key(gene.name)] = kind
        for child in rule.children:
            if child.repeat:
                self.expect(child.repeat, rule, Type.NUMBER, "the count of a repeat")

    def check_definition(self, rule: Rule, key: str) -> None:
        _, label, code, _ = rule.definitions[key]
        assert code
        if key in PORTS:
            kind = Type.SOURCES if key == "outputs" else Type.NEURONS
            self.expect(code, rule, kind, f"the port '{label}'")
        elif key in rule.connects:
            self.expect(code, rule, Type.CONNECTIONS, "what is added to 'connections'")
        elif INHERITED in key:
            self.hold(code, rule, self.constants[key[key.index(INHERITED) :]], f"'{label}'")
        elif key in rule.attributes:
            found = self.known[rule, key] = self.plain(code, rule, f"the attribute '{label}'")
            agreed = self.known.setdefault((rule.symbol, key), found)
            self.hold(code, rule, agreed, f"'{label}', as in the other rules of '{rule.symbol}',")
        else:
            self.known[rule, key] = self.type_of(code, rule)

    def lookup(self, rule: Rule, slot: Slot) -> Type | None:
        if slot.key.startswith(INHERITED):
            return self.constants[slot.key]
        return _BUILT_IN.get(slot.key) or self.known.get(_entry(rule, slot))

    def expect(self, code: Code, rule: Rule | None, expected: Type, what: str) -> Type:
        found = self.type_of(code, rule)
        if not found.fits(expected):
            wanted = "a number or " * (expected is Type.WEIGHT) + expected.value
            raise Fault(code.at, f"{what} must be {wanted}, but this is {found.value}")
        return found

    def hold(self, code: Code, rule: Rule, expected: Type, what: str) -> None:
        if not (expected is Type.NUMBER and self.type_of(code, rule) is Type.WEIGHT):
            self.expect(code, rule, expected, what)

    def plain(self, code: Code, rule: Rule | None, what: str) -> Type:
        found = self.type_of(code, rule)
        if found not in (*PLAIN_TYPES, Type.WEIGHT):
            raise Fault(
                code.at,
                f"{what} may hold a number, {'a weight, ' * bool(rule)}a truth value or an "
                f"activation, but this is {found.value}",
            )
        return Type.NUMBER if found is Type.WEIGHT else found

    def type_of(self, code: Code, rule: Rule | None) -> Type:
        match code:
            case Literal():
                return code.type
            case Constant():
                return self.constants[code.name]
            case Read():
                if code.which:
                    self.expect(code.which, rule, Type.NUMBER, "an index")
                found = self.lookup(rule, code.slot) if rule else None
                assert found
                return found
            case Apply():
                return self.type_of_call(code, rule)
            case Variable():
                return Type.NUMBER
            case Loop():
                for bound in code.bounds:
                    self.expect(bound, rule, Type.NUMBER, "each argument of 'range'")
                if code.operator == "+":
                    return self.expect(code.value, rule, Type.WEIGHT, "what is summed")
                return self.expect(code.value, rule, Type.SET, "without sum(...), a loop's value")
            case Choose():
                self.expect(code.test, rule, Type.TRUTH, "the test of an 'if'")
                a, b = self.type_of(code.value, rule), self.type_of(code.otherwise, rule)
                if joined := a.join(b):
                    return joined
                raise Fault(code.at, f"this 'if' gives {a.value} one way and {b.value} the other")
            case Fold():
                result = self.type_of(code.first, rule)
                for at, symbol, operand in code.rest:
                    result = _operator_type(at, symbol, result, self.type_of(operand, rule))
                return result

    def type_of_call(self, call: Apply, rule: Rule | None) -> Type:
        function, found = call.function, []
        for argument, (name, kind) in zip(call.arguments, function.each(), strict=False):
            if argument:
                found.append(self.expect(argument, rule, kind, _as_written(function, name)))
        if function.lifted and Type.WEIGHT in found:
            return Type.WEIGHT
        return function.result or found[0]


def _as_written(function: Function, parameter: str) -> str:
    """An argument, in words that the user would know it by."""
    if function.name == ACTIVATE:
        return "what is called" if parameter == "f" else "the argument of an activation"
    if function.name.startswith("["):
        return "what is indexed" if parameter == "set" else "an index"
    if not function.name.isidentifier() or function.name == "not":
        return f"an operand of '{function.name}'"
    if function.lifted or len(function.parameters) == 1:
        return f"an argument of '{function.name}'"
    return f"'{parameter}' of '{function.name}'"


def _entry(rule: Rule, slot: Slot) -> Hashable:
    return (rule if slot.owner == OWN else rule.children[slot.owner].symbol), slot.key


def _operator_type(at: Position, symbol: str, left: Type, right: Type) -> Type:
    joined = left.join(right)
    if joined is Type.NUMBER and symbol in ARITHMETIC:
        return Type.NUMBER
    if joined is Type.WEIGHT and symbol in LIFTED:
        return Type.WEIGHT
    if (
        (joined is Type.NUMBER and symbol in ORDERINGS)
        or (joined in PLAIN_TYPES and symbol in EQUALITIES)
        or (joined is Type.TRUTH and symbol in ("and", "or"))
    ):
        return Type.TRUTH
    if joined and joined.fits(Type.SET):
        if symbol in ("|", "-"):
            return joined if symbol == "|" else left
        if symbol == "+":
            raise Fault(at, "sets are united with '|', not '+'")
    raise Fault(at, f"'{symbol}' cannot combine {left.value} and {right.value}")
