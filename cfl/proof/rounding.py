"""Carrying a proof over to float64, for strings up to some length.

The invariant bounds each slot, and so each neuron's sum. A sum that fits in 53 bits is exact. Any
other is given noise as large as its rounding can be. z3 then checks that the noisy network stays
within a drift of the exact one that grows with the length, and that its answers are still right.
"""

import math
from fractions import Fraction

import z3

from cfl.proof.circuit import Circuit
from cfl.proof.invariant import Invariant
from cfl.proof.overflow import OVERFLOW
from cfl.proof.terms import (
    ONE,
    ZERO,
    all_of,
    any_of,
    example,
    minus,
    product,
    real,
    term,
    total,
    value_in,
    within,
)
from cfl.proof.threshold import Threshold
from ngage.network import Source

LENGTHS = (10**12, 10**9, 10**7, 10**6, 10**5)
_ROUNDING = Fraction(1, 2**52)  # twice that of one operation, which covers their compounding
_UNDERFLOW = Fraction(1, 2**1000)
_ATTEMPTS = 12


def float64_range(invariant: Invariant, threshold: Threshold) -> int | None:
    """The greatest of `LENGTHS` up to which the network is surely right in float64."""
    for length in LENGTHS:
        sizes = _slot_sizes(invariant, length)
        if sizes is None:
            continue
        errors = _rounding_errors(invariant.system.circuit, [2 * size for size in sizes], length)
        if errors is not None and _tolerates(invariant, threshold, length, sizes, errors):
            return length
    return None


def _slot_sizes(invariant: Invariant, length: int) -> list[Fraction] | None:
    """A bound, of at least 1, on the magnitude of each slot in exact arithmetic."""
    system = invariant.system
    slots = system.variables[system.slots]
    reachable = all_of(
        any_of([region.formula(system.variables) for region in invariant.regions.values()]),
        system.length(system.variables) <= length,
    )
    sizes = []
    for index, slot in enumerate(slots, system.slots.start):
        scale = math.ceil(invariant.samples.rates[index] + abs(system.start[index]))
        for size in (scale, 16 * scale, 4 * scale * length, 256 * scale * length):
            if example(invariant.deadline, reachable, z3.Not(within(slot, Fraction(size)))) is None:
                sizes.append(Fraction(size))
                break
        else:
            return None
    return sizes


def _rounding_errors(
    circuit: Circuit, slot_sizes: list[Fraction], length: int
) -> dict[int, Fraction] | None:
    """The most that rounding can add to each sum that it touches. None if one may overflow."""
    sizes = dict(zip(circuit.slots, slot_sizes, strict=True))
    sizes |= {Source(neuron, 0): ONE for neuron in circuit.inputs}
    errors, inexact = {}, set()
    for neuron, (_, terms) in circuit.units.items():
        products = [(abs(w), math.prod(sizes[s] for s in sources)) for w, sources in terms]
        size = sum(weight * value for weight, value in products)
        largest = sum(max(weight, ONE) * value for weight, value in products)
        if largest > OVERFLOW:
            return None
        operations = len(terms) + max(len(sources) for _, sources in terms)
        errors[neuron] = _power_above(operations * (_ROUNDING * size + _UNDERFLOW * largest))
        places = circuit.places_of_sum(neuron, circuit.places)
        if places > 53 or size * 2 ** int(places) > 2**53:
            inexact.add(neuron)
        bounded = circuit.units[neuron].is_within_one
        sizes[Source(neuron, 0)] = (
            ONE if bounded else Fraction(math.floor(size + errors[neuron]) + 1)
        )
    if not circuit.overflow.is_ruled_out({n: sizes[Source(n, 0)] for n in circuit.units}, length):
        return None
    # A sum also rounds if it reads a value that rounding has moved off its grid.
    while True:
        moved = {neuron for neuron in inexact if not circuit.is_whole(neuron)}
        readers = {
            neuron
            for neuron, unit in circuit.units.items()
            if any(source in moved for w, sources in unit.terms if w for source, _ in sources)
        }
        if readers <= inexact:
            return {neuron: errors[neuron] for neuron in sorted(inexact)}
        inexact |= readers


def _tolerates(
    invariant: Invariant,
    threshold: Threshold,
    length: int,
    sizes: list[Fraction],
    errors: dict[int, Fraction],
) -> bool:
    system, circuit = invariant.system, invariant.system.circuit
    noise = {neuron: real(f"noise{neuron}") for neuron in errors}
    small = all_of([within(noise[neuron], error) for neuron, error in errors.items()])
    # After t symbols, a slot in float64 is within (t + 1) times its drift of the exact one.
    drifts = [ZERO if circuit.is_whole(n) else errors.get(n, ZERO) for n, _ in circuit.slots]
    offsets = [real(f"offset{i}") if drift else ZERO for i, drift in enumerate(drifts)]
    for _ in range(_ATTEMPTS):
        if any(drift * (length + 1) > size for drift, size in zip(drifts, sizes, strict=True)):
            return False  # the errors were worked out for slots of up to twice their sizes
        for move, before, given, after, _ in invariant.transitions:
            steps, later = (total([system.length(values), ONE]) for values in (before, after))
            if move.symbol not in system.letters:  # nothing has been rounded before the opening
                steps = ZERO
            near = [within(o, product(d, [steps])) for o, d in zip(offsets, drifts, strict=True)]
            facts = [given, small, term(later) <= length + 1, *near]
            rounded = [total(pair) for pair in zip(before[system.slots], offsets, strict=True)]
            state, logits = circuit.step(rounded, move.symbol, noise)
            gaps = [minus(*pair) for pair in zip(state, after[system.slots], strict=True)]
            kept = [within(g, product(d, [later])) for g, d in zip(gaps, drifts, strict=True)]
            if (model := example(invariant.deadline, *facts, z3.Not(all_of(kept)))) is not None:
                needs = [abs(value_in(model, gap)) / value_in(model, later) for gap in gaps]
                if any(need and not drift for need, drift in zip(needs, drifts, strict=True)):
                    return False
                drifts = [
                    _power_above(4 * need) if need > drift else drift
                    for need, drift in zip(needs, drifts, strict=True)
                ]
                break
            if threshold.doubt(logits, system.legal(move.to, after), *facts) is not None:
                return False
        else:
            return True
    return False


def _power_above(number: Fraction) -> Fraction:
    """A power of two that is no smaller, which z3 finds easier than a long fraction."""
    return Fraction(2) ** (number.numerator.bit_length() - number.denominator.bit_length() + 1)
