"""A search for the shortest description: integer steps in the body, and a fitted read-out."""

import math
import time
from collections import defaultdict
from functools import cached_property
from itertools import chain

import numpy as np

from cfl.mdl.evaluator import MdlEvaluator
from cfl.mdl.integer_kernels import Moves, Walkers, accept, propose, walk
from ngage.engine.simd import Float32s
from ngage.network import Floats, Mask, Topology
from ngage.network.graphs import reachable
from ngage.optimizers.algorithm import Algorithm, Arrays, Generations, Halt, State
from ngage.optimizers.individual import Effort
from ngage.optimizers.weights import initialise, kinds_of
from ngage.tasks.protocol import HasReadOut

_TEMPERATURES = (0.5, 4.0)
_SECONDS_A_CALL = 0.02


class IntegerSearch(Algorithm):
    """Walkers at a range of temperatures: the warm cross plateaus, and the cold trim weights.

    Real weights outside the read-out take Gaussian steps, so any grammar can use it.
    """

    scores_only, independent = False, True

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        count = self.settings.population
        vectors = initialise(self.network, known, count + 1, 0.3, rng)
        return {
            "vectors": vectors,
            "lengths": np.full(count + 1, math.inf),
            "allowed": np.full(count, math.inf),
        }

    def ask(self, state: State) -> Float32s:
        proposals = state.arrays["vectors"][:-1].copy()
        if self._searched:
            propose(self._moves, _walkers(state), proposals)
        return proposals

    def tell(self, state: State, population: Float32s, scores: Floats) -> None:
        accept(_walkers(state), population, -scores)

    def restart(self, state: State, stale: Mask) -> None:
        state.arrays["lengths"][:-1][stale] = math.nan

    def fused(self, state: State, generations: int, halt: Halt) -> Generations | None:
        if not isinstance(evaluator := self.evaluator, MdlEvaluator):
            return None
        vectors, restart_after = state.arrays["vectors"], float(self.settings.restart_after)
        walkers = _walkers(state)._replace(vectors=evaluator.extended(vectors))
        walk(self._moves, walkers, evaluator.job, 0, restart_after)  # compiles
        stride, walked = 1, 0
        while self._searched and walked < generations and not (walked and halt()):
            todo, started = min(stride, generations - walked), time.perf_counter()
            walk(self._moves, walkers, evaluator.job, todo, restart_after)
            walked += todo
            # Fits vary too much in cost to foresee. The stride changes nothing in the walk.
            stride *= 2 if time.perf_counter() - started < _SECONDS_A_CALL else 1

        vectors[:] = walkers.vectors[:, :-2]
        best, score = evaluator.fit(vectors[-1:])
        if idle := _idle_weights(self.network.topology, best[0], self._searched):
            best[0, idle] = 0
            best, score = evaluator.fit(best)
        # With nothing to search, the one fit is all that a round can do.
        evaluations = walked * self.settings.population or 1
        effort = Effort(walked or generations, evaluations, evaluations * evaluator.steps)
        return Generations(best[0], float(score[0]), effort)

    @cached_property
    def _searched(self) -> list[int]:
        topology, task = self.network.topology, self.task
        fitted = task.fitted_weights(topology) if isinstance(task, HasReadOut) else set()
        return [index for index in topology.trainable if index not in fitted]

    @cached_property
    def _moves(self) -> Moves:
        topology = self.network.topology
        feeds = {neuron.bias: index for index, neuron in enumerate(topology.neurons)}
        feeds |= {weight: target for target, _, weight in topology.connections}
        groups: dict[int, list[int]] = defaultdict(list)
        for weight in self._searched:
            groups[feeds.get(weight, -1)].append(weight)  # those of formulas are a group too
        kinds = kinds_of(topology)
        return Moves(
            np.array(list(chain(*groups.values())), np.int64),
            np.cumsum([0, *map(len, groups.values())], dtype=np.int64),
            kinds.integer,
            kinds.low,
            kinds.high,
            np.geomspace(*_TEMPERATURES, self.settings.population),
        )


def _walkers(state: State) -> Walkers:
    own = (state.arrays[name] for name in Walkers._fields[:3])
    return Walkers._make([*own, state.levels, state.flat, state.stream])


def _idle_weights(topology: Topology, vector: Float32s, searched: list[int]) -> list[int]:
    """Those that may be 0 and are not, though they feed only neurons that reach no output.

    They lengthen the description, and may overflow on a long string, where 0 times infinity is NaN.
    """
    feeding, values = defaultdict(list), topology.completed(vector)
    for connection in topology.connections:
        if values[connection.weight]:
            feeding[connection.target].append(connection)
    live = reachable(topology.outputs, lambda n: (s.neuron for c in feeding[n] for s in c.sources))
    needed = {topology.neurons[n].bias for n in live} | {c.weight for n in live for c in feeding[n]}
    needed.update(topology.operands)
    return [i for i in searched if vector[i] and i not in needed and topology.specs[i].admits(0.0)]
