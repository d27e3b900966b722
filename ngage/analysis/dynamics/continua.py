"""Solutions with an eigenvalue of 1: parts of a line or surface, or single degenerate points."""

import numpy as np

from ngage.analysis.dynamics.equation import Equation, Flags
from ngage.network import Floats

_FLAT = 1e-8
_NUDGE = 1e-2
# Rounding smears a degenerate point: the triple root of a logistic neuron, over 1e-5.
_SMEAR = 1e-3
_MAX_SAMPLES = 128
_HALVINGS = 16


def flat_directions(slopes: Floats) -> tuple[Floats, Flags]:
    """For each Jacobian of G(x) - x, a basis (as rows), and which of it is mapped to nothing."""
    _, gains, basis = np.linalg.svd(slopes)
    return basis, gains < _FLAT


def gather(equation: Equation, roots: Floats) -> list[tuple[Floats, Floats]]:
    """One point of each connected set of solutions, with the directions in which the set extends.

    The point is the one found nearest the initial state.
    """
    start = equation.transition.initial[: equation.size]
    roots = roots[np.argsort(np.linalg.norm(roots - start, axis=1), kind="stable")]
    degenerate = flat_directions(equation.linearise(roots)[1])[1].any(axis=1)
    isolated, waiting = roots[~degenerate], roots[degenerate]
    waiting = waiting[:: 1 + len(waiting) // _MAX_SAMPLES]
    found = []
    while len(waiting):
        point, waiting = waiting[0], waiting[1:]
        directions = _extent(equation, point)
        found.append((point, directions))
        waiting = waiting[np.linalg.norm(waiting - point, axis=1) > _SMEAR]
        isolated = isolated[np.linalg.norm(isolated - point, axis=1) > _SMEAR]
        if len(directions):
            waiting = waiting[~_joined(equation, point, waiting)]
            # The end of a line, at the corner of a relu or clamp, looks isolated from outside.
            isolated = isolated[~_joined(equation, point, isolated)]
    return found + [(point, np.empty((0, equation.size))) for point in isolated]


def _extent(equation: Equation, point: Floats) -> Floats:
    """The flat directions along which a nudged point comes to rest without sliding back."""
    basis, flat = flat_directions(equation.linearise(point[np.newaxis])[1])
    directions = basis[0, flat[0]]
    ends, fixed = equation.solve(point + _NUDGE * np.concatenate([directions, -directions]))
    distances = np.linalg.norm(ends - point, axis=1)
    stays = fixed & (distances > _SMEAR) & (distances < 2 * _NUDGE)
    extent: Floats = directions[stays.reshape(2, -1).any(axis=0)]
    return extent


def _joined(equation: Equation, point: Floats, others: Floats) -> Flags:
    """Whether solutions lead from the point to each other one: halve the way, and seek a gap."""
    near, far = np.tile(point, (len(others), 1)), others
    joined = np.ones(len(others), bool)
    for _ in range(_HALVINGS):
        middle, fixed = equation.solve((near + far) / 2)
        joined &= fixed
        first_is_longer = np.linalg.norm(middle - near, axis=1, keepdims=True) > np.linalg.norm(
            far - middle, axis=1, keepdims=True
        )
        near, far = np.where(first_is_longer, near, middle), np.where(first_is_longer, middle, far)
    shrunk = np.linalg.norm(far - near, axis=1) / np.linalg.norm(others - point, axis=1)
    joined &= shrunk < 8 * 0.5**_HALVINGS
    return joined
