"""Many weight vectors of one topology in float64, each keeping its state: for closed loops.

Python code runs between the steps and takes most of the time, so SIMD lanes would gain little.
Without them a finished episode costs nothing, and every figure is that of `Network.step`.
"""

import numpy as np

from ngage.engine.interpreter import UNSTARTED, rewind, run
from ngage.engine.jit import kernel
from ngage.engine.program import Indices, Program, assemble, tape_rows
from ngage.engine.simd import as_rows
from ngage.network import Floats, Topology


@kernel()
def _advance(
    program: Program,
    weights: Floats,
    tapes: Floats,
    positions: Indices,
    members: Indices,
    inputs: Floats,
    outputs: Floats,
) -> None:
    for member in members:
        tape = as_rows(tapes[member], 1)
        if positions[member] == UNSTARTED:
            positions[member] = rewind(program, tape)
        positions[member] = run(
            program,
            as_rows(weights[member], 1),
            tape,
            tapes.shape[1],
            positions[member],
            as_rows(inputs[member % len(inputs)], 1),
            as_rows(outputs[member], 1),
            inputs.shape[1],
            True,
        )


class NetworkBatch:
    """`weights` is (members, the topology's weights)."""

    def __init__(self, topology: Topology, weights: Floats) -> None:
        self._program = program = assemble(topology, lanes=1)
        self._weights = np.ascontiguousarray(topology.completed(weights)[:, program.weights])
        self._tapes = np.empty((len(weights), tape_rows(program)))
        self._positions = np.full(len(weights), UNSTARTED, np.int64)
        self._everyone = np.arange(len(weights), dtype=np.int64)
        self.steps = 0

    def advance(self, inputs: Floats, members: Indices | None = None) -> Floats:
        """(members or 1, steps, inputs) -> (members, steps, outputs); 0 for those left out."""
        members = self._everyone if members is None else members
        rows = np.array(inputs, np.float64, order="C")
        outputs = np.zeros((len(self._everyone), rows.shape[1], len(self._program.outputs)))
        _advance(self._program, self._weights, self._tapes, self._positions, members, rows, outputs)
        self.steps += len(members) * rows.shape[1]
        return outputs

    def reset(self) -> None:
        self._positions[:] = UNSTARTED
