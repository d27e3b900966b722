"""A topology with values for its weights."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ngage.errors import NgageError, as_path
from ngage.network import file_format
from ngage.network.derivation import with_tuned_genes
from ngage.network.scaling import Scaling
from ngage.network.topology import Topology
from ngage.network.weights import Floats
from ngage.notebook import ShownInNotebooks
from ngage.storage import write_atomically

if TYPE_CHECKING:
    import networkx

    from ngage.engine.simulation import Simulation


class Network(ShownInNotebooks):
    """Neurons that sum weighted products of other neurons, present or past.

    A network never changes, apart from the state that `step` advances and `reset` clears.
    `extras` holds the other top-level keys of its file, such as `derivation`. If one is
    `scaling`, then `run` and `step` take and give the user's own units. If `stateless` is true,
    every row is computed from the initial state, as it was while the network learned.
    """

    FILE_NAME = "best.json"  # in a run's folder

    def __init__(
        self, topology: Topology, weights: ArrayLike, extras: Mapping[str, Any] | None = None
    ) -> None:
        if np.shape(weights) != (len(topology.specs),):
            raise NgageError(
                f"expected {len(topology.specs)} weights, got shape {np.shape(weights)}"
            )
        self.topology = topology
        self.weights: Floats = topology.completed(weights)
        self.weights.flags.writeable = False
        self.extras = with_tuned_genes(dict(extras or {}), topology, self.weights)
        self.scaling = Scaling.of(self.extras, topology)
        self.stateless = self.extras.get("stateless") is True

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Network:
        """Read a network file, or the best network of a run's folder. Raises `NgageError`."""
        file = as_path(path, "a network's path")
        return cls(*file_format.read(file / cls.FILE_NAME if os.path.isdir(file) else file))

    @classmethod
    def of(cls, network: NetworkLike) -> Network:
        """The network itself, or the one that `load` finds at a path."""
        return network if isinstance(network, Network) else cls.load(network)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the network file. If that fails, whatever was at `path` is left as it was."""
        write_atomically(as_path(path, "a path"), self.to_json())

    def to_json(self) -> str:
        """The text of the network file."""
        return file_format.layout(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The content of the network file."""
        return file_format.encode(self.topology, self.weights, self.extras)

    def with_weights(self, weights: ArrayLike) -> Network:
        """A new network with the same topology."""
        return Network(self.topology, weights, self.extras)

    def with_extras(self, extras: Mapping[str, Any]) -> Network:
        """A new network, whose file has these keys too."""
        return Network(self.topology, self.weights, {**self.extras, **extras})

    def observing(self, neurons: Sequence[int]) -> Network:
        """The same network with these neurons as its outputs, unscaled."""
        extras = self.scaling and self.scaling._replace(outputs=None).to_extras()
        return Network(replace(self.topology, outputs=tuple(neurons)), self.weights, extras)

    def run(self, inputs: ArrayLike, *, resets: ArrayLike = ()) -> Floats:
        """Run a sequence from the initial state: (steps, inputs) -> (steps, outputs), float64.

        `resets` lists the steps at which a new sequence begins, from the initial state again.
        The state of `step` is neither used nor changed.
        """
        rows, starts = self._as_rows(inputs, "steps"), np.sort(np.ravel(resets))
        if starts.size and (
            starts.dtype.kind not in "iu" or starts[0] < 0 or starts[-1] > len(rows)
        ):
            raise NgageError(f"resets must be whole numbers from 0 to {len(rows)}, the steps")
        if self.stateless:
            starts = np.arange(len(rows))
        if self.scaling is None:
            return self._simulation.run(rows, starts.astype(np.int64))
        outputs = self._simulation.run(self.scaling.inward(rows), starts.astype(np.int64))
        return self.scaling.outward(outputs)

    def step(self, row: ArrayLike) -> Floats:
        """Advance by one input, keeping the state: (inputs,) -> (outputs,)."""
        if self.stateless:
            self.reset()
        if self.scaling is None:
            return self._simulation.step(self._as_rows(row))
        return self.scaling.outward(self._simulation.step(self.scaling.inward(self._as_rows(row))))

    def reset(self) -> None:
        """Return `step` to the initial state."""
        self._simulation.reset()

    def to_networkx(self) -> networkx.MultiDiGraph:
        """A node for each neuron, and an edge for each source of each connection.

        Nodes have `activation`, `role` and, inputs aside, `bias` and `initial`. Edges have
        `weight`, `delay` and `connection`, an index that the edges of one product share.
        """
        import networkx

        content = self.to_dict()
        roles = dict.fromkeys(content["outputs"], "output") | dict.fromkeys(
            content["inputs"], "input"
        )
        graph = networkx.MultiDiGraph()
        for index, neuron in enumerate(content["neurons"]):
            graph.add_node(index, role=roles.get(index, "hidden"), **neuron)
        for index, (target, sources, weight) in enumerate(self.topology.connections):
            for source, delay in sources:
                value = float(self.weights[weight])
                graph.add_edge(source, target, weight=value, delay=delay, connection=index)
        return graph

    @cached_property
    def _simulation(self) -> Simulation:
        from ngage.engine.simulation import Simulation

        return Simulation(self.topology, self.weights)

    def _as_rows(self, values: ArrayLike, *leading_axes: str) -> Floats:
        width = len(self.topology.inputs)
        try:
            rows = np.asarray(values, np.float64)
        except (TypeError, ValueError) as error:
            raise NgageError(f"the network's inputs must be numbers: {error}") from None
        if rows.ndim != len(leading_axes) + 1 or rows.shape[-1] != width:
            expected = ", ".join([*leading_axes, str(width)])
            raise NgageError(f"expected inputs of shape ({expected}), got shape {rows.shape}")
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.topology, self.weights, self.extras)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<Network: {self.topology}>"


NetworkLike = Network | str | PathLike[str]
