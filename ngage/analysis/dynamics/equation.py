"""The equation G(x) = x of a network under one input, and Newton's method on many starts."""

import numpy as np
from numpy.typing import NDArray

from ngage.engine.transition import Transition
from ngage.network import Activation, Floats, Network

Flags = NDArray[np.bool_]

# Far beyond this, adding a small number changes nothing, so a drift would pass for rest.
LARGEST_STATE = 1e9
JUMPS = tuple(each for each in Activation if not each.has_slope)
_ROUNDING = 1e-14
_ITERATIONS = 60
_LEAST_DAMPING = 1e-3
_ENTRIES_AT_ONCE = 4_000_000  # of Jacobians


class Equation:
    """Its unknowns are the state neurons: at rest, each one's whole past equals its present.

    Points are arrays of shape (count, neurons).
    """

    def __init__(self, network: Network, transition: Transition, row: Floats) -> None:
        self.transition, self.row = transition, row
        self.size = len(transition.neurons)
        self.activations = [network.topology.neurons[n].activation for n in transition.neurons]
        bounds = [each.facts.bounds for each in self.activations if each]
        self.low, self.high = np.clip(bounds, -LARGEST_STATE, LARGEST_STATE).T
        self.jumps = any(neuron.activation in JUMPS for neuron in network.topology.neurons)
        self._owners = np.searchsorted(transition.neurons, [n for n, _ in transition.slots])
        self._spread = np.eye(self.size)[self._owners]

    def full_states(self, points: Floats) -> Floats:
        return np.ascontiguousarray(points[:, self._owners])

    def clip(self, points: Floats) -> Floats:
        """The nearest points that the neurons can reach."""
        return np.fmin(np.fmax(points, self.low), self.high)

    def image(self, points: Floats) -> Floats:
        return self.transition.step(self.full_states(points), self.row)[0][:, : self.size]

    def linearise(self, points: Floats) -> tuple[Floats, Floats]:
        """The residuals G(x) - x, and their Jacobians. Where either overflows, inf and 0."""
        if len(points) > max(1, _ENTRIES_AT_ONCE // len(self._owners) ** 2):
            halves = [self.linearise(half) for half in np.array_split(points, 2)]
            return np.concatenate([h[0] for h in halves]), np.concatenate([h[1] for h in halves])
        images, slopes = self.transition.linearise(self.full_states(points), self.row)
        if len(self._owners) > self.size:
            slopes = slopes[:, : self.size] @ self._spread
        residuals, slopes = images[:, : self.size] - points, slopes - np.eye(self.size)
        if not np.isfinite(residuals.sum() + slopes.sum()):
            broken = ~np.isfinite(residuals.sum(axis=1) + slopes.sum(axis=(1, 2)))
            residuals[broken], slopes[broken] = np.inf, 0.0
        return residuals, slopes

    def solve(self, starts: Floats) -> tuple[Floats, Flags]:
        """Where damped Newton ends from each start, and whether that is a fixed point."""
        points = self.clip(starts)
        residuals, slopes = self.linearise(points)
        errors, moves = _lengths(residuals), _newton_moves(residuals, slopes)
        damping, active = np.ones(len(points)), np.arange(len(points))
        for _ in range(_ITERATIONS):
            moving = _lengths(moves[active]) > _ROUNDING * (1 + _lengths(points[active]))
            active = active[moving & (damping[active] > _LEAST_DAMPING)]
            if not active.size:
                break
            trials = self.clip(points[active] + damping[active, None] * moves[active])
            residuals, slopes = self.linearise(trials)
            trial_errors = _lengths(residuals)
            better = trial_errors < errors[active]
            damping[active] = np.minimum(1, damping[active] * np.where(better, 2, 0.25))
            taken = active[better]
            points[taken], errors[taken] = trials[better], trial_errors[better]
            moves[taken] = _newton_moves(residuals[better], slopes[better])
        # Damping can creep up to a jump that has no fixed point; a whole move falls over the edge.
        points = self.clip(points + moves)
        residuals, slopes = self.linearise(points)
        terms = np.abs(points) + np.einsum("nij,nj->ni", np.abs(slopes), np.abs(points))
        return points, np.all(np.abs(residuals) <= 10 * _ROUNDING * (1 + terms), axis=1)


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ni,ni->n", vectors, vectors))
    return lengths


def _newton_moves(residuals: Floats, slopes: Floats) -> Floats:
    """Newton's moves; where the Jacobian is singular, the shortest that do most good."""
    residuals = np.where(np.isfinite(residuals), residuals, 0.0)
    # Solving for a second, arbitrary vector shows up a singular matrix far faster than an SVD.
    probe = np.broadcast_to(np.cos(np.arange(residuals.shape[1])), residuals.shape)
    sides = np.stack([-residuals, probe], axis=2)
    try:
        solutions = np.linalg.solve(slopes, sides)
    except np.linalg.LinAlgError:  # one exactly singular matrix fails the whole batch
        solutions, regular = np.full_like(sides, np.inf), np.linalg.slogdet(slopes)[0] != 0
        solutions[regular] = np.linalg.solve(slopes[regular], sides[regular])
    moves, singular = solutions[..., 0], ~(_lengths(solutions[..., 1]) < 1e10)
    if singular.any():
        left, gains, right = np.linalg.svd(slopes[singular])
        gains[gains <= _ROUNDING * np.maximum(1, gains[:, :1])] = np.inf
        along = np.einsum("nij,ni->nj", left, -residuals[singular]) / gains
        moves[singular] = np.einsum("nj,njk->nk", along, right)
    return moves
