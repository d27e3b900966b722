"""What a Python task is given to score: one network, or all those of one topology."""

import numpy as np
from numpy.typing import ArrayLike

from ngage.engine.network_batch import NetworkBatch
from ngage.engine.program import Program
from ngage.engine.simulation import Simulation
from ngage.errors import NgageError
from ngage.network import Floats, Network, Topology


class Candidate(Network):
    """A network that is cheap to make, since it shares its program with others."""

    def __init__(self, topology: Topology, program: Program, weights: Floats) -> None:
        super().__init__(topology, weights)
        self._simulation = Simulation(topology, self.weights, program)

    @property
    def steps(self) -> int:
        return self._simulation.steps


class Candidates:
    """Networks of one topology. Every result has a first axis with one entry for each."""

    def __init__(self, topology: Topology, weights: Floats) -> None:
        self.topology, self.weights = topology, topology.completed(weights)
        self.weights.flags.writeable = False
        self._stepping = NetworkBatch(topology, weights)
        self._running = NetworkBatch(topology, weights)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def steps(self) -> int:
        return self._stepping.steps + self._running.steps

    def run(self, inputs: ArrayLike) -> Floats:
        """(steps, inputs) or (networks, steps, inputs) -> (networks, steps, outputs).

        It starts from the initial state. The state of `step` is neither used nor changed.
        """
        self._running.reset()
        return self._running.advance(self._for_each(inputs, "steps"))

    def step(self, rows: ArrayLike) -> Floats:
        """(inputs,) or (networks, inputs) -> (networks, outputs), keeping the state."""
        return self._stepping.advance(self._for_each(rows)[:, np.newaxis])[:, 0]

    def reset(self) -> None:
        """Return `step` to the initial state."""
        self._stepping.reset()

    def _for_each(self, values: ArrayLike, *axes: str) -> Floats:
        given, width = np.asarray(values, np.float64), len(self.topology.inputs)
        rows = given[np.newaxis] if given.ndim == len(axes) + 1 else given
        if rows.ndim != len(axes) + 2 or rows.shape[-1] != width or len(rows) not in (1, len(self)):
            shape = ", ".join([*axes, str(width)])
            raise NgageError(
                f"expected inputs of shape ({shape}) or ({len(self)}, {shape}), "
                f"got shape {given.shape}"
            )
        return rows
