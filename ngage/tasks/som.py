"""Rows with no target: the network is a self-organising map of them."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.data.one_hot import OneHotRows
from ngage.errors import NgageError
from ngage.network import Activation, Floats, Network, Source, Topology
from ngage.tasks.assessment import Assessment, Score
from ngage.tasks.protocol import Task

if TYPE_CHECKING:
    from ngage.tasks.evaluator import Evaluator

_MOST_SCORED = 2_048
_LONGEST_SIDE = 12


class Layout(NamedTuple):
    """Where a map's prototypes are among its weights, and where its units are on the grid."""

    prototypes: NDArray[np.int64]  # (units, inputs)
    biases: NDArray[np.int64]  # (units,)
    grid: NDArray[np.int64]  # (units, 2): row by row, on the squarest grid that they fill

    @classmethod
    def of(cls, topology: Topology) -> Layout:
        """Raises `NgageError` unless the outputs are linear, each fed by every input alone."""
        units = topology.outputs
        links = {(target, term): weight for target, term, weight in topology.connections}
        wanted = [(unit, (Source(source, 0),)) for unit in units for source in topology.inputs]
        linear = all(topology.neurons[unit].activation is Activation.LINEAR for unit in units)
        if not linear or links.keys() != set(wanted):
            raise NgageError(
                "name the column to predict with --target. With no target a table is mapped, which "
                "needs one layer of linear units, as in the grammar kohonen"
            )
        rows = max(d for d in range(1, math.isqrt(len(units)) + 1) if len(units) % d == 0)
        return cls(
            np.array([links[link] for link in wanted]).reshape(len(units), -1),
            np.array([topology.neurons[unit].bias for unit in units]),
            np.column_stack(np.divmod(np.arange(len(units)), len(units) // rows)),
        )

    def errors(self, weights: NDArray[np.floating], rows: Floats, outputs: Floats) -> Errors:
        best = np.argsort(-outputs, axis=1)[:, :2]
        distances = np.linalg.norm(rows - weights[self.prototypes][best[:, 0]], axis=1)
        apart = np.abs(self.grid[best[:, 0]] - self.grid[best[:, -1]]).max(axis=1) > 1
        return Errors(float(distances.mean()), float(apart.mean()))


class Errors(NamedTuple):
    quantisation: float  # the mean distance from a row to its winner's prototype
    topographic: float  # the share of rows whose two best units do not touch on the grid

    @property
    def fitness(self) -> float:
        return -self.quantisation * (1 + self.topographic)


class SomTask(Task):
    """The largest output wins a row. Rows are split as for `Supervised`."""

    activation = Activation.LINEAR
    any_outputs = True

    def __init__(
        self, name: str, inputs: Floats | OneHotRows, *, training: int, validation: int
    ) -> None:
        self.name, self.rows, self.inputs = name, inputs, inputs.shape[1]
        self.training, self.validation = training, validation
        # The usual rule of thumb: five units for each square root of the rows.
        self.outputs = min(_LONGEST_SIDE, max(2, round(math.sqrt(5 * math.sqrt(training))))) ** 2

    def evaluator(self, topology: Topology, vectors: int) -> Evaluator:
        from ngage.tasks.evaluator import Evaluation

        layout, rows = Layout.of(topology), self.rows[: min(self.training, _MOST_SCORED)]

        def score(weights: NDArray[np.float32]) -> float:
            outputs = np.einsum("ri,ui->ru", rows, weights[layout.prototypes])
            return layout.errors(weights, rows, outputs + weights[layout.biases]).fitness

        return lambda population, _: Evaluation(
            np.array(list(map(score, population))), len(population) * len(rows)
        )

    def training_rows(self) -> Floats:
        return np.array(self.rows[: self.training], order="C")

    def score(self, network: Network) -> float:
        return self._errors(network, self.rows[self.training : self.validation]).fitness

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        return self.assess_rows(network, self.validation, "held-out rows")

    def assess_rows(self, network: Network, first: int, called: str) -> Assessment:
        rows = self.rows[first:]
        quantisation, topographic = self._errors(network, rows)
        summary = (
            f"quantisation error {quantisation:.4f} and topographic error {topographic:.4f} "
            f"on the {len(rows):,} {called}"
        )
        prototypes = network.weights[Layout.of(network.topology).prototypes]
        own = np.linalg.norm(rows - prototypes[network.run(rows).argmax(axis=1)], axis=1)
        plain = np.linalg.norm(rows, axis=1)  # the training rows' mean is 0
        baseline = {"mean": Score(float(plain.mean()), plain)}
        return Assessment(summary=summary).beside(Score(quantisation, own), baseline)

    def _errors(self, network: Network, rows: Floats) -> Errors:
        return Layout.of(network.topology).errors(network.weights, rows, network.run(rows))
