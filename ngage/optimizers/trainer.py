"""Sets individuals out in SIMD lanes for the backpropagation kernel."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ngage.engine.formulas import lay_out
from ngage.engine.memory import aligned_zeros
from ngage.engine.per_topology import per_topology
from ngage.engine.program import ROW, SIZE, Program, assemble
from ngage.engine.randomness import Stream
from ngage.engine.simd import Float32s
from ngage.network import Topology
from ngage.network.graphs import reachable
from ngage.optimizers.backprop_kernels import (
    DESCEND,
    Block,
    Descent,
    Memory,
    Parameters,
    Rules,
    TrainingData,
)
from ngage.optimizers.weights import kinds_of
from ngage.tasks.examples import Examples

# With no memory, the rows between two updates can be taken as one episode, which is cheaper.
_MOST_JOINED = 8
_NOBODY = Parameters(
    np.empty((0, 0), np.float32), np.empty((2, 0, 0), np.float32), np.zeros(1, np.uint64)
)


class Trainer:
    """Takes individuals through one generation's episodes, a block of lanes at a time."""

    def __init__(
        self, topology: Topology, examples: Examples, descent: Descent, lanes: int
    ) -> None:
        program, recurrent, reached, rules = _plan(topology, lanes)
        individuals = 1 if descent.pooled else lanes
        alone = examples.length == 1 and not program.depth
        joined = min(descent.interval, _MOST_JOINED) if alone else 1
        length = joined * examples.length
        episodes = math.ceil(examples.episodes * individuals / (lanes * joined))
        self.steps = episodes * length * lanes // individuals  # for each individual

        inputs, targets = map(np.ascontiguousarray, (examples.inputs, examples.targets))
        examples = examples._replace(inputs=inputs, targets=targets)
        count = len(program.weights) * individuals
        block = Block(*(aligned_zeros(count + -count % lanes) for _ in Block._fields))
        memory, formulas = _memory(program, length), lay_out(topology, lanes, individuals)
        self._training = TrainingData(
            program, recurrent, reached, examples, episodes, descent, block, rules, memory, formulas
        )
        self._descend = DESCEND[individuals]
        self.descent, self.logits = descent, examples.logits
        self(descent.rate, descent.decay, *_NOBODY, 0)  # compiles

    def __call__(
        self,
        rate: float,
        decay: float,
        population: Float32s,
        moments: Float32s,
        stream: Stream,
        updates: int,
    ) -> int:
        """Change the population and its moments in place, and give the new count of updates."""
        descent = Descent(self.descent.adam, rate, decay, *self.descent[3:])  # `_replace` is slow
        training = self._training._replace(descent=descent)
        return self._descend(training, Parameters(population, moments, stream), updates)


@per_topology
def _plan(topology: Topology, lanes: int) -> tuple[Program, Program, NDArray[np.bool_], Rules]:
    program = assemble(topology, lanes)
    reached = _reached_from_later(topology, program)
    recurrent = program._replace(tiles=program.tiles[reached])
    return program, recurrent, reached, _rules(topology, program)


def _reached_from_later(topology: Topology, program: Program) -> NDArray[np.bool_]:
    """Which tiles have a neuron that is remembered, or that feeds one which is."""
    sources: dict[int, list[int]] = defaultdict(list)
    for target, term, _ in topology.connections:
        sources[target] += [neuron for neuron, _ in term]
    remembered = (neuron for neuron, _ in topology.state_slots)
    rows = set(program.rows[reachable(remembered, sources.__getitem__)].tolist())
    kept = [not rows.isdisjoint(range(tile[ROW], tile[ROW] + tile[SIZE])) for tile in program.tiles]
    return np.array(kept, bool)


def _rules(topology: Topology, program: Program) -> Rules:
    used = program.weights
    real = kinds_of(topology).real
    connecting = np.zeros_like(real)
    connecting[[weight for _, _, weight in topology.connections]] = True
    free, decays = (aligned_zeros(len(used) + program.lanes) for _ in range(2))
    free[: len(used)], decays[: len(used)] = real[used], connecting[used]
    _, firsts, which = np.unique(used, return_index=True, return_inverse=True)
    uses = np.column_stack([np.arange(len(used)), firsts[which]])
    return Rules(free, decays, uses[uses[:, 0] != uses[:, 1]])


def _memory(program: Program, steps: int) -> Memory:
    tape = (program.depth + steps) * len(program.initial)
    rows = (tape, tape, 2 * len(program.outputs))
    values, adjoints, targets = (aligned_zeros(count * program.lanes) for count in rows)
    return Memory(values, adjoints, targets, np.zeros((steps, program.lanes), np.int64))
