"""Gradient descent on the weights of one topology: backpropagation, through time if need be."""

from collections import defaultdict
from typing import cast

import numpy as np

from ngage.engine.batch import NARROW, WIDE, lanes_for
from ngage.engine.randomness import generator_from
from ngage.engine.simd import Float32s
from ngage.errors import NgageError, counted
from ngage.network import Activation, Mask, Topology, WeightKind
from ngage.network.graphs import reachable
from ngage.optimizers.algorithm import Algorithm, Arrays, Settings, State
from ngage.optimizers.backprop_kernels import Descent
from ngage.optimizers.trainer import Trainer
from ngage.optimizers.weights import initialise
from ngage.tasks import Task
from ngage.tasks.protocol import HasExamples, HasResiduals

_FLAT = {each for each in Activation if not each.has_slope}
_START_NOISE = 0.1
_ADAM_RATE, _SGD_RATE = 0.01, 0.2


class Backprop(Algorithm):
    """Independent weight vectors, one to a lane; or one alone, whose lanes are its minibatch.

    To ask is to show each vector a generation's episodes. The scores only decide restarts.
    """

    scores_only, independent = False, True
    _trainer: Trainer | None = None

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        population = initialise(self.network, known, self.settings.population, _START_NOISE, rng)
        moments = np.zeros((2, *population.shape), np.float32)
        counts = {"updates": np.array(0), "generation": np.array(0)}
        return {"population": population, "moments": moments, **counts}

    def ask(self, state: State) -> Float32s:
        arrays, settings = state.arrays, self.settings
        if not self._trainer:
            lanes = lanes_for(self.network.topology, settings.population, copies=2)
            self._trainer = self._new_trainer(state, lanes)
            self.steps = settings.population * self._trainer.steps
        rate, decay = self._trainer.descent.rate, self._trainer.descent.decay
        generation = int(arrays["generation"])
        if settings.population == 1:  # the rate falls, so that a round ends free of minibatch noise
            rate *= 1 - generation % settings.generations / settings.generations
        if decay and not self._trainer.logits:  # a prior counts for less against a closer fit
            decay *= max(0.0, min(1.0, -max(state.levels.tolist())))
        parameters = arrays["population"], arrays["moments"], state.stream
        arrays["updates"][()] = self._trainer(rate, decay, *parameters, int(arrays["updates"]))
        arrays["generation"][()] = generation + 1
        return arrays["population"]

    def restart(self, state: State, stale: Mask) -> None:
        nothing, rng = np.zeros(len(self.network.weights), bool), generator_from(state.stream)
        fresh = initialise(self.network, nothing, int(stale.sum()), 0, rng)
        state.arrays["population"][stale] = fresh
        state.arrays["moments"][:, stale] = 0

    def compile(self, state: State) -> None:
        self.evaluator  # noqa: B018
        for lanes in (NARROW, WIDE)[: self.settings.population]:  # other topologies may need either
            self._new_trainer(state, lanes)

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        require_examples(task, "bptt")

    @classmethod
    def trainable(cls, topology: Topology) -> tuple[int, str | None]:
        reached, count = len(reached_by_gradient(topology)), len(topology.trainable)
        note = (
            f"{count - reached} of {counted(count, 'trainable weight')} get no gradient: "
            "they are integers, or reach the outputs only through step or floor, or not at all"
        )
        return reached, note if reached < count else None

    def _new_trainer(self, state: State, lanes: int) -> Trainer:
        settings, examples = self.settings, cast(HasExamples, self.task).draw_examples(state.stream)
        rate = float(settings.learning_rate or (_SGD_RATE if settings.sgd else _ADAM_RATE))
        steps = settings.interval, settings.truncation
        descent = Descent(not settings.sgd, rate, examples.decay, *steps, settings.population == 1)
        return Trainer(self.network.topology, examples, descent, lanes)


def require_examples(task: Task, optimizer: str) -> None:
    if isinstance(task, HasResiduals):
        raise NgageError(f"{optimizer} cannot learn a series on its rollouts; use lm or cma")
    if not isinstance(task, HasExamples):
        raise NgageError(
            f"the task {task.name} gives no examples with targets, so {optimizer} cannot learn it"
        )


def reached_by_gradient(topology: Topology) -> set[int]:
    """The real weights from which some path leads to an output with no flat activation on it."""
    sources: dict[int, set[int]] = defaultdict(set)
    for target, term, _ in topology.connections:
        sources[target].update(neuron for neuron, _ in term)
    neurons = topology.neurons
    sloped = {i for i, n in enumerate(neurons) if n.activation and n.activation.has_slope}
    live = set(reachable(sloped.intersection(topology.outputs), lambda n: sources[n] & sloped))
    weights = {neurons[neuron].bias for neuron in live}
    weights.update(weight for target, _, weight in topology.connections if target in live)
    weights.update(topology.weights_behind(weights, through=lambda f: f not in _FLAT))
    return {weight for weight in weights if topology.specs[weight].kind is WeightKind.REAL}
