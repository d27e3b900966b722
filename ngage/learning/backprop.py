"""Gradient descent on the weights of one topology: backpropagation, through time if need be."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ngage.engine.batch import NARROW
from ngage.engine.program import Program, assemble
from ngage.engine.randomness import Stream, new_stream
from ngage.engine.simd import Singles, aligned_zeros
from ngage.errors import NgageError, counted
from ngage.learning.backprop_kernels import Block, Descent, Memory, descend
from ngage.learning.population import scatter, widen
from ngage.learning.protocol import Halt, Spell
from ngage.network import Activation, Floats, Network, Topology, WeightKind
from ngage.network.graphs import reachable
from ngage.tasks import Task
from ngage.tasks.examples import Examples

_FLAT = (Activation.STEP, Activation.FLOOR)
_START_NOISE = 0.1
ADAM_RATE, SGD_RATE = 0.01, 0.2


@dataclass
class State:
    population: Singles  # (learners, weights)
    moments: Singles  # (2, learners, weights)
    levels: Floats  # each learner's best score since it last started
    flat: np.ndarray  # generations since then
    updates: int
    stream: Stream
    rng: np.random.Generator


@dataclass(frozen=True, kw_only=True)
class Backprop:
    """Independent learners, one to a lane; or one alone, whose lanes are its minibatch.

    A generation shows each learner the task's `episodes`, and then scores it.
    """

    population: int = NARROW
    adam: bool = True  # otherwise plain SGD
    rate: float = ADAM_RATE
    truncation: int = 10
    interval: int = 1  # steps between updates
    patience: float = 100  # flat generations before a learner restarts; infinity for none
    spell: int = 20
    # Called after each generation with its number in the spell, the learners and their scores.
    watch: Callable[[int, Singles, Floats], None] | None = None

    def remarks(self, topology: Topology) -> list[str]:
        stuck = len(topology.trainable) - len(reached_by_gradient(topology))
        if not stuck:
            return []
        remark = (
            f"{stuck} of {counted(len(topology.trainable), 'trainable weight')} get no gradient: "
            "they are integers, or reach the outputs only through step or floor, or not at all"
        )
        return [remark]

    def can_train(self, topology: Topology) -> bool:
        return bool(reached_by_gradient(topology))

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        population = scatter(network, known, self.population, _START_NOISE, rng)
        moments = np.zeros((2, *population.shape), np.float32)
        levels = np.full(self.population, -math.inf)
        return State(
            population, moments, levels, np.zeros(self.population), 0, new_stream(rng), rng
        )

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        topology, examples = network.topology, task.examples
        if examples is None:
            raise NgageError(f"the task {task.name} has no targets, so bptt cannot learn it")
        scorer, teach = task.scorer(topology), _Teacher(self, topology, examples)
        best, estimate, done = state.population[0].copy(), -math.inf, 0
        scores = np.empty(self.population)
        while done < generations and not (done and halt()):
            self._restart_stagnant(state, network)
            teach(state)
            scorer.kernel(scorer.batch, scorer.data, state.population, state.stream, scores)
            scores = np.fmax(scores, -math.inf)  # NaN never wins
            state.flat = np.where(scores > state.levels, 0, state.flat + 1)
            state.levels = np.maximum(state.levels, scores)
            if scores.max() >= estimate:
                best, estimate = state.population[scores.argmax()].copy(), float(scores.max())
            done += 1
            if self.watch:
                self.watch(done, state.population, scores)
        evaluations = done * self.population
        steps = evaluations * (scorer.steps + teach.steps)
        return Spell(state, widen(network, best), estimate, done, evaluations, steps)

    def _restart_stagnant(self, state: State, network: Network) -> None:
        stagnant = state.flat >= self.patience
        if count := int(stagnant.sum()):
            nothing_known = np.zeros(len(network.weights), bool)
            state.population[stagnant] = scatter(network, nothing_known, count, 0, state.rng)
            state.moments[:, stagnant] = 0
            state.levels[stagnant], state.flat[stagnant] = -math.inf, 0


class _Teacher:
    """Takes a state's learners through one generation's episodes, a block of lanes at a time."""

    def __init__(self, settings: Backprop, topology: Topology, examples: Examples) -> None:
        pooled = settings.population == 1
        self.examples, self.program = examples, assemble(topology, NARROW)
        self.memory = _memory(self.program, examples)
        interval = settings.interval
        self.descent = Descent(
            settings.adam,
            float(settings.rate),
            interval,
            max(interval, settings.truncation),
            pooled,
        )
        self.width = 1 if pooled else NARROW
        self.episodes = math.ceil(examples.episodes / (NARROW if pooled else 1))
        self.steps = self.episodes * examples.length * (NARROW if pooled else 1)

        count = len(topology.specs)
        size = math.ceil(count * self.width / NARROW) * NARROW
        arrays = aligned_zeros(len(Block._fields) * size).reshape(-1, size)
        self.block = Block(*arrays)
        self.view = Block(
            *(array[: count * self.width].reshape(count, self.width).T for array in arrays)
        )
        self.view.free[:] = [spec.kind is WeightKind.REAL for spec in topology.specs]

    def __call__(self, state: State) -> None:
        updates = state.updates
        for first in range(0, len(state.population), self.width):
            own = [
                array[first : first + self.width] for array in (state.population, *state.moments)
            ]
            lanes = [
                array[: len(own[0])]
                for array in (self.view.weights, self.view.means, self.view.squares)
            ]
            for source, target in zip(own, lanes, strict=True):
                target[:] = source
            state.updates = descend(
                self.program,
                self.examples,
                self.descent,
                self.block,
                self.memory,
                state.stream,
                self.episodes,
                updates,
            )
            for source, target in zip(lanes, own, strict=True):
                target[:] = source


def _memory(program: Program, examples: Examples) -> Memory:
    tape = (program.depth + examples.length) * len(program.initial)
    rows = (len(program.weights), len(program.weights), tape, tape, len(program.outputs))
    weights, gradients, values, adjoints, errors = (aligned_zeros(n * NARROW) for n in rows)
    return Memory(weights, gradients, values, adjoints, errors, np.zeros(NARROW, np.int64))


def reached_by_gradient(topology: Topology) -> set[int]:
    """The real weights from which some path leads to an output with no flat activation on it."""
    sources: dict[int, set[int]] = defaultdict(set)
    for target, term, _ in topology.connections:
        sources[target].update(neuron for neuron, _ in term)
    neurons = topology.neurons
    sloped = {i for i, neuron in enumerate(neurons) if neuron.activation not in (None, *_FLAT)}
    live = set(reachable(sloped.intersection(topology.outputs), lambda n: sources[n] & sloped))
    weights = {neurons[neuron].bias for neuron in live}
    weights.update(weight for target, _, weight in topology.connections if target in live)
    return {weight for weight in weights if topology.specs[weight].kind is WeightKind.REAL}
