"""An invariant as text."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import z3

from cfl.proof.invariant import Invariant
from cfl.proof.isolation import Deadline
from cfl.proof.region import Fact, Region
from cfl.proof.system import OPENING, System
from cfl.proof.terms import ZERO, Form, all_of, example
from cfl.proof.verdict import UndecidedError
from ngage.analysis.text import signed_sum

_TIDYING_SECONDS = 2


def describe(invariant: Invariant) -> Iterator[str]:
    """A line for each region. Every prefix of a string satisfies at least one."""
    system, deadline = invariant.system, Deadline(_TIDYING_SECONDS)
    names = [f"#{letter}" for letter in system.letters]
    names += [f"k{number + 1}" for number in range(system.language.counters)]
    names += [f"n{neuron}" + "'" * (delay - 1) for neuron, delay in system.circuit.slots]
    for (phase, history, _), region in sorted(invariant.regions.items(), key=lambda r: r[0][:2]):
        if phase != OPENING:
            facts = ", ".join(_text(fact, names) for fact in _essential(region, system, deadline))
            yield f"in phase {phase}{history and f', after {history}'}: {facts}"


def _essential(region: Region, system: System, deadline: Deadline) -> list[Fact]:
    """The facts, less each bound that follows from the others."""
    facts = [(fact, fact.formula(system.variables)) for fact in region.facts()]
    with suppress(UndecidedError):  # the longer list is as true
        for index in reversed(range(len(region.equations), len(facts))):
            others = [formula for _, formula in facts[:index] + facts[index + 1 :]]
            if example(deadline, all_of(others), z3.Not(facts[index][1])) is None:
                del facts[index]
    return [fact for fact, _ in facts]


def _text(fact: Fact, names: list[str]) -> str:
    subject = max(fact.form)
    weight = fact.form[subject]
    relation = "=" if fact.is_equation else "<=" if weight > 0 else ">="
    rest = {index: -w / weight for index, w in fact.form.items() if index != subject}
    return f"{names[subject]} {relation} {_sum(rest, fact.constant / weight, names)}"


def _sum(form: Form, constant: Fraction, names: list[str]) -> str:
    parts = [(weight, names[index]) for index, weight in form.items()]
    parts += [(constant, "")] * (constant != ZERO)
    return signed_sum(parts, _number)


def _number(value: Fraction) -> str:
    is_float = value.denominator > 1 and value < 2**53 and float(value) == value
    return repr(float(value)) if is_float else str(value)
