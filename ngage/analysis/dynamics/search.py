"""Where to start Newton's method, and when to stop trying."""

import numpy as np
from scipy.spatial import KDTree

from ngage.analysis.dynamics.continua import flat_directions
from ngage.analysis.dynamics.equation import JUMPS, LARGEST_STATE, Equation
from ngage.network import Activation, Floats

_MAX_ROUNDS = 16
_MAX_POINTS = 2_000
_SAME = 1e-7


def find_roots(equation: Equation, starts: int) -> tuple[Floats, bool]:
    """Distinct solutions, and whether the search ended with no sign that there are more.

    Rounds go on until they find no new isolated point and the indices add up.
    """
    rng = np.random.default_rng(0)
    roots, isolated, fruitless = np.empty((0, equation.size)), -1, 0
    for _ in range(_MAX_ROUNDS):
        guesses = np.concatenate([_scatter(equation, starts, rng), _between(roots, starts, rng)])
        points, fixed = equation.solve(guesses)
        roots = _distinct(np.concatenate([roots, points[fixed]]))
        slopes = equation.linearise(roots)[1]
        regular = ~flat_directions(slopes)[1].any(axis=1)
        before, isolated = isolated, int(regular.sum())
        fruitless = fruitless + 1 if isolated == before else 0
        patience = 1 if isolated <= 3 else 3  # where there are many, some have tiny basins
        if fruitless >= patience and not (regular.all() and _index_is_wrong(equation, slopes)):
            return roots, True
        if isolated > _MAX_POINTS:
            break
    return roots, False


def _index_is_wrong(equation: Equation, slopes: Floats) -> bool:
    """For a smooth map of a box into itself, the signs of det(I - J) sum to 1 (Lefschetz)."""
    if not set(equation.activations) <= {Activation.LOGISTIC, Activation.TANH} or equation.jumps:
        return False
    return bool(np.linalg.slogdet(-slopes)[0].sum() != 1)


def _scatter(equation: Equation, count: int, rng: np.random.Generator) -> Floats:
    """Points all over the state space, on its faces, and where the network itself goes."""
    shape = (count, equation.size)
    # Overshooting the box puts points on its faces, where saturated fixed points lie.
    points = equation.low + rng.uniform(-0.15, 1.15, shape) * (equation.high - equation.low)
    wide = rng.standard_normal(shape) * 10 ** rng.uniform(-0.5, 3, (count, 1))
    points = equation.clip(np.where(equation.high == LARGEST_STATE, wide, points))
    whole = [activation in JUMPS for activation in equation.activations]
    points[:, whole] = np.round(points[:, whole])
    points[0] = equation.transition.initial[: equation.size]
    stepped, settled = slice(1, count // 4), slice(1, count // 16)
    points[stepped] = equation.clip(equation.image(points[stepped]))
    for _ in range(20):
        # Half steps also settle on a point that repels only by changing sides.
        points[settled] = equation.clip((points[settled] + equation.image(points[settled])) / 2)
    return points


def _between(roots: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Saddles lie between attractors, and repellers between saddles, with small basins."""
    if len(roots) < 2:
        return roots[:0]
    first, second = roots[rng.integers(len(roots), size=(2, count))]
    shares = rng.random(first.shape)
    shares[::2] = shares[::2, :1]  # half on the line between the two, half in the box they span
    points: Floats = first + shares * (second - first)
    return points


def _distinct(points: Floats) -> Floats:
    """The first of each cluster, in their order."""
    scaled = np.arcsinh(points)  # makes the tolerance relative for large values
    firsts = np.sort(np.unique(np.round(scaled / _SAME), axis=0, return_index=True)[1])
    # Rounding alone would split a cluster that lies across a boundary.
    pairs = KDTree(scaled[firsts]).query_pairs(_SAME, p=np.inf, output_type="ndarray")
    return points[np.delete(firsts, pairs[:, 1])]
