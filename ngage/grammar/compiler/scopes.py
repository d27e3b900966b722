"""What the names in an expression mean."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from ngage.errors import counted, suggestion
from ngage.grammar.compiler import syntax
from ngage.grammar.diagnostics import Fault
from ngage.grammar.functions import ACTIVATE, FUNCTIONS, VARIADIC
from ngage.grammar.rules import (
    DERIVED,
    OWN,
    PORTS,
    Apply,
    Child,
    Choose,
    Code,
    Constant,
    Fold,
    Literal,
    Loop,
    Read,
    Slot,
    Variable,
    gene_key,
    inherited_key,
    local_key,
)
from ngage.grammar.values import PLAIN_TYPES, Type
from ngage.network import Activation

TASK_TYPES = {
    "task.inputs": Type.NUMBER,
    "task.fed_back": Type.NUMBER,
    "task.season": Type.NUMBER,
    "task.outputs": Type.NUMBER,
    "task.activation": Type.ACTIVATION,
}
WORDS = {"true": (True, Type.TRUTH), "false": (False, Type.TRUTH), "none": ({}, Type.NONE)}
_LITERALS = WORDS | {activation.value: (activation, Type.ACTIVATION) for activation in Activation}


@dataclass
class Scope:
    """The names in sight. With `params` alone, it is the scope of a constant."""

    params: frozenset[str]
    inherited: frozenset[str] = frozenset()
    genes: frozenset[str] = frozenset()
    lets: frozenset[str] = frozenset()
    own: frozenset[str] = frozenset()  # synthesised attributes
    children: Mapping[str, tuple[int, Child]] = field(default_factory=dict)
    attributes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by symbol
    defining: str | None = None
    sites: Iterator[int] | None = None  # None outside a body
    variables: tuple[str, ...] = ()  # of the loops around, the outermost first

    def resolve(self, expression: syntax.Expression, counting: bool = False) -> Code:
        """`counting` holds directly inside `size(...)`, where a module's insides may be named."""
        at = expression.at
        match expression:
            case syntax.Number():
                return Literal(at, expression.value, Type.NUMBER)
            case syntax.Name():
                return self._name(expression, counting)
            case syntax.Member():
                return self._member(expression, counting)
            case syntax.Chain():
                first = self.resolve(expression.first, counting)
                rest = [(op.at, op.name, self.resolve(x, counting)) for op, x in expression.rest]
                return Fold(at, first, tuple(rest))
            case syntax.Call(function="if"):
                return Choose(at, *[self.resolve(x, counting) for x in expression.arguments])
            case syntax.Loop():
                return self._loop(expression, "|", counting)
            case syntax.Call(function="sum", arguments=(syntax.Loop() as loop,), keywords=()):
                return self._loop(loop, "+", counting=False)
            case syntax.Call(function="sum" | "range"):
                raise Fault(at, f"'{expression.function}' is for loops: sum(e for i in range(n))")
            case syntax.Call():
                return self._call(expression, counting)
        raise TypeError(expression)

    def child(self, alias: syntax.Name) -> tuple[int, Child]:
        if alias.name not in self.children:
            hint = suggestion(alias.name, [*self.children, "task"])
            raise Fault(alias.at, f"there is no child called '{alias.name}' here{hint}")
        return self.children[alias.name]

    def _loop(self, loop: syntax.Loop, operator: str, counting: bool) -> Code:
        over, name = loop.over, loop.variable
        if over.function != "range" or over.keywords or not 1 <= len(over.arguments) <= 3:
            raise Fault(over.at, "a loop runs over range(n), range(start, stop) or with a step too")
        if name.name in (*WORDS, "task"):
            raise Fault(name.at, f"'{name.name}' has a meaning of its own; choose another name")
        zero, one = (Literal(over.at, number, Type.NUMBER) for number in (0.0, 1.0))
        given = list(map(self.resolve, over.arguments))
        bounds = [zero, *given, one] if len(given) == 1 else [*given, one][:3]
        inside = replace(self, variables=(*self.variables, name.name))
        if isinstance(loop.value, syntax.Loop):
            value = inside._loop(loop.value, operator, counting)
        else:
            value = inside.resolve(loop.value, counting)
        return Loop(loop.at, value, tuple(bounds), operator, sum(1 for _ in walk(value)))

    def _name(self, expression: syntax.Name, counting: bool) -> Code:
        at, name = expression.at, expression.name
        outer: Code | None = None
        if name in self.variables:
            return Variable(at, len(self.variables) - 1 - self.variables[::-1].index(name))
        if name in self.genes:
            return Read(at, Slot(OWN, gene_key(name)))
        if name in self.inherited:
            outer = Read(at, Slot(OWN, inherited_key(name)))
        elif name in self.params:
            outer = Constant(at, name)
        elif name in _LITERALS:
            outer = Literal(at, *_LITERALS[name])
        # In `let width = width * 2`, the right side means the outer name.
        for key, names in ((local_key(name), self.lets), (name, self.own)):
            if name in names and not (outer and key == self.defining):
                return Read(at, Slot(OWN, key))
        if outer:
            return outer
        if name in DERIVED and self.sites:
            if not counting:
                raise Fault(at, f"'{name}' is derived, and may only be counted with size({name})")
            return Read(at, Slot(OWN, name))
        if name in self.children:
            raise Fault(
                at, f"'{name}' is a module; name its ports, '{name}.inputs' or '{name}.outputs'"
            )
        hint = suggestion(name, chain(self.variables, *self._names(), _LITERALS))
        in_sight = "genes, " * bool(self.genes) + "inherited attributes, " * bool(self.inherited)
        in_sight += "params" if self.inherited else "earlier params"
        place = "" if self.sites else f" here, where only {in_sight} and 'task' are in sight"
        raise Fault(at, f"'{name}' is not defined{place}{hint}")

    def _member(self, expression: syntax.Member, counting: bool) -> Code:
        at, base, name = expression.at, expression.base, expression.name.name
        if base == syntax.Name(at, "task"):
            if f"task.{name}" not in TASK_TYPES:
                hint = suggestion(name, (key.removeprefix("task.") for key in TASK_TYPES))
                raise Fault(expression.name.at, f"the task has no '{name}'{hint}")
            return Constant(at, f"task.{name}")
        which = None
        if isinstance(base, syntax.Call) and base.function == "[]":
            which = self.resolve(base.arguments[1])
            base = base.arguments[0]
        if not isinstance(base, syntax.Name):
            raise Fault(expression.name.at, "only a child or 'task' can stand before a '.'")
        index, child = self.child(base)
        alias, attributes = child.alias, self.attributes[child.symbol]
        if which and not child.repeat:
            raise Fault(at, f"'{alias}' is one module, not a repeat, so it takes no index")
        if name in DERIVED and not counting:
            raise Fault(
                at,
                f"'{alias}.{name}' is inside the module '{alias}'; "
                "a rule may only connect a child's inputs and outputs",
            )
        if name in PORTS or name in DERIVED:
            return Read(at, Slot(index, name), which)
        if name not in attributes and name not in self.inherited:
            hint = suggestion(name, [*PORTS, *attributes])
            raise Fault(expression.name.at, f"'{child.symbol}' has no attribute '{name}'{hint}")
        if child.repeat and not which:
            raise Fault(at, f"'{alias}' is a repeat; pick one of them, as in '{alias}[0].{name}'")
        return Read(at, Slot(index, name if name in attributes else inherited_key(name)), which)

    def _call(self, call: syntax.Call, counting: bool) -> Code:
        at, name = call.at, call.function
        if name not in FUNCTIONS:
            return self._activation_call(call)
        function = FUNCTIONS[name]
        if not self.sites and (function.result not in PLAIN_TYPES or name == "size"):
            raise Fault(at, f"'{name}' can only be used in a rule's body")
        parameters = list(function.parameters)
        given: list[syntax.Expression | None] = list(call.arguments)
        if len(given) > len(parameters) and name not in VARIADIC:
            most = counted(len(parameters), "argument")
            raise Fault(at, f"{name}({', '.join(parameters)}) takes {most}, not {len(given)}")
        given += [None] * (len(parameters) - len(given))
        for keyword, value in call.keywords:
            if keyword.name not in parameters:
                hint = suggestion(keyword.name, parameters)
                raise Fault(keyword.at, f"{name} has no argument '{keyword.name}'{hint}")
            if given[parameters.index(keyword.name)]:
                raise Fault(keyword.at, f"the argument '{keyword.name}' is given twice")
            given[parameters.index(keyword.name)] = value
        if None in given[: function.required]:
            missing = parameters[given.index(None)]
            raise Fault(at, f"{name}({', '.join(parameters)}) lacks its argument '{missing}'")
        counting = name == "size" or (counting and name in ("[]", "[:]"))
        arguments = [self.resolve(x, counting) if x else None for x in given]
        return Apply(at, function, tuple(arguments), next(self.sites) if self.sites else 0)

    def _activation_call(self, call: syntax.Call) -> Code:
        at, name = call.at, call.function
        if not any(name in names for names in (*self._names(), _LITERALS)):
            hint = suggestion(name, [*filter(str.isidentifier, FUNCTIONS), "sum", *Activation])
            raise Fault(at, f"there is no function '{name}'{hint}")
        if call.keywords or len(call.arguments) != 1:
            raise Fault(at, f"an activation takes one argument, as in {name}(x)")
        arguments = self._name(syntax.Name(at, name), False), self.resolve(call.arguments[0])
        return Apply(at, FUNCTIONS[ACTIVATE], arguments, 0)

    def _names(self) -> tuple[frozenset[str], ...]:
        return self.lets, self.own, self.genes, self.inherited, self.params


def walk(code: Code) -> Iterator[Code]:
    """The code and all its parts."""
    waiting: list[Code | None] = [code]
    while waiting:
        part = waiting.pop()
        if part is None:
            continue
        yield part
        match part:
            case Read():
                waiting.append(part.which)
            case Apply():
                waiting += part.arguments
            case Choose():
                waiting += (part.test, part.value, part.otherwise)
            case Loop():
                waiting += (part.value, *part.bounds)
            case Fold():
                waiting += (part.first, *(operand for _, _, operand in part.rest))
