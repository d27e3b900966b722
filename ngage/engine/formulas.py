"""Weights that are computed from others, and their gradients, in float32 lanes."""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.activations import ALONE, CODES, activate, activate_alone, slope, slope_alone
from ngage.engine.elementary import exp, log
from ngage.engine.jit import inlined, kernel
from ngage.engine.memory import aligned_zeros
from ngage.engine.per_topology import per_topology
from ngage.engine.program import Indices, assemble
from ngage.engine.simd import Float32s, Vector, absolute, as_rows, filled, floor, where
from ngage.network import Topology
from ngage.network.formulas import NUMBER, OPERATIONS, WEIGHT

_LANES = 16
# The activations keep their own codes. An operation that is missing here fails the import.
_OTHERS = [WEIGHT, *(name for name in OPERATIONS if name not in CODES)]
_STORE, _LOAD, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _EXP, _LOG, _REFLECT = range(
    -len(_OTHERS) - 1, 0
)
_CODES: dict[str, int] = {**dict(zip(_OTHERS, range(_LOAD, 0), strict=True)), **CODES}  # type: ignore[dict-item]


class Formulas(NamedTuple):
    """A step is a code, a result and three operands; or for a load or a store, a weight's row."""

    steps: Indices
    values: Float32s  # (results, lanes), flat, and then as much again for their adjoints


def lay_out(topology: Topology, lanes: int, vectors: int) -> Formulas:
    """For so many vectors of the weights of the topology's program with so many lanes."""
    if not topology.formulas:
        return _NONE
    width = max(_LANES, vectors)
    values = aligned_zeros(2 * len(topology.formulas) * width)
    values.reshape(2, -1, width)[0] = [[formula.number] for formula in topology.formulas]
    return Formulas(_steps(topology, lanes), values)


_NONE = Formulas(np.empty((0, 5), np.int64), np.empty(0, np.float32))


@per_topology
def _steps(topology: Topology, lanes: int) -> Indices:
    used = assemble(topology, lanes).weights.tolist()
    rows = {weight: row for row, weight in enumerate(used)}
    steps = []
    for result, (operation, operands, _) in enumerate(topology.formulas):
        if operation != NUMBER:
            places = (rows[operands[0]],) if operation == WEIGHT else operands
            steps.append((_CODES[operation], result, *(places * 3)[:3]))
    results = (topology.specs[weight].formula for weight in used)
    steps += [(_STORE, result, row, 0, 0) for row, result in enumerate(results) if result >= 0]
    return np.array(steps, np.int64)


@inlined
def _folded(x: Vector, low: Vector, high: Vector) -> Vector:
    """From -1 to 1, and below 0 where `reflect` rises."""
    turns = (x - low) / (high - low)
    return turns - 2.0 * floor(turns * 0.5) - 1.0


@inlined
def _result(code: int, a: Vector, b: Vector, c: Vector) -> Vector:
    if code == _MULTIPLY:
        return a * b
    if code == _ADD:
        return a + b
    if code == _SUBTRACT:
        return a - b
    if code == _DIVIDE:
        return a / b
    if code == _EXP:
        return exp(a)
    if code == _LOG:
        return where(a > 0.0, log(a), where(a <= -1e-45, filled(a, math.nan), a - math.inf))
    if code == _REFLECT:
        return c - absolute(_folded(a, b, c)) * (c - b)
    return activate_alone(code, a) if code in ALONE else activate(code, a)


@inlined
def _slopes(code: int, y: Vector, a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector]:
    """Of the result y, by its first two operands."""
    zero, one = filled(y, 0.0), filled(y, 1.0)
    if code == _MULTIPLY:
        return b, a
    if code == _ADD:
        return one, one
    if code == _SUBTRACT:
        return one, zero - one
    if code == _DIVIDE:
        return one / b, zero - y / b
    if code == _EXP:
        return y, zero
    if code == _LOG:
        return one / a, zero
    if code == _REFLECT:
        return where(_folded(a, b, c) < 0.0, one, -1.0), zero
    return slope_alone(code, a, y) if code in ALONE else slope(code, y), zero


@kernel()
def compute_weights(formulas: Formulas, weights: Float32s, vectors: int) -> None:
    """Fill in the rows of (the program's weights, vectors) that formulas give.

    There is one vector, or one for each lane.
    """
    values, rows = as_rows(formulas.values, _LANES), as_rows(weights, _LANES)
    parts, steps = max(1, vectors // _LANES), formulas.steps
    for step in range(len(steps)):
        code, y, a = steps[step, 0], steps[step, 1] * parts, steps[step, 2] * parts
        b, c = steps[step, 3] * parts, steps[step, 4] * parts
        for part in range(parts):
            if code == _LOAD:
                values[y + part] = filled(values[0], weights[a]) if vectors == 1 else rows[a + part]
            elif code != _STORE:
                values[y + part] = _result(
                    code, values[a + part], values[b + part], values[c + part]
                )
            elif vectors == 1:
                weights[a] = formulas.values[y * _LANES]
            else:
                rows[a + part] = values[y + part]


@kernel()
def pass_gradients(formulas: Formulas, gradients: Float32s, vectors: int) -> None:
    """After `compute_weights`: add the gradients of its results to those of their own weights."""
    shares = formulas.values[len(formulas.values) // 2 :]
    values, adjoints = as_rows(formulas.values, _LANES), as_rows(shares, _LANES)
    parts, steps, rows = max(1, vectors // _LANES), formulas.steps, as_rows(gradients, _LANES)
    for row in range(len(shares) // _LANES):
        adjoints[row] = 0.0
    for step in range(len(steps) - 1, -1, -1):
        code, y, a = steps[step, 0], steps[step, 1] * parts, steps[step, 2] * parts
        b, c = steps[step, 3] * parts, steps[step, 4] * parts
        for part in range(parts):
            share = adjoints[y + part]
            if code == _STORE:
                given = filled(share, gradients[a]) if vectors == 1 else rows[a + part]
                adjoints[y + part] = share + given
            elif code != _LOAD:
                by_a, by_b = _slopes(
                    code, values[y + part], values[a + part], values[b + part], values[c + part]
                )
                adjoints[a + part] += share * by_a
                adjoints[b + part] += share * by_b
            elif vectors == 1:
                gradients[a] += shares[y * _LANES]
            else:
                rows[a + part] += share
