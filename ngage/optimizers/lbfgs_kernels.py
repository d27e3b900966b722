"""The loss of all the examples with its exact gradient, and L-BFGS on that, compiled."""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.activations import softmax_terms
from ngage.engine.batch import WIDE
from ngage.engine.denormals import flush_denormals, restore_denormals
from ngage.engine.elementary import exp, log
from ngage.engine.formulas import Formulas, compute_weights, pass_gradients
from ngage.engine.interpreter import advance, rewind
from ngage.engine.jit import inlined, kernel
from ngage.engine.program import Indices, Program
from ngage.engine.reverse import add_gradient, backward
from ngage.engine.simd import (
    Float32s,
    Rows,
    Vector,
    as_rows,
    filled,
    lane_sum,
    skip,
    stretched,
    where,
)
from ngage.network import Floats

_MEMORY = 16  # of past steps
_ARMIJO, _SHORTEST_STEP = 1e-4, 1e-6
_LEAST_ERROR = 1e-9
# It has converged when so many steps have gained less than this, in nats over all the examples.
_STEPS_TO_GAIN, _LEAST_GAIN = 12, 0.1


class Objective(NamedTuple):
    """An episode has a lane for each window of a sequence, or a frame for each WIDE rows."""

    program: Program
    formulas: Formulas
    places: Indices  # for each of the program's weights, its place among those searched, or -1
    decays: Floats  # for each of those
    weights: Float32s  # the program's
    gradients: Float32s
    tape: Float32s  # (episodes, the program's depth + steps, rows, WIDE), with its inputs set
    adjoints: Float32s  # as for one episode
    targets: Float32s  # (episodes, steps, outputs, WIDE); NaN where there is none
    steps: int  # in an episode
    known: int  # targets, each of all the outputs
    logits: bool


@inlined
def _inject(objective: Objective, now: Rows, adjoints: Rows, targets: Rows, logits: Rows) -> Vector:
    """Set the loss's derivative at the outputs, and give the loss."""
    outputs, loss = objective.program.outputs, filled(now[0], 0.0)
    largest, total = loss, loss
    if objective.logits:
        for column, row in enumerate(outputs):
            logits[column] = now[row]
        largest, total = softmax_terms(logits, len(outputs), 1)
    for column, row in enumerate(outputs):
        value, target = now[row], targets[column]
        if objective.logits:
            own = target * (log(total) + largest - value)
            error = exp(value - largest) / total - target
        else:
            error = value - target
            own = error * error * 0.5
        loss += where(target > -math.inf, own, 0.0)
        adjoints[row] += where(target > -math.inf, error, 0.0)
    return loss


