"""The value of one expression. It recurses only as deep as expressions may nest."""

from collections.abc import Callable, Mapping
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
        try:
            return _EVALUATORS[type(code)](self, code, node)  # a pattern would take twice as long
        except Refusal as refusal:
            raise refusal.placed(code.at) from None

    def _choose(self, code: Choose, node: int) -> Any:
        return self.evaluate(code.value if self.evaluate(code.test, node) else code.otherwise, node)

    def _fold(self, code: Fold, node: int) -> Any:
        result = self.evaluate(code.first, node)
        if isinstance(result, dict):
            self.builder.charge(len(result))
            result = result.copy()
        for at, symbol, operand in code.rest:
            if symbol not in ("and", "or"):
                right = self.evaluate(operand, node)
                try:
                    result = self._operate(symbol, result, right)
                except Refusal as refusal:
                    raise refusal.placed(at) from None
            elif result == (symbol == "and"):
                result = self.evaluate(operand, node)
        return result

    def _apply(self, call: Apply, node: int) -> Any:
        function, values = call.function, []
        for place, argument in enumerate(call.arguments):
            if argument:
                values.append(self.evaluate(argument, node))
            else:
                values.append(function.run.__defaults__[place - function.required])  # type: ignore[index]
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


_EVALUATORS: dict[type, Callable[[Evaluator, Any, int], Any]] = {
    Read: lambda self, code, node: self.read(code, node),
    Literal: lambda _self, code, _node: code.value,
    Constant: lambda self, code, _node: self.constants[code.name],
    Variable: lambda self, code, _node: self._variables[code.depth],
    Apply: Evaluator._apply,
    Choose: Evaluator._choose,
    Fold: Evaluator._fold,
    Loop: Evaluator._loop,
}
