"""Exact arithmetic on values that are either rationals or z3 terms, and asking z3 about them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import z3

from cfl.proof.isolation import Deadline, context
from cfl.proof.verdict import UndecidedError
from ngage.network import Activation

Value = Any  # a Fraction, or a z3 term of sort Real
Formula = Any  # a bool, or a z3 term of sort Bool
Form = Mapping[int, Fraction]  # a linear form: the coefficient of each variable

ZERO, ONE = Fraction(0), Fraction(1)
_MAX_BITS = 10_000


def term(value: Value) -> Any:
    return z3.RealVal(str(value), context()) if isinstance(value, Fraction) else value


def real(name: str) -> Value:
    return z3.Real(name, context())


def all_of(*facts: Formula | list[Formula]) -> Formula:
    return z3.And(*facts, context())


def any_of(*facts: Formula | list[Formula]) -> Formula:
    return z3.Or(*facts, context())


def total(values: Iterable[Value]) -> Value:
    known, unknown = ZERO, []
    for value in values:
        if not isinstance(value, Fraction):
            unknown.append(value)
        elif value:
            known += value
    if not unknown:
        return _checked(known)
    return z3.Sum([*unknown, term(known)] if known else unknown)


def product(weight: Fraction, factors: Iterable[Value]) -> Value:
    unknown = []
    for factor in factors:
        if not isinstance(factor, Fraction):
            unknown.append(factor)
        elif not factor:
            return ZERO
        elif factor != 1:
            weight *= factor
    if not unknown or not weight:
        return weight
    # A step's value becomes a choice rather than a factor, which keeps the arithmetic linear.
    result, gates = None, []
    for factor in unknown:
        if _is_gate(factor):
            gates.append(factor.arg(0))
        else:
            result = factor if result is None else result * factor
    if result is None:
        result = term(weight)
    elif weight != 1:
        result = term(_checked(weight)) * result
    return z3.If(all_of(gates), result, term(ZERO)) if gates else result


def evaluate(form: Form, values: Sequence[Value]) -> Value:
    return total(product(weight, [values[index]]) for index, weight in form.items())


def _floor(x: Value) -> Value:
    return Fraction(math.floor(x)) if isinstance(x, Fraction) else z3.ToReal(z3.ToInt(x))


# A proof covers these alone. The bounds on rounding and overflow need |f(x)| <= |x| + 1 of each.
EXACT_FORMS: dict[Activation, Callable[[Value], Value]] = {
    Activation.LINEAR: lambda x: x,
    Activation.STEP: lambda x: _choice(x > 0, ONE, ZERO),
    Activation.RELU: lambda x: _choice(x > 0, x, ZERO),
    Activation.CLAMP: lambda x: _choice(x > 1, ONE, _choice(x > 0, x, ZERO)),
    Activation.FLOOR: _floor,
    Activation.ABS: lambda x: _choice(x > 0, x, minus(ZERO, x)),
}


def at_most(x: Value, y: Value) -> Formula:
    return x <= y if isinstance(x, Fraction) and isinstance(y, Fraction) else term(x) <= term(y)


def minus(x: Value, y: Value) -> Value:
    return total([x, product(-ONE, [y])])


def within(x: Value, bound: Value) -> Formula:
    return all_of(term(x) <= term(bound), -term(bound) <= term(x))


def example(deadline: Deadline, *facts: Formula) -> Any:
    """A model of the facts, or None if there is surely none. Raises `UndecidedError`."""
    solver = z3.SimpleSolver(context())
    solver.set(timeout=math.ceil(1000 * min(deadline.left(), 1e6)), ctrl_c=False)
    solver.add(*facts)
    answer = solver.check()
    if answer == z3.unsat:
        return None
    if answer == z3.sat:
        return solver.model()
    deadline.left()
    raise UndecidedError(f"z3 gave no answer: {solver.reason_unknown()}")


def value_in(model: Any, value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    number = model.eval(value, model_completion=True)
    if not z3.is_rational_value(number):
        raise UndecidedError("the network multiplies counts together, which is beyond the proof")
    try:
        return _checked(Fraction(number.as_fraction()))
    except ValueError:  # more digits than Python converts
        raise _too_long() from None


def _choice(test: Formula, yes: Value, no: Value) -> Value:
    if isinstance(test, bool):
        return yes if test else no
    return z3.If(test, term(yes), term(no))


def _is_gate(value: Any) -> bool:
    return bool(
        z3.is_app_of(value, z3.Z3_OP_ITE)
        and value.arg(1).eq(term(ONE))
        and value.arg(2).eq(term(ZERO))
    )


def _checked(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > _MAX_BITS:
        raise _too_long()
    return number


def _too_long() -> UndecidedError:
    return UndecidedError("the network's exact values take too many digits")