@inlined
def _total_loss(objective: Objective) -> float:
    program, steps = objective.program, objective.steps
    frame, outputs = len(program.initial), len(program.outputs)
    span, past = (program.depth + steps) * frame, program.depth * frame
    shares, targets = as_rows(objective.adjoints, WIDE), as_rows(objective.targets, WIDE)
    weights = stretched(as_rows(objective.weights, 1), shares)
    gradients = stretched(as_rows(objective.gradients, 1), shares)
    total = 0.0
    for episode in range(len(objective.tape) // (span * WIDE)):
        tape = skip(as_rows(objective.tape, WIDE), episode * span)
        rewind(program, tape)
        for step in range(program.depth + steps):
            for row in range(step * frame + program.inputs, (step + 1) * frame):
                shares[row] = 0.0
        for step in range(steps):
            advance(program, weights, skip(tape, past + step * frame))
        loss = filled(shares[0], 0.0)
        for step in range(steps - 1, -1, -1):
            now, adjoints = skip(tape, past + step * frame), skip(shares, past + step * frame)
            wanted = skip(targets, (episode * steps + step) * outputs)
            loss += _inject(objective, now, adjoints, wanted, skip(shares, span))
            backward(program, weights, now, adjoints)
        now, adjoints = skip(tape, span - frame), skip(shares, span - frame)
        for index in range(len(program.tiles)):
            add_gradient(program, program.tiles[index], gradients, now, adjoints, steps)
        total += lane_sum(loss)
    return total


@kernel()
def measure(objective: Objective, point: Floats, gradient: Floats) -> float:
    """Minus the log of the posterior for one example, in nats. It also fills in the gradient.

    For squared errors the noise's variance is the mean one, so the prior weighs the same against
    any closeness of fit.
    """
    mode, places = flush_denormals(), objective.places
    for row in range(len(places)):
        objective.gradients[row] = 0
        if places[row] >= 0:
            objective.weights[row] = point[places[row]]
    if len(objective.formulas.steps):
        compute_weights(objective.formulas, objective.weights, 1)
    loss, scale = _total_loss(objective) / objective.known, 1 / objective.known
    if len(objective.formulas.steps):
        pass_gradients(objective.formulas, objective.gradients, 1)
    restore_denormals(mode)
    if not objective.logits:
        outputs = len(objective.program.outputs)
        variance = 2 * loss / outputs + _LEAST_ERROR
        loss, scale = outputs * math.log(variance) / 2, scale / variance
    for at in range(len(point)):
        gradient[at] = objective.decays[at] * point[at]
        loss += gradient[at] * point[at] / 2
    for row in range(len(places)):
        if places[row] >= 0:
            gradient[places[row]] += scale * objective.gradients[row]
    return loss if math.isfinite(loss + _dot(gradient, gradient)) else math.inf


@inlined
def _dot(a: Floats, b: Floats) -> float:
    even = odd = 0.0  # two sums, since each addition waits for the last
    for at in range(0, len(a) - 1, 2):
        even, odd = even + a[at] * b[at], odd + a[at + 1] * b[at + 1]
    return float(even + odd + (a[-1] * b[-1] if len(a) % 2 else 0.0))


@inlined
def _set(target: Floats, a: Floats, factor: float, b: Floats) -> None:
    for at in range(len(target)):
        target[at] = a[at] + factor * b[at]


@inlined
def _direct(uphill: Floats, moves: Floats, changes: Floats, factors: Floats, taken: int) -> None:
    """From a gradient to the quasi-Newton step: Nocedal and Wright's algorithm 7.4."""
    rhos, alphas, oldest = factors[0], factors[1], max(0, taken - _MEMORY)
    for step in range(taken - 1, oldest - 1, -1):
        at = step % _MEMORY
        alphas[at] = rhos[at] * _dot(moves[at], uphill)
        _set(uphill, uphill, -alphas[at], changes[at])
    at = (taken - 1) % _MEMORY
    if taken:
        gamma = 1 / (rhos[at] * _dot(changes[at], changes[at]))
    else:
        gamma = 0.1 / max(0.1, math.sqrt(_dot(uphill, uphill)))
    _set(uphill, uphill, gamma - 1, uphill)
    for step in range(oldest, taken):
        at = step % _MEMORY
        _set(uphill, uphill, alphas[at] - rhos[at] * _dot(changes[at], uphill), moves[at])


@inlined
def _search_line(
    objective: Objective, point: Floats, work: Floats, loss: float, most: int
) -> tuple[float, int]:
    """Shorten the step until it gains enough. Gives the trial's loss, and the measures taken."""
    gradient, uphill, trial, after = work[0], work[1], work[2], work[3]
    length, slope = 1.0, _dot(uphill, gradient)
    for done in range(1, most + 1):
        _set(trial, point, -length, uphill)
        excess = measure(objective, trial, after) - loss
        if excess <= -_ARMIJO * length * slope:
            return loss + excess, done
        share = length * slope / (2 * (excess + length * slope))  # to a parabola's lowest point
        length *= min(0.5, share) if share > 0.1 else 0.1
        if length < _SHORTEST_STEP:
            return loss, done
    return loss, most


@kernel()
def minimise(objective: Objective, point: Floats, most: int) -> tuple[float, int, bool]:
    """Move the point, in at `most` so many measures. Gives its loss, those, and if it converged."""
    moves, changes = np.empty((_MEMORY, len(point))), np.empty((_MEMORY, len(point)))
    work, factors = np.empty((4, len(point))), np.empty((2, _MEMORY))
    gradient, uphill, trial, after = work[0], work[1], work[2], work[3]
    loss, done, taken, steps = measure(objective, point, gradient), 1, 0, 0
    mark = loss
    while done < most and loss < math.inf:
        _set(uphill, gradient, 0.0, gradient)
        _direct(uphill, moves, changes, factors, taken)
        found, spent = _search_line(objective, point, work, loss, most - done)
        done += spent
        if not found < loss:
            return loss, done, done < most
        _set(uphill, trial, -1.0, point)
        _set(gradient, after, -1.0, gradient)
        curvature = _dot(uphill, gradient)
        if curvature > 1e-8 * _dot(gradient, gradient):
            at, taken = taken % _MEMORY, taken + 1
            _set(moves[at], uphill, 0.0, uphill)
            _set(changes[at], gradient, 0.0, gradient)
            factors[0, at] = 1 / curvature
        _set(point, trial, 0.0, trial)
        _set(gradient, after, 0.0, after)
        loss, steps = found, steps + 1
        if not steps % _STEPS_TO_GAIN:
            if (mark - loss) * objective.known < _LEAST_GAIN:
                return loss, done, True
            mark = loss
    return loss, done, loss == math.inf
