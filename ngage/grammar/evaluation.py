"""The value of one expression. It recurses only as deep as expressions may nest."""

from collections.abc import Mapping
from typing import Any

from ngage.grammar.builder import Builder, Refusal
from ngage.grammar.functions import operate
from ngage.grammar.limits import Caps
from ngage.grammar.rules import Apply, Choose, Code, Constant, Fold, Literal, Read
from ngage.grammar.values import Plain


class Evaluator:
    """Evaluates constant expressions; a subclass that can `read` evaluates all."""

    def __init__(self, constants: Mapping[str, Plain], caps: Caps = Caps()) -> None:  # noqa: B008
        self.constants = constants
        self.builder = Builder(caps)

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
                            result = operate(self.builder, symbol, result, right)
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
        return function.run(self.builder, (node, call.site), *values)
