"""The compiled loop of truncated backpropagation through time."""

from typing import NamedTuple

import numpy as np

from ngage.engine.activations import exp, softmax_terms
from ngage.engine.batch import NARROW, WIDE
from ngage.engine.denormals import flush_denormals, restore_denormals
from ngage.engine.interpreter import advance, rewind
from ngage.engine.jit import inlined, kernel
from ngage.engine.program import Indices, Program
from ngage.engine.randomness import Stream, below
from ngage.engine.reverse import retreat
from ngage.engine.simd import Rows, Singles, as_rows, lane_sum, skip, sqrt
from ngage.tasks.examples import Examples

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba (2015)


class Descent(NamedTuple):
    adam: bool
    rate: float
    decay: float
    interval: int  # steps between updates
    truncation: int  # steps that an error goes back through
    pooled: bool  # the lanes are a minibatch for one learner, not a learner each


class Block(NamedTuple):
    """As many learners as there are lanes, each array (weights, lanes); or one, each (weights,)."""

    weights: Singles
    free: Singles  # 1 where a weight may change, and 0 elsewhere
    decays: Singles  # 1 where a weight decays, and 0 elsewhere
    means: Singles  # Adam's two moments
    squares: Singles
    sums: Singles  # the gradient, between passes all zero


class Memory(NamedTuple):
    weights: Singles  # (the program's weights, lanes), as are the gradients
    gradients: Singles
    tape: Singles  # (rows of a whole episode, lanes), as are the adjoints
    adjoints: Singles
    targets: Singles  # (outputs, lanes), and then as much again for the predictions
    starts: Indices  # (lanes,)


class Lesson(NamedTuple):
    program: Program
    recurrent: Program  # only the tiles that an error from a later step can reach
    examples: Examples
    episodes: int
    descent: Descent
    block: Block
    memory: Memory


@inlined
def _load(lesson: Lesson, lanes: int) -> None:
    program, descent, block, memory = lesson.program, lesson.descent, lesson.block, lesson.memory
    loaded, own = as_rows(memory.weights, lanes), as_rows(block.weights, lanes)
    for row, index in enumerate(program.weights):
        if descent.pooled:
            loaded[row] = block.weights[np.uint64(index)]
        else:
            loaded[row] = own[index]


@inlined
def _gather(table: Singles, starts: Indices, step: int, rows: Singles, lanes: int) -> None:
    """Give each lane its episode's row of a table."""
    for lane in range(lanes):
        row = np.uint64(starts[lane] + step)
        for column in range(table.shape[1]):
            rows[np.uint64(column * lanes + lane)] = table[row, column]


@inlined
def _inject(lesson: Lesson, now: Rows, adjoints: Rows, lanes: int) -> None:
    """Add the loss's derivative, which for both losses is a prediction less its target."""
    outputs, targets = lesson.program.outputs, as_rows(lesson.memory.targets, lanes)
    predictions = skip(targets, len(outputs))
    for column, row in enumerate(outputs):
        predictions[column] = now[row]
    if lesson.examples.logits:
        largest, total = softmax_terms(predictions, len(outputs), 1)
        for column in range(len(outputs)):
            predictions[column] = exp(predictions[column] - largest) / total
    for column, row in enumerate(outputs):
        adjoints[row] += predictions[column] - targets[column]


@inlined
def _backpropagate(lesson: Lesson, last: int, fresh: int, lanes: int) -> None:
    """Add up the gradient of the errors of the `fresh` steps that end with `last`."""
    program, examples, memory = lesson.program, lesson.examples, lesson.memory
    frame, first = len(program.initial), max(0, last + 1 - lesson.descent.truncation)
    tape, shares = as_rows(memory.tape, lanes), as_rows(memory.adjoints, lanes)
    weights, gradients = as_rows(memory.weights, lanes), as_rows(memory.gradients, lanes)
    for row in range(first * frame, (last + 1 + program.depth) * frame):
        shares[row] = 0.0
    for back in range(last + 1 - first):
        position = (last - back + program.depth) * frame
        now, adjoints = skip(tape, position), skip(shares, position)
        if back < fresh:
            _gather(examples.targets, memory.starts, last - back, memory.targets, lanes)
            _inject(lesson, now, adjoints, lanes)
        retreat(program if back < fresh else lesson.recurrent, weights, gradients, now, adjoints)


@inlined
def _update(lesson: Lesson, steps: int, updates: int, lanes: int) -> None:
    program, descent, block, memory = lesson.program, lesson.descent, lesson.block, lesson.memory
    gradients, sums = as_rows(memory.gradients, lanes), as_rows(block.sums, lanes)
    for row, index in enumerate(program.weights):
        if descent.pooled:
            block.sums[np.uint64(index)] += lane_sum(gradients[row])
        else:
            sums[index] += gradients[row]
        gradients[row] = 0.0

    weights, free = as_rows(block.weights, lanes), as_rows(block.free, lanes)
    means, squares = as_rows(block.means, lanes), as_rows(block.squares, lanes)
    decays = as_rows(block.decays, lanes)
    share, rate = 1 / (steps * (lanes if descent.pooled else 1)), descent.rate
    if descent.adam:
        rate *= np.sqrt(1 - _BETA_2**updates) / (1 - _BETA_1**updates)
    for row in range(len(block.weights) // lanes):
        direction = sums[row] * share + weights[row] * decays[row] * descent.decay
        sums[row] = 0.0
        if descent.adam:
            means[row] += (direction - means[row]) * (1 - _BETA_1)
            squares[row] += (direction * direction - squares[row]) * (1 - _BETA_2)
            direction = means[row] / (sqrt(squares[row]) + _EPSILON)
        weights[row] -= direction * free[row] * rate


@inlined
def _descend(lesson: Lesson, stream: Stream, updates: int, lanes: int) -> int:
    """Show each lane its episodes. Takes, and gives, the count of updates so far."""
    program, _, examples, episodes, descent, _, memory = lesson
    mode = flush_denormals()
    frame, tape = len(program.initial), as_rows(memory.tape, lanes)
    rewind(program, tape)
    _load(lesson, lanes)
    unapplied = 0
    for episode in range(episodes):
        for lane in range(lanes):
            memory.starts[lane] = examples.starts[below(stream, len(examples.starts))]
        fresh = 0
        for step in range(examples.length):
            position = (step + program.depth) * frame
            _gather(examples.inputs, memory.starts, step, memory.tape[position * lanes :], lanes)
            advance(program, as_rows(memory.weights, lanes), skip(tape, position))
            fresh, unapplied, ending = fresh + 1, unapplied + 1, step == examples.length - 1
            due = unapplied == descent.interval or (ending and episode == episodes - 1)
            if due or ending or fresh == descent.truncation:
                _backpropagate(lesson, step, fresh, lanes)
                fresh = 0
            if due:
                updates += 1
                _update(lesson, unapplied, updates, lanes)
                _load(lesson, lanes)
                unapplied = 0
    restore_denormals(mode)
    return updates


@kernel()
def _descend_narrow(lesson: Lesson, stream: Stream, updates: int) -> int:
    return _descend(lesson, stream, updates, NARROW)


@kernel()
def _descend_wide(lesson: Lesson, stream: Stream, updates: int) -> int:
    return _descend(lesson, stream, updates, WIDE)


# By number of lanes. Each is compiled only if it is used.
DESCEND = {NARROW: _descend_narrow, WIDE: _descend_wide}
