"""Minus the mean loss of each weight vector, compiled."""

import math

import numpy as np

from ngage.engine.activations import log_sum_exp
from ngage.engine.batch import NARROW, Batch, load, prepare, run_sequences
from ngage.engine.jit import inlined, kernel
from ngage.engine.memory import aligned_zeros
from ngage.engine.randomness import Stream
from ngage.engine.simd import Float32s, Rows, Vector, as_rows, filled, skip, where
from ngage.network import Floats, Topology
from ngage.tasks.evaluator import EVALUATING, CompiledEvaluator

# The entries of the data's header, which is one cache line long.
_ROWS, _SPREAD, _LOGITS, _SEQUENCE, _HEADER = 0, 1, 2, 3, 16


def loss_evaluator(
    topology: Topology, vectors: int, inputs: Floats, targets: Floats, logits: bool, sequence: bool
) -> CompiledEvaluator:
    """Each vector has a lane of its own, or `spread` lanes among which the rows are shared."""
    rows = len(inputs)
    batch = prepare(topology, vectors * (1 if sequence else rows))
    lanes = batch.program.lanes
    spread = 1 if sequence or (vectors >= lanes and rows < 4 * lanes) else lanes
    steps = math.ceil(rows / spread)

    tables = (~np.isnan(targets[:, :1]), inputs, targets)
    columns = sum(table.shape[1] for table in tables) + targets.shape[1]  # and then the outputs
    data = aligned_zeros(_HEADER + steps * columns * lanes)
    data[:4], start = (rows, spread, logits, sequence), _HEADER
    for table in tables:  # each as (steps, columns, lanes); rows beyond the last are zero
        padded = np.zeros((steps * spread, table.shape[1]), np.float32)
        padded[:rows] = table
        end = start + steps * table.shape[1] * lanes
        in_lanes = data[start:end].reshape(steps, -1, lanes // spread, spread)
        in_lanes[:], start = padded.reshape(steps, 1, spread, -1).transpose(0, 3, 1, 2), end
    return CompiledEvaluator(_score, batch, data, rows)


@inlined
def _loss(outputs: Rows, targets: Rows, width: int, stride: int, logits: bool) -> Vector:
    total = log_sum_exp(outputs, width, stride) if logits else filled(outputs[0], 0.0)
    for column in range(width):
        output, target = outputs[column * stride], targets[column * stride]
        if logits:
            total -= output * target
        else:
            total += (output - target) * (output - target) * (1 / width)
    return total


@kernel(EVALUATING)
def _score(batch: Batch, data: Float32s, population: Float32s, _: Stream, scores: Floats) -> None:
    lanes, width = batch.program.lanes, len(batch.program.outputs)
    rows, spread, stride = int(data[_ROWS]), int(data[_SPREAD]), lanes // NARROW
    steps = (rows + spread - 1) // spread
    counted = data[_HEADER:]
    inputs = counted[steps * lanes :]
    targets = inputs[steps * lanes * batch.program.inputs :]
    outputs = targets[steps * lanes * width :]
    totals = np.empty(lanes, np.float32)

    for first in range(0, len(population), lanes // spread):
        load(batch, population, first, spread)
        run_sequences(batch, inputs, outputs, steps, data[_SEQUENCE] > 0)
        for start in range(0, lanes, NARROW):
            given, wanted = as_rows(outputs[start:], NARROW), as_rows(targets[start:], NARROW)
            counts = as_rows(counted[start:], NARROW)
            total = filled(counts[0], 0.0)
            for step in range(steps):
                at = step * width * stride
                loss = _loss(skip(given, at), skip(wanted, at), width, stride, data[_LOGITS] > 0)
                total += where(counts[step * stride] > 0.0, loss, 0.0)
            as_rows(totals[start:], NARROW)[0] = total
        for vector in range(min(lanes // spread, len(population) - first)):
            total_loss = 0.0
            for lane in range(vector * spread, (vector + 1) * spread):
                total_loss += totals[lane]
            scores[first + vector] = -total_loss / rows
