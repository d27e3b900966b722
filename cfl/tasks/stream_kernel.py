"""Equations 5 and 6 of Bodén et al. for a whole population, each on its own order of strings."""

import numpy as np

from ngage.engine.batch import NARROW, Batch, load, prepare, run_sequences
from ngage.engine.jit import inlined, kernel
from ngage.engine.memory import aligned_zeros
from ngage.engine.randomness import Stream, bits
from ngage.engine.simd import Float32s, Rows, Vector, as_rows, where
from ngage.network import Floats, Topology
from ngage.tasks.evaluator import EVALUATING, CompiledEvaluator

LONGEST = 10
_ROUND_STEPS = LONGEST * (LONGEST + 1)
# What a string is worth: every length divides it, so sums are exact and ties are true ties.
_WORTH = 2520
_SHARES = np.array([0] + [_WORTH // n for n in range(1, LONGEST + 1)], np.float32)
_PICKS_A_DRAW = 5  # which divides the strings of a round
_FRACTION = np.uint64(2**48 - 1)


def stream_evaluator(topology: Topology, vectors: int, rounds: int) -> CompiledEvaluator:
    """Score on a stream that has each length `rounds` times."""
    batch = prepare(topology, vectors, decisions=True)
    steps = rounds * _ROUND_STEPS
    rows = (steps + 1) * (1 + 2 * len(topology.inputs))
    return CompiledEvaluator(_score, batch, aligned_zeros(rows * batch.program.lanes), steps)


@inlined
def _deal(lengths: np.ndarray, edges: Float32s, lane: int, stream: Stream) -> None:
    """Shuffle the strings, and mark where the 1s of each begin and end."""
    at, left = np.uint64(lane), np.uint64(len(lengths))
    for _ in range(len(lengths) // _PICKS_A_DRAW):
        drawn = bits(stream) >> np.uint64(16)
        for _ in range(_PICKS_A_DRAW):
            # A fraction of 48 bits: its product's whole part is the pick; the rest is used again.
            drawn = (drawn & _FRACTION) * left
            pick, left = drawn >> np.uint64(48), left - np.uint64(1)
            n = lengths[pick]
            lengths[pick], lengths[left] = lengths[left], n
            run = np.uint64(n) * np.uint64(NARROW)
            edges[at + run] = _SHARES[n]
            at += run + run
            edges[at] = -_SHARES[n]


@inlined
def _write_symbols(edges: Rows, inputs: Rows, steps: int, width: int, stride: int) -> None:
    share = edges[0]
    for step in range(steps):
        symbol = where(share > 0.0, 1.0, share)
        if width == 2:
            inputs[2 * step * stride] = 1.0 - symbol
        inputs[(step * width + width - 1) * stride] = symbol
        share += edges[step + 1]


@inlined
def _collect(edges: Rows, outputs: Rows, steps: int, width: int, stride: int) -> Vector:
    """Sum the shares of the steps that were predicted, and wipe the edges for the next deal."""
    share = total = edges[0]
    for step in range(steps):
        earned = share
        share += edges[step + 1]
        edges[step + 1] = 0.0
        target = where(share > 0.0, 1.0, share)
        for unit in range(width):
            error = outputs[(step * width + width - 1 - unit) * stride] - target
            earned = where(error * error < 0.25, earned, 0.0)
            target = 1.0 - target
        total += earned
    return total


@kernel(EVALUATING)
def _score(
    batch: Batch, data: Float32s, population: Float32s, stream: Stream, scores: Floats
) -> None:
    lanes, width = batch.program.lanes, batch.program.inputs
    size = len(data) // (1 + 2 * width)
    steps, stride = size // lanes - 1, lanes // NARROW
    # Summed over time, the edges give each step's share: what predicting the next symbol earns.
    edges, inputs, outputs = data[:size], data[size : size + size * width], data[-size * width :]
    lengths = np.empty(steps // _ROUND_STEPS * LONGEST, np.uint8)
    for index in range(len(lengths)):
        lengths[index] = 1 + index % LONGEST
    earned = np.empty(lanes, np.float32)

    for first in range(0, len(population), lanes):
        live = min(lanes, len(population) - first)
        # Each narrow vector of lanes has its edges to itself, which keeps them in the L1 cache.
        for start in range(0, live, NARROW):
            own = edges[start * (steps + 1) :]
            for lane in range(min(NARROW, live - start)):
                _deal(lengths, own, lane, stream)
            _write_symbols(
                as_rows(own, NARROW), as_rows(inputs[start:], NARROW), steps, width, stride
            )
        load(batch, population, first, 1)
        run_sequences(batch, inputs, outputs, steps, True)
        for start in range(0, live, NARROW):
            own, predicted = edges[start * (steps + 1) :], as_rows(outputs[start:], NARROW)
            total = _collect(as_rows(own, NARROW), predicted, steps, width, stride)
            as_rows(earned[start:], NARROW)[0] = total
        for lane in range(live):
            scores[first + lane] = earned[lane] / (_WORTH * len(lengths))
