"""Equations 5 and 6 of Bodén et al. for a whole population, each on its own order of strings."""

import numpy as np

from ngage.engine.batch import NARROW, Batch, load, prepare, run_sequences
from ngage.engine.jit import inlined, kernel
from ngage.engine.randomness import Stream, below
from ngage.engine.simd import Singles, aligned_zeros, as_rows, filled, where
from ngage.network import Floats, Topology
from ngage.tasks.scorer import SCORING, Scorer

LONGEST = 10
_ROUND_STEPS = LONGEST * (LONGEST + 1)
# What a string is worth: every length divides it, so sums are exact and ties are true ties.
_WORTH = 2520
_SHARES = np.array([0] + [_WORTH // n for n in range(1, LONGEST + 1)], np.float32)


def stream_scorer(topology: Topology, rounds: int) -> Scorer:
    """Score on a stream that has each length `rounds` times."""
    batch = prepare(topology, decisions=True)
    steps = rounds * _ROUND_STEPS
    rows = (steps + 1) * (1 + 2 * len(topology.inputs))
    return Scorer(_score, batch, aligned_zeros(rows * batch.program.lanes), steps)


@inlined
def _deal(lengths: np.ndarray, shares: Singles, lane: int, lanes: int, stream: Stream) -> None:
    """Shuffle the strings, and mark where the 1s of each begin and end."""
    step = 0
    for last in range(len(lengths) - 1, -1, -1):
        pick = below(stream, last + 1)
        n = lengths[pick]
        lengths[pick] = lengths[last]
        lengths[last] = n
        shares[np.uint64((step + n) * lanes + lane)] = _SHARES[n]
        step += 2 * n
        shares[np.uint64(step * lanes + lane)] = -_SHARES[n]


@kernel(SCORING)
def _score(
    batch: Batch, data: Singles, population: Singles, stream: Stream, scores: Floats
) -> None:
    lanes, width = batch.program.lanes, batch.program.inputs
    size = len(data) // (1 + 2 * width)
    steps, parts = size // lanes - 1, lanes // NARROW
    # A step's share is what predicting the next symbol there earns: nothing on a 0.
    shares, inputs, outputs = data[:size], data[size : size + size * width], data[-size * width :]
    share_rows, input_rows = as_rows(shares, NARROW), as_rows(inputs, NARROW)
    output_rows = as_rows(outputs, NARROW)
    lengths = np.empty(steps // _ROUND_STEPS * LONGEST, np.uint8)
    for index in range(len(lengths)):
        lengths[index] = 1 + index % LONGEST
    earned = np.empty(lanes, np.float32)

    for first in range(0, len(population), lanes):
        live = min(lanes, len(population) - first)
        for lane in range(live):
            _deal(lengths, shares, lane, lanes, stream)
        for part in range(parts):
            share = filled(share_rows[0], 0.0)
            for step in range(steps + 1):
                share += share_rows[step * parts + part]
                share_rows[step * parts + part] = share
                symbol = where(share > 0.0, 1.0, share)
                input_rows[step * width * parts + part] = 1.0 - symbol
                input_rows[(step * width + width - 1) * parts + part] = symbol

        load(batch, population, first)
        run_sequences(batch, inputs, outputs, steps)

        for part in range(parts):
            total = filled(share_rows[0], 0.0)
            for step in range(steps):
                share = share_rows[step * parts + part]
                share_rows[step * parts + part] = 0.0
                for unit in range(width):
                    row = (step * width + unit) * parts + part
                    error = output_rows[row] - input_rows[row + width * parts]
                    share = where(error * error < 0.25, share, 0.0)
                total += share
            as_rows(earned, NARROW)[part] = total
        for lane in range(live):
            scores[first + lane] = earned[lane] / (_WORTH * len(lengths))
