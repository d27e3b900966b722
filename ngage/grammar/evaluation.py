"""The value of one expression. It recurses only as deep as expressions may nest."""

from collections.abc import Mapping
from typing import Any

from ngage.grammar.arithmetic import operate
from ngage.grammar.builder import Builder, Refusal, unite
from ngage.grammar.functions import stride, whole
from ngage.grammar.limits import Caps
from ngage.grammar.rules import Apply, Choose, Code, Constant, Fold, Literal, Loop, Read, Variable
from ngage.grammar.values import Plain

# A call in a loop is another call at each turn. The turns are the higher digits of its number.
_BASE = 2**24


def split_call(number: int) -> tuple[int, tuple[int, ...]]:
    """A call's own number within its rule, and the turn of each loop around it."""
    turns: tuple[int, ...] = ()
    rest, call = divmod(number, _BASE)
    while rest:
        rest, digit = divmod(rest, _BASE)
        turns = (digit - 1, *turns)
    return call, turns


class Evaluator:
    """Evaluates constant expressions; a subclass that can `read` evaluates all."""

    def __init__(self, constants: Mapping[str, Plain], caps: Caps = Caps()) -> None:  # noqa: B008
        self.constants = constants
        self.builder = Builder(caps)
        self._variables: list[float] = []  # of the loops that are running, the outermost first
        self._turns = 0

    def read(self, code: Read, node: int) -> Any:
        raise NotImplementedError

    def evaluate(self, code: Code, node: int = 0) -> Any:
        at = code.at
        try:
            if isinstance(code, Read):  # most are, and this test is quicker than a pattern
                return self.read(code, node)
            match code:
                case Apply():
                    return self._apply(code, node)
                case Literal():
                    return code.value
                case Constant():
                    return self.constants[code.name]
                case Variable():
                    return self._variables[code.depth]
                case Loop():
                    return self._loop(code, node)
                case Choose():
                    branch = code.value if self.evaluate(code.test, node) else code.otherwise
                    return self.evaluate(branch, node)
                case Fold():
                    result = self.evaluate(code.first, node)
                    if isinstance(result, dict):
                        self.builder.charge(len(result))
                        result = result.copy()
                    for at, symbol, operand in code.rest:  # noqa: B007 (a fault is reported `at`)
                        if symbol not in ("and", "or"):
                            right = self.evaluate(operand, node)
                            result = self._operate(symbol, result, right)
                        elif result == (symbol == "and"):
                            result = self.evaluate(operand, node)
                    return result
        except Refusal as refusal:
            raise refusal.placed(at) from None

    def _apply(self, call: Apply, node: int) -> Any:
        function = call.function
        defaults = function.run.__defaults__ or ()
        values = [
            self.evaluate(argument, node) if argument else defaults[place - function.required]
            for place, argument in enumerate(call.arguments)
        ]
        return function.run(self.builder, (node, self._turns + call.site), *values)

    def _operate(self, symbol: str, left: Any, right: Any) -> Any:
        """A binary operator other than `and` and `or`. A set on the left is our own copy."""
        if symbol == "|":
            self.builder.charge(len(right))
            return unite(left, right)
        if isinstance(left, dict):
            self.builder.charge(len(left))
            return {member: value for member, value in left.items() if member not in right}
        return operate(self.builder, symbol, left, right)

    def _loop(self, loop: Loop, node: int) -> Any:
        *ends, step = (self.evaluate(bound, node) for bound in loop.bounds)
        start, stop = (whole(end, "each end of a range") for end in ends)
        self.builder.admit_loop(max(0, -((start - stop) // stride(step))), loop.parts)
        result: Any = {} if loop.operator == "|" else 0.0
        outer = self._turns
        for turn, value in enumerate(range(start, stop, int(step))):
            self._variables.append(float(value))
            self._turns = (outer + turn + 1) * _BASE
            result = self._operate(loop.operator, result, self.evaluate(loop.value, node))
            self._variables.pop()
        self._turns = outer
        return result
