"""One network in float64: the source of every figure that is reported."""

import numpy as np

from ngage.engine.interpreter import UNSTARTED, rewind, run
from ngage.engine.jit import kernel
from ngage.engine.program import Indices, Program, assemble, tape_rows
from ngage.engine.simd import as_rows
from ngage.network import Floats, Topology

_WEIGHT_STEPS_PER_CALL = 50_000_000  # Ctrl-C is heard between calls
_NO_RESETS = np.empty(0, np.int64)


@kernel()
def _simulate(
    program: Program,
    weights: Floats,
    tape: Floats,
    position: int,
    inputs: Floats,
    outputs: Floats,
    resets: Indices,
) -> int:
    rows, start = as_rows(tape, 1), 0
    for part in range(len(resets) + 1):
        end = resets[part] if part < len(resets) else len(inputs)
        if position == UNSTARTED or part > 0:
            position = rewind(program, rows)
        incoming, outgoing = as_rows(inputs[start:], 1), as_rows(outputs[start:], 1)
        position = run(
            program,
            as_rows(weights, 1),
            rows,
            len(tape),
            position,
            incoming,
            outgoing,
            end - start,
            True,
        )
        start = end
    return position


class Simulation:
    def __init__(self, topology: Topology, weights: Floats) -> None:
        self._program = assemble(topology, lanes=1)
        self._weights = weights[self._program.weights]
        self._tape = np.empty(tape_rows(self._program))
        self._position = UNSTARTED

    def run(self, inputs: Floats, resets: Indices) -> Floats:
        """(steps, inputs) -> (steps, outputs), from the initial state and again at each reset."""
        tape, position = np.empty_like(self._tape), UNSTARTED
        outputs = np.empty((len(inputs), len(self._program.outputs)))
        stride = 1 + _WEIGHT_STEPS_PER_CALL // (1 + len(self._weights))
        for start in range(0, len(inputs), stride):
            part = slice(start, start + stride)
            first, last = resets.searchsorted([part.start, min(part.stop, len(inputs))])
            position = self._advance(
                tape, position, inputs[part], outputs[part], resets[first:last] - start
            )
        return outputs

    def step(self, row: Floats) -> Floats:
        """(inputs,) -> (outputs,), from the state that the last step left."""
        outputs = np.empty(len(self._program.outputs))
        self._position = self._advance(
            self._tape, self._position, row[np.newaxis], outputs[np.newaxis], _NO_RESETS
        )
        return outputs

    def reset(self) -> None:
        self._position = UNSTARTED

    def _advance(
        self, tape: Floats, position: int, inputs: Floats, outputs: Floats, resets: Indices
    ) -> int:
        if not inputs.flags.carray:  # the kernel reads the memory as it lies
            inputs = inputs.copy()
        return _simulate(self._program, self._weights, tape, position, inputs, outputs, resets)
