"""A search for the shortest description: integer steps in the body, and a fitted read-out."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np

from cfl.mdl.integer_kernels import Moves, Walkers, walk
from cfl.mdl.task import MdlTask
from ngage.engine.batch import NARROW
from ngage.engine.randomness import new_stream
from ngage.engine.simd import Float32s
from ngage.network import Network, Topology, WeightKind
from ngage.network.graphs import reachable
from ngage.optimizers.population import initialise, widen
from ngage.optimizers.protocol import GradientFree, Halt, Spell
from ngage.tasks import Task

_TEMPERATURES = (0.5, 4.0)
_SECONDS_A_CALL = 0.02


@dataclass(frozen=True, kw_only=True)
class IntegerSearch(GradientFree):
    """Walkers at a range of temperatures: the warm cross plateaus, and the cold trim weights.

    Real weights outside the read-out take Gaussian steps, so any grammar can use it.
    """

    name: ClassVar[str] = "integer"
    population: int = NARROW
    patience: float = 300  # flat generations before a walker restarts; infinity for none
    spell: int = 100

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> Walkers:
        vectors = initialise(network, known, self.population + 1, 0.3, rng)
        lengths, records = np.full((2, self.population + 1), math.inf)
        return Walkers(vectors, lengths, records, np.zeros(self.population), new_stream(rng))

    def advance(
        self, state: Walkers, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        assert isinstance(task, MdlTask)
        evaluator = task.evaluator(network.topology, self.population)
        moves = self._moves(network.topology, evaluator.searched)
        walkers = state._replace(vectors=evaluator.extended(state.vectors))
        walk(moves, walkers, evaluator.job, 0)  # compiles
        stride, walked = 1, 0
        while evaluator.searched and walked < generations and not (walked and halt()):
            todo, started = min(stride, generations - walked), time.perf_counter()
            walk(moves, walkers, evaluator.job, todo)
            walked += todo
            # Fits vary too much in cost to foresee. The stride changes nothing in the walk.
            stride *= 2 if time.perf_counter() - started < _SECONDS_A_CALL else 1

        state.vectors[:] = walkers.vectors[:, :-2]
        best, score = state.vectors[-1:].copy(), np.empty(1)
        evaluator(best, state.stream, score)
        if idle := _idle_weights(network.topology, best[0], evaluator.searched):
            best[0, idle] = 0
            evaluator(best, state.stream, score)
        # With nothing to search, the one fit is all that a spell can do.
        done, evaluations = (
            (walked, walked * self.population) if evaluator.searched else (generations, 1)
        )
        weights, estimate = widen(network, best[0]), float(score[0])
        return Spell(state, weights, estimate, done, evaluations, evaluations * evaluator.steps)

    def _moves(self, topology: Topology, searched: list[int]) -> Moves:
        feeds = {neuron.bias: index for index, neuron in enumerate(topology.neurons)}
        feeds |= {weight: target for target, _, weight in topology.connections}
        groups: dict[int, list[int]] = defaultdict(list)
        for weight in searched:
            groups[feeds[weight]].append(weight)
        specs = topology.specs
        with np.errstate(over="ignore"):
            low, high = np.array([spec[1:] for spec in specs], np.float32).reshape(-1, 2).T.copy()
        return Moves(
            np.array(list(chain(*groups.values())), np.int64),
            np.cumsum([0, *map(len, groups.values())], dtype=np.int64),
            np.array([spec.kind is WeightKind.INT for spec in specs], bool),
            low,
            high,
            np.geomspace(*_TEMPERATURES, self.population),
            float(self.patience),
        )


def _idle_weights(topology: Topology, vector: Float32s, searched: list[int]) -> list[int]:
    """Those that may be 0 and are not, though they feed only neurons that reach no output.

    They lengthen the description, and may overflow on a long string, where 0 times infinity is NaN.
    """
    feeding = defaultdict(list)
    for connection in topology.connections:
        if vector[connection.weight]:
            feeding[connection.target].append(connection)
    live = reachable(topology.outputs, lambda n: (s.neuron for c in feeding[n] for s in c.sources))
    needed = {topology.neurons[n].bias for n in live} | {c.weight for n in live for c in feeding[n]}
    return [i for i in searched if vector[i] and i not in needed and topology.specs[i].admits(0.0)]
