"""The fixed points of a network under each constant input."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ngage.analysis.dynamics.equation import Equation
from ngage.analysis.dynamics.search import find_roots, gather
from ngage.analysis.text import first_of, listed
from ngage.engine.transition import Transition
from ngage.errors import NgageError, counted
from ngage.network import Floats, Network, NetworkLike

MAX_STATE = 2_000
_DRIFT_STEPS = 500
# A repeated eigenvalue is only good to the square root of the machine's precision.
_TOLERANCE = 1e-6

Complexes = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """A state that a constant input leaves as it is, or one point of a continuum of them.

    With delays above 1 the system's full state is longer than `state`: the older values follow.
    """

    state: Floats  # (neurons,): those that are read with a delay, inputs aside, in file order
    full_state: Floats  # (dim,)
    jacobian: Floats  # (dim, dim)
    eigenvalues: Complexes  # (dim,), by rising real part
    eigenvectors: Complexes  # (dim, dim): column i belongs to eigenvalue i
    directions: Floats  # (k, neurons), along which a continuum extends; k is 0 for a lone point

    @property
    def code(self) -> str:
        return behaviour_code(self.eigenvalues)

    @property
    def short_code(self) -> str:
        """The code, or for a long one a tally such as `2 R2, 14 A1`."""
        parts = re.findall("..", self.code)
        tally = ", ".join(f"{count} {part}" for part, count in Counter(parts).items())
        return self.code if len(parts) <= 6 else tally

    @property
    def leading(self) -> complex:
        """The eigenvalue of largest modulus."""
        return complex(self.eigenvalues[np.abs(self.eigenvalues).argmax()])

    def describe(self, note: str = "") -> str:
        lines = [f"  {self.short_code:<5} at ({listed(self.state)}){note}"]
        lines.append(f"eigenvalues {listed(self.eigenvalues)}")
        if len(self.directions) == 1:
            lines.append(f"on a line of fixed points, here along ({listed(self.directions[0])})")
        elif len(self.directions):
            lines.append(f"on a surface of fixed points, of {len(self.directions)} dimensions")
        return "\n        ".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "state": self.state.tolist(),
            "eigenvalues": _pairs(self.eigenvalues),
            "code": self.code,
            "eigenvectors": _pairs(self.eigenvectors.T),
            "directions": self.directions.tolist(),
        }


@dataclass(frozen=True, eq=False)
class System:
    """A network under one constant input."""

    input: Floats
    neurons: tuple[int, ...]  # those that a state lists
    fixed_points: tuple[FixedPoint, ...]
    settled: bool  # false if the search ended with signs of further fixed points
    drift: Floats | None  # with no fixed point: the steady change of the state a step, if any

    @property
    def name(self) -> str:
        return "input " + ",".join(f"{value:g}" for value in self.input)

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": self.input.tolist(),
            "neurons": list(self.neurons),
            "fixed_points": [point.to_dict() for point in self.fixed_points],
            "settled": self.settled,
            "drift": None if self.drift is None else self.drift.tolist(),
        }

    def describe(self, most: int, main: Collection[FixedPoint | None] = ()) -> str:
        """A summary, and the first `most` fixed points."""
        points = [p.describe(", the main one" * (p in main)) for p in self.fixed_points]
        lines = [self._summary(), *first_of(points, most)]
        if not self.settled:
            lines.append("  The search saw signs of further fixed points; try more --starts.")
        return "\n".join(lines)

    def _summary(self) -> str:
        if self.drift is not None:
            return f"no fixed point; the state drifts by ({listed(self.drift)}) a step"
        sets = sum(len(point.directions) > 0 for point in self.fixed_points)
        lone = len(self.fixed_points) - sets
        parts = [counted(lone, "fixed point")] if lone else []
        if sets:
            parts.append(f"{counted(sets, 'continuous set')} of fixed points")
        return " and ".join(parts) or "no fixed point found"


def fixed_points(
    network: NetworkLike, input: ArrayLike, *, starts: int | None = None
) -> list[FixedPoint]:
    """The fixed points under a constant input of shape (inputs,), in order of their states.

    Raises `NgageError` if the network has no state, or the input does not fit it.
    """
    return list(analyze(network, [input], starts=starts)[0].fixed_points)


def analyze(
    network: NetworkLike, inputs: Iterable[ArrayLike] | None = None, *, starts: int | None = None
) -> list[System]:
    """A system for each input, by default for each of `symbol_rows`.

    `starts` is how many points each round of the search sets out from.
    """
    if starts is not None and not (isinstance(starts, int) and 1 <= starts <= 100_000):
        raise NgageError(f"starts must be a whole number from 1 to 100,000, not {starts!r}")
    network = Network.of(network)
    width = len(network.topology.inputs)
    rows = [_as_row(row, width) for row in (symbol_rows(width) if inputs is None else inputs)]
    transition = Transition(network)
    dim = len(transition.slots)
    if not dim:
        raise NgageError(
            "the network has no recurrence: no neuron but an input is read with a delay, "
            "so there is no state to analyse"
        )
    if dim > MAX_STATE:
        raise NgageError(f"the state has {dim:,} values, past the limit of {MAX_STATE:,}")
    # A start costs the square of the dimension, or more.
    starts = starts or max(8, min(512 * len(transition.neurons), 2048, 1_000_000 // dim**2))
    with np.errstate(all="ignore"):  # far from any fixed point, a network may overflow
        return [_system(Equation(network, transition, row), starts) for row in rows]


def paths(transition: Transition, systems: Sequence[System], steps: int) -> list[Floats]:
    """A trajectory that spends `steps` in each system in turn: (steps + 1, dim) for each."""
    rows = np.repeat([system.input for system in systems], steps, axis=0)
    states = np.vstack([transition.initial, transition.trajectory(rows)])
    return [states[start : start + steps + 1] for start in range(0, len(rows), steps)]


def symbol_rows(width: int) -> Floats:
    """The input for each symbol: 0 and 1 for a single input, and otherwise the one-hot rows."""
    return np.array([[0.0], [1.0]]) if width == 1 else np.eye(max(1, width), width)


def _as_row(values: ArrayLike, width: int) -> Floats:
    try:
        row = np.array(values, np.float64, ndmin=1)
    except TypeError, ValueError:
        raise NgageError(f"an input must be a list of numbers, not {values!r:.60}") from None
    if row.shape != (width,):
        given = counted(len(row), "value") if row.ndim == 1 else f"shape {row.shape}"
        raise NgageError(f"the network has {counted(width, 'input')}, but the input has {given}")
    if not np.isfinite(row).all():
        raise NgageError(f"an input must be finite, not {row.tolist()}")
    return row


def _system(equation: Equation, starts: int) -> System:
    roots, settled = find_roots(equation, starts)
    points = [_fixed_point(equation, *found) for found in gather(equation, roots)]
    points.sort(key=lambda point: point.state.tolist())
    drift = None if points else _drift(equation)
    return System(equation.row, equation.transition.neurons, tuple(points), settled, drift)


def _fixed_point(equation: Equation, state: Floats, directions: Floats) -> FixedPoint:
    full = equation.full_states(state[np.newaxis])
    jacobian = equation.transition.linearise(full, equation.row)[1][0]
    values, vectors = (np.asarray(part, np.complex128) for part in np.linalg.eig(jacobian))
    order = np.argsort(values)
    return FixedPoint(state, full[0], jacobian, values[order], vectors[:, order], directions)


def _drift(equation: Equation) -> Floats | None:
    states = equation.transition.trajectory(np.tile(equation.row, (_DRIFT_STEPS, 1)))
    changes = np.diff(states[-10:, : equation.size], axis=0)
    steady = np.isfinite(changes).all() and np.allclose(changes, changes[-1])
    return changes[-1] if steady and changes[-1].any() else None


def _pairs(values: Complexes) -> Any:
    return np.stack([values.real, values.imag], axis=-1).tolist()


def is_real(eigenvalue: complex) -> bool:
    return abs(eigenvalue.imag) <= _TOLERANCE * abs(eigenvalue)


def behaviour_code(eigenvalues: ArrayLike) -> str:
    """Two characters for each real eigenvalue and each complex pair, by rising real part.

    These are the codes of Bodén et al. (Table 2), for any number of eigenvalues.
    A attracts, R repels, and N (a modulus of 1) does neither. 1 keeps its side of the fixed point,
    2 changes sides at each step, and c rotates.
    """
    parts = []
    for value in np.sort(np.asarray(eigenvalues, np.complex128)).tolist():
        pull = "N" if abs(abs(value) - 1) <= _TOLERANCE else "A" if abs(value) < 1 else "R"
        if is_real(value):
            parts.append(pull + ("2" if value.real < 0 else "1"))
        elif value.imag > 0:
            parts.append(pull + "c")
    return "".join(parts)
