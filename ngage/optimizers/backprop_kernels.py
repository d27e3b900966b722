"""The compiled loop of truncated backpropagation through time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.engine.activations import softmax_terms
from ngage.engine.batch import NARROW, WIDE
from ngage.engine.denormals import flush_denormals, restore_denormals
from ngage.engine.elementary import exp
from ngage.engine.formulas import Formulas, compute_weights, pass_gradients
from ngage.engine.gathering import gather
from ngage.engine.interpreter import advance, rewind
from ngage.engine.jit import inlined, kernel
from ngage.engine.program import Indices, Program
from ngage.engine.randomness import Stream, below
from ngage.engine.reverse import add_gradient, backward
from ngage.engine.simd import Float32s, Rows, Vector, as_rows, skip, sqrt, stretched, where
from ngage.tasks.examples import Examples

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba (2015)


class Descent(NamedTuple):
    adam: bool
    rate: float
    decay: float
    interval: int  # steps between updates
    truncation: int  # steps that an error goes back through
    pooled: bool  # the lanes are a minibatch for one individual, not an individual each


class Parameters(NamedTuple):
    population: Float32s  # (individuals, the topology's weights)
    moments: Float32s  # (2, individuals, the topology's weights)
    stream: Stream


class Block(NamedTuple):
    """Individuals side by side: each array is (the program's weights, individuals)."""

    weights: Float32s
    means: Float32s  # Adam's two moments
    squares: Float32s
    gradients: Float32s  # all zero after an update


class Rules(NamedTuple):
    """How each of the program's weights may change."""

    free: Float32s  # 1 where it may, and 0 elsewhere
    decays: Float32s  # 1 where it decays, and 0 elsewhere
    ties: Indices  # (count, 2): a further use of a shared weight, and its first


class Memory(NamedTuple):
    tape: Float32s  # (rows of a whole episode, lanes), as are the adjoints
    adjoints: Float32s
    targets: Float32s  # (outputs, lanes), and then as much again for the predictions
    picks: Indices  # (steps of an episode, lanes): rows of the examples


class TrainingData(NamedTuple):
    program: Program
    recurrent: Program  # only the tiles that an error from a later step can reach
    reached: NDArray[np.bool_]  # which of the program's tiles those are
    examples: Examples
    episodes: int
    descent: Descent
    block: Block
    rules: Rules
    memory: Memory
    formulas: Formulas


@inlined
def _pick_rows(examples: Examples, picks: Indices, stream: Stream, lanes: int) -> None:
    """Draw an episode for each lane, or several end to end."""
    for first in range(0, len(picks), examples.length):
        for lane in range(lanes):
            picks[np.uint64(first), lane] = examples.starts[below(stream, len(examples.starts))]
        for step in range(first + 1, first + examples.length):
            for lane in range(lanes):
                picks[np.uint64(step), lane] = picks[np.uint64(step - 1), lane] + 1


@inlined
def _inject(training: TrainingData, now: Rows, adjoints: Rows, lanes: int) -> None:
    """Add the loss's derivative, which for both losses is a prediction less its target."""
    outputs, targets = training.program.outputs, as_rows(training.memory.targets, lanes)
    predictions = skip(targets, len(outputs))
    for column, row in enumerate(outputs):
        predictions[column] = now[row]
    if training.examples.logits:
        largest, total = softmax_terms(predictions, len(outputs), 1)
        for column in range(len(outputs)):
            predictions[column] = exp(predictions[column] - largest) / total
    for column, row in enumerate(outputs):
        known = targets[column] > -math.inf  # not NaN
        adjoints[row] += where(known, predictions[column] - targets[column], 0.0)


@inlined
def _backpropagate(
    training: TrainingData, last: int, fresh: int, lanes: int, individuals: int
) -> None:
    """Add up the gradient of the errors of the `fresh` steps that end with `last`."""
    program, examples, memory = training.program, training.examples, training.memory
    frame, first = len(program.initial), max(0, last + 1 - training.descent.truncation)
    tape, shares = as_rows(memory.tape, lanes), as_rows(memory.adjoints, lanes)
    weights = stretched(as_rows(training.block.weights, individuals), tape)
    gradients = stretched(as_rows(training.block.gradients, individuals), tape)
    for row in range(first * frame, (last + 1 + program.depth) * frame):
        shares[row] = 0.0
    for back in range(last + 1 - first):
        position = (last - back + program.depth) * frame
        now, adjoints = skip(tape, position), skip(shares, position)
        if back < fresh:
            gather(
                examples.targets, memory.picks[last - back], None, as_rows(memory.targets, lanes)
            )
            _inject(training, now, adjoints, lanes)
        backward(program if back < fresh else training.recurrent, weights, now, adjoints)
    position = (last + program.depth) * frame
    now, adjoints = skip(tape, position), skip(shares, position)
    for index in range(len(program.tiles)):
        frames = last + 1 - first if training.reached[index] else fresh
        add_gradient(program, program.tiles[index], gradients, now, adjoints, frames)


@inlined
def _rule(values: Float32s, row: int, lanes: int, individuals: int) -> Vector:
    """The values for one vector of a block: a lone individual has a weight in each lane."""
    rows = as_rows(values, lanes)
    return rows[row] if individuals == 1 else stretched(as_rows(values, 1), rows)[row]


@inlined
def _compute(training: TrainingData, individuals: int) -> None:
    if len(training.formulas.steps):
        compute_weights(training.formulas, training.block.weights, int(individuals))


@inlined
def _update(training: TrainingData, steps: int, updates: int, lanes: int, individuals: int) -> None:
    descent, block, (free, decays, ties) = training.descent, training.block, training.rules
    if len(training.formulas.steps):
        pass_gradients(training.formulas, block.gradients, int(individuals))
    uses = as_rows(block.gradients, individuals)
    for tie in range(len(ties)):
        uses[ties[tie, 1]] += uses[ties[tie, 0]]
    for tie in range(len(ties)):
        uses[ties[tie, 0]] = uses[ties[tie, 1]]

    weights, gradients = as_rows(block.weights, lanes), as_rows(block.gradients, lanes)
    means, squares = as_rows(block.means, lanes), as_rows(block.squares, lanes)
    share, rate = individuals / (steps * lanes), descent.rate
    if descent.adam:
        rate *= np.sqrt(1 - _BETA_2**updates) / (1 - _BETA_1**updates)
    for row in range(len(block.weights) // lanes):
        direction = gradients[row] * share
        gradients[row] = 0.0
        if descent.decay:
            direction += weights[row] * _rule(decays, row, lanes, individuals) * descent.decay
        if descent.adam:
            means[row] += (direction - means[row]) * (1 - _BETA_1)
            squares[row] += (direction * direction - squares[row]) * (1 - _BETA_2)
            direction = means[row] / (sqrt(squares[row]) + _EPSILON)
        weights[row] -= direction * _rule(free, row, lanes, individuals) * rate
    _compute(training, individuals)


@inlined
def _descend(
    training: TrainingData, stream: Stream, updates: int, lanes: int, individuals: int
) -> int:
    """Show each lane its episodes. Takes, and gives, the count of updates so far."""
    program, examples = training.program, training.examples
    descent, picks = training.descent, training.memory.picks
    mode = flush_denormals()
    frame, tape = len(program.initial), as_rows(training.memory.tape, lanes)
    weights = stretched(as_rows(training.block.weights, individuals), tape)
    rewind(program, tape)
    _compute(training, individuals)
    unapplied = 0
    for episode in range(training.episodes):
        _pick_rows(examples, picks, stream, lanes)
        fresh = 0
        for step in range(len(picks)):
            now = skip(tape, (step + program.depth) * frame)
            gather(examples.inputs, picks[step], None, now)
            advance(program, weights, now)
            fresh, unapplied, ending = fresh + 1, unapplied + 1, step == len(picks) - 1
            due = unapplied == descent.interval or (ending and episode == training.episodes - 1)
            if due or ending or fresh == descent.truncation:
                _backpropagate(training, step, fresh, lanes, individuals)
                fresh = 0
            if due:
                updates += 1
                _update(training, unapplied, updates, lanes, individuals)
                unapplied = 0
    restore_denormals(mode)
    return updates


@inlined
def _copy(kept: Float32s, loaded: Float32s, used: Indices, individuals: int, back: bool) -> None:
    for lane in range(min(individuals, len(kept))):
        for row in range(len(used)):
            there, here = np.uint64(used[row]), np.uint64(row * individuals + lane)
            if back:
                kept[lane, there] = loaded[here]
            else:
                loaded[here] = kept[lane, there]


@inlined
def _load(
    training: TrainingData, parameters: Parameters, first: int, individuals: int, back: bool
) -> None:
    """Copy the individuals from `first` on into the block, or `back` from it."""
    block, used = training.block, training.program.weights
    _copy(parameters.population[first:], block.weights, used, individuals, back)
    if training.descent.adam:
        _copy(parameters.moments[0, first:], block.means, used, individuals, back)
        _copy(parameters.moments[1, first:], block.squares, used, individuals, back)


@inlined
def _train(
    training: TrainingData, parameters: Parameters, updates: int, lanes: int, individuals: int
) -> int:
    after = updates
    for first in range(0, len(parameters.population), individuals):
        _load(training, parameters, first, individuals, False)
        after = _descend(training, parameters.stream, updates, lanes, individuals)
        _load(training, parameters, first, individuals, True)
    return after


@kernel()
def _descend_pooled(training: TrainingData, parameters: Parameters, updates: int) -> int:
    return _train(training, parameters, updates, NARROW, 1)


@kernel()
def _descend_narrow(training: TrainingData, parameters: Parameters, updates: int) -> int:
    return _train(training, parameters, updates, NARROW, NARROW)


@kernel()
def _descend_wide(training: TrainingData, parameters: Parameters, updates: int) -> int:
    return _train(training, parameters, updates, WIDE, WIDE)


# By the number of individuals in a block. Each is compiled only if it is used.
DESCEND = {1: _descend_pooled, NARROW: _descend_narrow, WIDE: _descend_wide}
