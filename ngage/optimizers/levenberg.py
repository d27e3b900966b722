"""Levenberg and Marquardt's method, for a task whose loss is a sum of squares.

Each SIMD lane takes one weight a little further, which gives a column of the Jacobian. Then each
lane tries one damping.
"""

import math
from functools import cached_property
from typing import cast

import numpy as np

from ngage.engine.randomness import generator_from
from ngage.engine.rollouts import LANES
from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Floats, Mask, Topology
from ngage.optimizers.algorithm import Algorithm, Arrays, Generations, Halt, Settings, State
from ngage.optimizers.backprop import Backprop
from ngage.optimizers.blas import serial_blas
from ngage.optimizers.individual import Effort
from ngage.optimizers.weights import initialise, kinds_of
from ngage.tasks import Task
from ngage.tasks.protocol import HasResiduals, LeastSquares

MOST_WEIGHTS = 600  # the work of a step grows with their cube
_NUDGE = 1e-7
_DAMPINGS = np.geomspace(1e-10, 30, LANES)  # times the diagonal
_PRECISION = 2.0  # of a Gaussian prior on each connection
_LEAST_GAIN = 0.02  # nats over all the independent cases
_EASY_STEPS = 4


class Levenberg(Algorithm):
    """A generation is one Jacobian and one step.

    A new tree first tries some steps on the task's easy problem, whose minimum is seldom local.
    """

    scores_only = False

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        vector = initialise(self.network, known, 1, 0, rng)[0].astype(np.float64)
        return {"vector": np.nan_to_num(vector), "begun": np.zeros(1, bool)}

    def ask(self, state: State) -> Float32s:
        with np.errstate(over="ignore"):
            return state.arrays["vector"][np.newaxis].astype(np.float32)

    @serial_blas()
    def fused(self, state: State, generations: int, halt: Halt) -> Generations:
        task, rng = cast(HasResiduals, self.task), generator_from(state.stream)
        problem, vector = task.least_squares(rng), state.arrays["vector"]
        done = 0
        if not state.arrays["begun"][0] and (easy := task.least_squares(rng, easy=True)).differs:
            eased, done = self._descend(easy, vector, min(_EASY_STEPS, generations - 1), halt)
            both = np.array([vector, eased])
            vector = both[self._errors(problem, both).argmin()]
        vector, steps = self._descend(problem, vector, generations - done, halt)
        state.arrays["vector"], state.arrays["begun"] = vector, np.ones(1, bool)
        # With no step left to take, the rest of the round is over too.
        effort = Effort(generations, done + steps, (done + steps) * problem.steps)
        # Rounds may see different rows, so their errors tell nothing: each result gets a score.
        return Generations(self.ask(state)[0], 0.0, effort)

    def compile(self, state: State) -> None:
        self.fused(state, 1, lambda: True)

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        if not isinstance(task, HasResiduals):
            raise NgageError("lm is for a series with --horizon, --simulate or --group")
        if settings.population != 1:
            raise NgageError("lm trains one weight vector; leave out --population")

    @classmethod
    def trainable(cls, topology: Topology) -> tuple[int, str | None]:
        return Backprop.trainable(topology)

    def _descend(
        self, problem: LeastSquares, vector: Floats, most: int, halt: Halt
    ) -> tuple[Floats, int]:
        """Towards the most probable weights. Gives them, and the steps taken."""
        done = 0
        while done < most and not (done and halt()):
            done += 1
            # Of very many weights, each step moves those of one part.
            part = slice(done % self._parts, None, self._parts)
            with np.errstate(all="ignore"):
                trials, errors = self._trials(problem, vector, part)
                prior = trials[:, self._free] ** 2 @ self._precisions
                nats = np.nan_to_num(problem.cases * np.log(errors) + prior, nan=1e300) / 2
            if len(trials) == 1:  # it runs away
                vector = np.where(kinds_of(self.network.topology).real, vector / 2, vector)
                continue
            vector = trials[best := nats.argmin()]
            if nats[0] - nats[best] < _LEAST_GAIN:
                break
        return vector, done

    def _trials(self, problem: LeastSquares, vector: Floats, part: slice) -> tuple[Floats, Floats]:
        """The vector itself, and two steps for each damping; and their mean squared errors.

        The second is corrected for the bend that the first shows (Transtrum and Sethna, 2012).
        """
        topology, moved, prior = self.network.topology, self._free[part], self._precisions[part]
        nudged = np.tile(vector, (1 + len(moved), 1))
        nudged[1 + np.arange(len(moved)), moved] += _NUDGE
        residuals = problem.residuals(topology, nudged)
        here, jacobian = residuals[0], residuals[1:]
        jacobian -= here
        jacobian /= _NUDGE
        scale, products = problem.cases / (here @ here + 1e-300), jacobian @ jacobian.T
        curvature, gradient = scale * products + np.diag(prior), jacobian @ here
        if not (np.isfinite(curvature).all() and np.isfinite(gradient).all()):
            return vector[np.newaxis], _mean_squares(here[np.newaxis])
        diagonal = curvature.diagonal()
        units = np.sqrt(diagonal + 1e-9 * diagonal.max(initial=0) + 1e-30)
        values, axes = np.linalg.eigh(curvature / units / units[:, np.newaxis])
        axes, damped = axes / units[:, np.newaxis], values.clip(0) + _DAMPINGS[:, np.newaxis]
        steps = -((scale * gradient + prior * vector[moved]) @ axes / damped) @ axes.T
        straight = np.tile(vector, (LANES, 1))
        straight[:, moved] += steps
        there, bent = problem.residuals(topology, straight), straight.copy()
        bends = np.nan_to_num(there @ jacobian.T - gradient - steps @ products)
        bent[:, moved] -= (scale * bends @ axes / damped) @ axes.T
        errors = _mean_squares(here[np.newaxis]), _mean_squares(there), self._errors(problem, bent)
        return np.vstack([vector, straight, bent]), np.concatenate(errors)

    def _errors(self, problem: LeastSquares, vectors: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _mean_squares(problem.residuals(self.network.topology, vectors))

    @cached_property
    def _free(self) -> np.ndarray:
        return np.flatnonzero(kinds_of(self.network.topology).real)

    @cached_property
    def _parts(self) -> int:
        return 1 + len(self._free) // MOST_WEIGHTS

    @cached_property
    def _precisions(self) -> Floats:
        connecting = [weight for _, _, weight in self.network.topology.connections]
        return np.where(np.isin(self._free, connecting), _PRECISION, 0.0)


def _mean_squares(residuals: Floats) -> Floats:
    errors = np.einsum("ij,ij->i", residuals, residuals) / max(1, residuals.shape[1])
    return np.where(np.isnan(errors), math.inf, errors + 1e-300)
