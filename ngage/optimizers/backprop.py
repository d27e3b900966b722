"""Gradient descent on the weights of one topology: backpropagation, through time if need be."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ngage.engine.batch import NARROW, WIDE, lanes_for
from ngage.engine.randomness import Stream, generator_from, new_stream
from ngage.engine.simd import Float32s
from ngage.errors import counted
from ngage.network import Activation, Floats, Network, Topology, WeightKind
from ngage.network.graphs import reachable
from ngage.optimizers.backprop_kernels import Descent, take_stock
from ngage.optimizers.population import initialise, widen
from ngage.optimizers.protocol import Halt, Spell
from ngage.optimizers.trainer import Trainer
from ngage.tasks import Task
from ngage.tasks.examples import Examples
from ngage.tasks.supervised import Supervised

_FLAT = (Activation.STEP, Activation.FLOOR)
_START_NOISE = 0.1
ADAM_RATE, SGD_RATE = 0.01, 0.2


@dataclass
class State:
    population: Float32s  # (learners, weights)
    moments: Float32s  # (2, learners, weights)
    levels: Floats  # each learner's best score since it last started
    flat: np.ndarray  # generations since then
    updates: int
    stream: Stream
    generation: int = 0


@dataclass(frozen=True, kw_only=True)
class Backprop:
    """Independent learners, one to a lane; or one alone, whose lanes are its minibatch.

    A generation shows each learner the task's `episodes`, and then scores it.
    """

    name: ClassVar[str] = "bptt"
    population: int = WIDE
    adam: bool = True  # otherwise plain SGD
    rate: float = ADAM_RATE
    truncation: int = 10
    interval: int = 1  # steps between updates
    patience: float = 100  # flat generations before a learner restarts; infinity for none
    spell: int = 20
    # Called after each generation with its number in the spell, the learners and their scores.
    watch: Callable[[int, Float32s, Floats], None] | None = None

    def notes(self, topology: Topology) -> list[str]:
        stuck = len(topology.trainable) - len(reached_by_gradient(topology))
        if not stuck:
            return []
        note = (
            f"{stuck} of {counted(len(topology.trainable), 'trainable weight')} get no gradient: "
            "they are integers, or reach the outputs only through step or floor, or not at all"
        )
        return [note]

    def can_train(self, topology: Topology) -> bool:
        return bool(reached_by_gradient(topology))

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        population = initialise(network, known, self.population, _START_NOISE, rng)
        moments = np.zeros((2, *population.shape), np.float32)
        levels = np.full(self.population, -math.inf)
        return State(population, moments, levels, np.zeros(self.population), 0, new_stream(rng))

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        topology, examples = network.topology, task.examples
        assert examples
        if isinstance(task, Supervised):
            examples = task.drawn_examples(state.stream)
        lanes = lanes_for(topology, self.population, copies=2)
        evaluator = task.evaluator(topology, self.population)
        level, stall = float(state.levels.max()), state.flat.max()
        descent = self._descent(state, examples, level)
        teach = Trainer(topology, examples, descent, lanes)
        if not generations and self.population > 1:  # other topologies may need the other kernel
            Trainer(topology, examples, descent, WIDE if lanes == NARROW else NARROW)
        best, estimate, done = state.population[0].copy(), -math.inf, 0
        scores, steps = np.empty(self.population), 0
        take_stock(scores[:0], state.levels, state.flat)  # compiles
        while done < generations and not (done and halt()):
            if stall >= self.patience:
                self._restart_stagnant(state, network)
                level = float(state.levels.max())
            descent = self._descent(state, examples, level)
            state.updates = teach(
                descent, state.population, state.moments, state.stream, state.updates
            )
            steps += (
                evaluator(state.population, state.stream, scores) + self.population * teach.steps
            )
            leader, level, stall = take_stock(scores, state.levels, state.flat)
            if scores[leader] >= estimate:
                best, estimate = state.population[leader].copy(), float(scores[leader])
            done, state.generation = done + 1, state.generation + 1
            if self.watch:
                self.watch(done, state.population, scores)
        return Spell(state, widen(network, best), estimate, done, done * self.population, steps)

    def _descent(self, state: State, examples: Examples, level: float) -> Descent:
        """`level` is the highest of the learners'."""
        rate, decay, pooled = float(self.rate), examples.decay, self.population == 1
        if pooled:  # the rate falls over each spell, so that the spell ends free of minibatch noise
            rate *= 1 - state.generation % self.spell / self.spell
        if not examples.logits:  # a prior counts for less against a fit that leaves little noise
            decay *= min(1.0, -level)
        return Descent(self.adam, rate, max(0.0, decay), self.interval, self.truncation, pooled)

    def _restart_stagnant(self, state: State, network: Network) -> None:
        stagnant = state.flat >= self.patience
        nothing_known, rng = np.zeros(len(network.weights), bool), generator_from(state.stream)
        state.population[stagnant] = initialise(network, nothing_known, int(stagnant.sum()), 0, rng)
        state.moments[:, stagnant] = 0
        state.levels[stagnant], state.flat[stagnant] = -math.inf, 0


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
