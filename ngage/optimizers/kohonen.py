"""Kohonen's rule: each row pulls its nearest prototype towards it, and that one's neighbours."""

import math
from functools import cached_property
from typing import cast

import numpy as np

from ngage.engine.jit import kernel
from ngage.engine.randomness import Stream, below
from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Floats, Mask, Topology, WeightKind
from ngage.optimizers.algorithm import Algorithm, Arrays, Settings, State
from ngage.optimizers.weights import initialise
from ngage.tasks import Task
from ngage.tasks.protocol import HasPrototypes
from ngage.tasks.som import Layout

_ROWS_A_UNIT = 25  # in a generation, which over a round makes Kohonen's 500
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


class Kohonen(Algorithm):
    """Over a round the neighbourhood shrinks from half the map to a unit; the next starts wide."""

    scores_only = False

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        return {"weights": initialise(self.network, known, 1, 0, rng)[0], "generation": np.array(0)}

    def ask(self, state: State) -> Float32s:
        (layout, rows, pulls), weights = self._schedule, state.arrays["weights"]
        prototypes = weights[layout.prototypes].astype(np.float64)
        self.steps = _ROWS_A_UNIT * len(prototypes)
        stage = state.arrays["generation"] % len(pulls)
        _pull(prototypes, pulls[stage], rows, self.steps, state.stream)
        weights[layout.prototypes] = prototypes
        # With this bias the largest output is the nearest prototype.
        weights[layout.biases] = -(prototypes**2).sum(axis=1) / 2
        state.arrays["generation"] += 1
        return weights[np.newaxis]

    @classmethod
    def check(cls, task: Task, settings: Settings) -> None:
        if not isinstance(task, HasPrototypes):
            raise NgageError(f"kohonen maps a table with no target, which {task.name} is not")
        if settings.population != 1:
            raise NgageError("kohonen trains one weight vector; leave out --population")

    @classmethod
    def trainable(cls, topology: Topology) -> tuple[int, str | None]:
        layout = Layout.of(topology)
        own = {*layout.prototypes.flat, *layout.biases}
        real = all(topology.specs[index].kind is WeightKind.REAL for index in own)
        if real and len(own) == layout.prototypes.size + len(layout.biases):
            return len(own), None
        return 0, "Kohonen's rule needs every weight and bias to be real and unshared"

    @cached_property
    def _schedule(self) -> tuple[Layout, Floats, Floats]:
        """The map, the rows, and for each generation of a round its `pulls`."""
        layout, count = Layout.of(self.network.topology), self.settings.generations
        gaps = ((layout.grid[:, None] - layout.grid) ** 2).sum(axis=2)
        radii = np.geomspace(max(_LAST_RADIUS, layout.grid.max() / 2), _LAST_RADIUS, count)
        rates = np.geomspace(*_RATES, count)
        pulls = [
            rate * np.exp(-gaps / (2 * radius**2))
            for rate, radius in zip(rates, radii, strict=True)
        ]
        return layout, cast(HasPrototypes, self.task).training_rows(), np.array(pulls)
