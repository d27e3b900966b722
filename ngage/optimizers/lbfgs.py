"""L-BFGS on all the examples at once: a second-order method, on the engine's own gradients."""

import math
from functools import cached_property
from typing import cast

import numpy as np

from ngage.engine.batch import WIDE
from ngage.engine.formulas import lay_out
from ngage.engine.memory import aligned_zeros
from ngage.engine.program import assemble
from ngage.engine.randomness import generator_from
from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Mask, Topology
from ngage.network.weights import draw_weights
from ngage.optimizers.algorithm import Algorithm, Arrays, Generations, Halt, Settings, State
from ngage.optimizers.backprop import Backprop, require_examples
from ngage.optimizers.individual import Effort
from ngage.optimizers.lbfgs_kernels import Objective, minimise
from ngage.optimizers.weights import initialise, kinds_of
from ngage.tasks import Task
from ngage.tasks.examples import Examples
from ngage.tasks.protocol import HasExamples

_MOST_STEPS = 8_192  # of the examples; of more, each round takes a random part
_FRAMES = 8  # of rows that stand alone, over which a gradient is summed in registers
_WEIGHT_STEPS_PER_CALL = 500_000_000  # some tens of milliseconds


class Lbfgs(Algorithm):
    """A generation is one measure of the loss and its gradient.

    Once it has converged, it starts again from its best point, with some weights drawn anew: those
    that the network did not inherit, and those of one neuron.
    """

    scores_only = False
    _objective: Objective | None = None

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        vector = initialise(self.network, known, 1, 0, rng)[0]
        best = {"best": vector.copy(), "score": np.array(-math.inf)}
        return {"vector": vector, "inherited": known.copy(), **best}

    def ask(self, state: State) -> Float32s:
        return state.arrays["vector"][np.newaxis]

    def restart(self, state: State, stale: Mask) -> None:
        topology, rng = self.network.topology, generator_from(state.stream)
        neuron = rng.integers(
            min(len(topology.inputs), len(topology.neurons) - 1), len(topology.neurons)
        )
        touched = [topology.neurons[neuron].bias] * bool(topology.neurons[neuron].activation)
        touched += [one.weight for one in topology.connections if one.target == neuron]
        kept = state.arrays["inherited"].copy()
        kept[touched + topology.weights_behind(touched)] = False
        anew = ~kept & kinds_of(topology).real
        state.arrays["vector"] = np.where(
            anew, draw_weights(topology.specs, rng), state.arrays["best"]
        ).astype(np.float32)

    def fused(self, state: State, generations: int, halt: Halt) -> Generations:
        if not self._objective:
            examples = cast(HasExamples, self.task).draw_examples(state.stream)
            self._objective = _objective_for(self.network.topology, examples, state)
        objective, arrays, searched = self._objective, state.arrays, self._searched
        objective.weights[:] = arrays["vector"][objective.program.weights]
        cost = objective.targets.size // len(objective.program.outputs)
        most = min(generations, 50 + _WEIGHT_STEPS_PER_CALL // (cost * len(objective.weights)))
        point = arrays["vector"][searched].astype(np.float64)
        loss, done, converged = minimise(objective, point, most)
        arrays["vector"][searched] = point
        state.levels[:] = np.maximum(state.levels, -loss)
        state.flat[:] = converged  # which is stagnation enough for a restart
        if -loss > arrays["score"]:
            arrays["best"], arrays["score"] = arrays["vector"].copy(), np.array(-loss)
        return Generations(
            arrays["vector"].copy(), -loss, Effort(done, done, done * objective.known)
        )

    def compile(self, state: State) -> None:
        self.fused(state, 1, lambda: True)

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        require_examples(task, "lbfgs")
        if settings.population != 1:
            raise NgageError("lbfgs trains one weight vector; leave out --population")

    @classmethod
    def trainable(cls, topology: Topology) -> tuple[int, str | None]:
        return Backprop.trainable(topology)

    @cached_property
    def _searched(self) -> np.ndarray:
        return np.flatnonzero(kinds_of(self.network.topology).real)


def _objective_for(topology: Topology, examples: Examples, state: State) -> Objective:
    program, real = assemble(topology, WIDE), kinds_of(topology).real
    rows = _rows_in_lanes(examples, bool(program.depth), state)
    (episodes, steps, _), frame = rows.shape, len(program.initial)
    span = (program.depth + steps) * frame
    tape = aligned_zeros(episodes * span * WIDE)
    frames = tape.reshape(episodes, -1, frame, WIDE)[:, program.depth :]
    read = sorted(
        {n for one in topology.connections for n, _ in one.sources}.union(topology.outputs)
    )
    columns = [row for row in program.rows[read].tolist() if row < program.inputs]
    frames[:, :, columns] = examples.inputs[rows][..., columns].swapaxes(2, 3)
    targets = np.where(rows[..., np.newaxis] < 0, np.nan, examples.targets[rows]).swapaxes(2, 3)
    decays = np.zeros(len(real))
    decays[[weight for _, _, weight in topology.connections]] = examples.decay
    return Objective(
        program,
        lay_out(topology, WIDE, 1),
        np.where(real, real.cumsum() - 1, -1)[program.weights],
        decays[real],
        aligned_zeros(len(program.weights)),
        aligned_zeros(len(program.weights)),
        tape,
        aligned_zeros((span + len(program.outputs)) * WIDE),
        np.ascontiguousarray(targets, np.float32).ravel(),
        steps,
        max(1, int(np.count_nonzero(~np.isnan(targets[:, :, 0])))),
        examples.logits,
    )


def _rows_in_lanes(examples: Examples, has_delays: bool, state: State) -> np.ndarray:
    """(episodes, steps, lanes): rows of the examples, and -1 where a lane is idle."""
    starts, length = examples.starts, examples.length
    if len(starts) * length > _MOST_STEPS and len(examples.inputs) > _MOST_STEPS:
        starts = generator_from(state.stream).choice(starts, _MOST_STEPS // length, replace=False)
    elif length > 1:  # windows that overlap, as many as fill the lanes
        count = min(len(starts), WIDE * math.ceil(len(examples.inputs) / (length * WIDE)))
        starts = starts[np.linspace(0, len(starts) - 1, count).astype(int)]
    blocks = math.ceil(len(starts) / WIDE)
    joined = 1 if has_delays or length > 1 else math.ceil(blocks / math.ceil(blocks / _FRAMES))
    firsts = np.full(math.ceil(blocks / joined) * joined * WIDE, -length)
    firsts[: len(starts)] = starts
    rows = firsts.reshape(-1, joined, 1, WIDE) + np.arange(length)[:, np.newaxis]
    return np.asarray(np.maximum(rows, -1).reshape(len(rows), -1, WIDE))
