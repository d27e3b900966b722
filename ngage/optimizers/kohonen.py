"""Kohonen's rule: each row pulls its nearest prototype towards it, and that one's neighbours."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ngage.engine.jit import kernel
from ngage.engine.randomness import Stream, below, new_stream
from ngage.engine.simd import Float32s
from ngage.network import Floats, Network, Topology, WeightKind
from ngage.optimizers.population import initialise, widen
from ngage.optimizers.protocol import Halt, Spell
from ngage.tasks import Task
from ngage.tasks.som import Layout, SomTask

_ROWS_A_UNIT = 25  # in a generation, which over a spell makes Kohonen's 500
_RATES = (0.5, 0.02)
_LAST_RADIUS = 0.6


@kernel()
def _pull(prototypes: Floats, pulls: Floats, rows: Floats, count: int, stream: Stream) -> None:
    """`pulls[winner, unit]` is how far a unit moves, as a share of the way to the row."""
    units, width = prototypes.shape
    for _ in range(count):
        row = rows[below(stream, len(rows))]
        winner, nearest = 0, math.inf
        for unit in range(units):
            distance = 0.0
            for column in range(width):
                distance += (row[column] - prototypes[unit, column]) ** 2
            if distance < nearest:
                winner, nearest = unit, distance
        for unit in range(units):
            for column in range(width):
                prototypes[unit, column] += pulls[winner, unit] * (
                    row[column] - prototypes[unit, column]
                )


@dataclass
class State:
    weights: Float32s
    generation: int
    stream: Stream


@dataclass(frozen=True, kw_only=True)
class Kohonen:
    """Over a spell the neighbourhood shrinks from half the map to a unit; the next starts wide."""

    name: ClassVar[str] = "kohonen"
    population: ClassVar[int] = 1
    spell: int = 20

    def notes(self, topology: Topology) -> list[str]:
        if self.can_train(topology):
            return []
        return ["Kohonen's rule needs every weight and bias to be real and unshared"]

    def can_train(self, topology: Topology) -> bool:
        layout = Layout.of(topology)
        own = {*layout.prototypes.flat, *layout.biases}
        real = all(topology.specs[index].kind is WeightKind.REAL for index in own)
        return real and len(own) == layout.prototypes.size + len(layout.biases)

    def start(self, network: Network, known: np.ndarray, rng: np.random.Generator) -> State:
        return State(initialise(network, known, 1, 0, rng)[0], 0, new_stream(rng))

    def advance(
        self, state: State, network: Network, task: Task, generations: int, halt: Halt
    ) -> Spell:
        assert isinstance(task, SomTask)
        layout, evaluator = Layout.of(network.topology), task.evaluator(network.topology, 1)
        rows, weights = np.array(task.rows[: task.training], order="C"), state.weights
        gaps = ((layout.grid[:, None] - layout.grid) ** 2).sum(axis=2)
        radii = np.geomspace(max(_LAST_RADIUS, layout.grid.max() / 2), _LAST_RADIUS, self.spell)
        rates, count = np.geomspace(*_RATES, self.spell), _ROWS_A_UNIT * len(gaps)
        _pull(np.zeros((1, 1)), np.zeros((1, 1)), rows, 0, state.stream)  # compiles

        best, estimate, score = weights.copy(), -math.inf, np.empty(1)
        done = steps = 0
        while done < generations and not (done and halt()):
            stage = state.generation % self.spell
            prototypes = weights[layout.prototypes].astype(np.float64)
            pulls = rates[stage] * np.exp(-gaps / (2 * radii[stage] ** 2))
            _pull(prototypes, pulls, rows, count, state.stream)
            # With this bias the largest output is the nearest prototype.
            weights[layout.prototypes] = prototypes
            weights[layout.biases] = -(prototypes**2).sum(axis=1) / 2
            steps += count + evaluator(weights[np.newaxis], state.stream, score)
            if score[0] >= estimate:
                best, estimate = weights.copy(), float(score[0])
            done, state.generation = done + 1, state.generation + 1
        return Spell(state, widen(network, best), estimate, done, done, steps)
