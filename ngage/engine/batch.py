"""Many weight vectors of one topology in float32, one to a SIMD lane: what searches run on."""

from typing import NamedTuple

import numpy as np
from numba import typeof

from ngage.engine.denormals import flush_denormals, restore_denormals
from ngage.engine.interpreter import rewind, run
from ngage.engine.jit import inlined, kernel
from ngage.engine.program import Program, assemble, tape_rows
from ngage.engine.simd import Singles, aligned_zeros, as_rows
from ngage.network import Topology

# Wide vectors hide the latency of a small network; narrow ones keep a larger one in the L1 cache.
WIDE, NARROW = 64, 16
_MOST_WEIGHTS_WIDE = 150


class Batch(NamedTuple):
    """A program and its working memory, for one thread."""

    program: Program
    weights: Singles  # (the program's weights, lanes), flat
    tape: Singles  # (rows, lanes), flat


def prepare(topology: Topology, *, decisions: bool = False) -> Batch:
    wide = len(topology.neurons) + len(topology.connections) <= _MOST_WEIGHTS_WIDE
    program = assemble(topology, WIDE if wide else NARROW, decisions=decisions)
    return Batch(
        program,
        aligned_zeros(len(program.weights) * program.lanes),
        aligned_zeros(tape_rows(program) * program.lanes),
    )


BATCH = typeof(prepare(Topology((), (), (), (), ())))


@inlined
def load(batch: Batch, population: Singles, first: int) -> None:
    """Put the weight vectors from `first` on in the lanes. Spare lanes repeat the last."""
    lanes, used = batch.program.lanes, batch.program.weights
    for lane in range(lanes):
        vector = population[min(first + lane, len(population) - 1)]
        for row in range(len(used)):
            batch.weights[np.uint64(row * lanes + lane)] = vector[np.uint64(used[row])]


@kernel()
def run_sequences(batch: Batch, inputs: Singles, outputs: Singles, steps: int) -> None:
    """Run each lane from the initial state on its own sequence.

    `inputs` is (steps, inputs, lanes) and `outputs` (steps, outputs, lanes), both flat.
    """
    program, weights, tape = batch
    rows = len(tape) // program.lanes
    mode = flush_denormals()
    if program.lanes == WIDE:
        wide = as_rows(tape, WIDE)
        start = rewind(program, wide)
        ends = as_rows(inputs, WIDE), as_rows(outputs, WIDE)
        run(program, as_rows(weights, WIDE), wide, rows, start, ends[0], ends[1], steps)
    else:
        narrow = as_rows(tape, NARROW)
        start = rewind(program, narrow)
        narrow_ends = as_rows(inputs, NARROW), as_rows(outputs, NARROW)
        run(
            program,
            as_rows(weights, NARROW),
            narrow,
            rows,
            start,
            narrow_ends[0],
            narrow_ends[1],
            steps,
        )
    restore_denormals(mode)
