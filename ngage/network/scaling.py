"""Between the user's units and the standardised ones that a network computes in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import NgageError
from ngage.network.fields import field, listed, number
from ngage.network.topology import Topology
from ngage.network.weights import Floats


class Scale(NamedTuple):
    """A mean and a spread for each column."""

    mean: Floats
    spread: Floats

    @classmethod
    def identity(cls, width: int) -> "Scale":
        return cls(np.zeros(width), np.ones(width))

    def or_none(self) -> "Scale | None":
        """None if it changes nothing."""
        return self if self.mean.any() or (self.spread != 1).any() else None

    def standardise(self, values: Floats) -> Floats:
        centred = values - self.mean
        centred /= self.spread
        return centred

    def to_dict(self) -> dict[str, Any]:
        return {"mean": self.mean.tolist(), "spread": self.spread.tolist()}


class Scaling(NamedTuple):
    """The key `scaling` of a network file."""

    inputs: Scale
    outputs: Scale | None

    @classmethod
    def of(cls, extras: Mapping[str, Any], topology: Topology) -> "Scaling | None":
        """The scaling among a network's extra keys, if any. Raises `NgageError` if damaged."""
        if "scaling" not in extras:
            return None
        return cls.read(extras["scaling"], len(topology.inputs), len(topology.outputs))

    @classmethod
    def read(cls, entry: Any, input_count: int, output_count: int) -> "Scaling":
        inputs = _scale(field(entry, "inputs", '"scaling"'), "inputs", input_count)
        if entry.get("outputs") is None:
            return cls(inputs, None)
        return cls(inputs, _scale(entry["outputs"], "outputs", output_count))

    def to_extras(self) -> dict[str, Any]:
        outputs = self.outputs and self.outputs.to_dict()
        return {"scaling": {"inputs": self.inputs.to_dict(), "outputs": outputs}}

    def inward(self, inputs: Floats) -> Floats:
        return self.inputs.standardise(inputs)

    def outward(self, outputs: Floats) -> Floats:
        return outputs * self.outputs.spread + self.outputs.mean if self.outputs else outputs


def _scale(entry: Any, side: str, width: int) -> Scale:
    where = f'the {side} in "scaling"'
    mean, spread = (
        np.array(
            [number(v, f'"{key}" of {where}') for v in listed(entry, key, where, width, width)]
        )
        for key in Scale._fields
    )
    if (spread <= 0).any():
        raise NgageError(f'"spread" of {where} must be above 0')
    return Scale(mean, spread)
