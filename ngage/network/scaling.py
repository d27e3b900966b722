"""Between the user's units and the standardised ones that a network computes in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from ngage.errors import NgageError
from ngage.network.fields import Finite, convert
from ngage.network.topology import Topology
from ngage.network.weights import Floats


class _StoredScale(Struct):
    mean: list[Finite]
    spread: list[Finite]


class _Stored(Struct):
    inputs: _StoredScale
    outputs: _StoredScale | None = None


class Scale(NamedTuple):
    """A mean and a spread for each column."""

    mean: Floats
    spread: Floats

    @classmethod
    def identity(cls, width: int) -> Scale:
        return cls(np.zeros(width), np.ones(width))

    def or_none(self) -> Scale | None:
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
    def of(cls, extras: Mapping[str, Any], topology: Topology) -> Scaling | None:
        """The scaling among a network's extra keys, if any. Raises `NgageError` if damaged."""
        if "scaling" not in extras:
            return None
        return cls.read(extras["scaling"], len(topology.inputs), len(topology.outputs))

    @classmethod
    def read(cls, entry: Any, input_count: int, output_count: int) -> Scaling:
        stored = convert(entry, _Stored, '"scaling"')
        outputs = _scale(stored.outputs, "outputs", output_count) if stored.outputs else None
        return cls(_scale(stored.inputs, "inputs", input_count), outputs)

    def to_extras(self) -> dict[str, Any]:
        outputs = self.outputs and self.outputs.to_dict()
        return {"scaling": {"inputs": self.inputs.to_dict(), "outputs": outputs}}

    def inward(self, inputs: Floats) -> Floats:
        return self.inputs.standardise(inputs)

    def outward(self, outputs: Floats) -> Floats:
        return outputs * self.outputs.spread + self.outputs.mean if self.outputs else outputs


def _scale(stored: _StoredScale, side: str, width: int) -> Scale:
    if not len(stored.mean) == len(stored.spread) == width or min(stored.spread, default=1) <= 0:
        raise NgageError(f'"scaling" needs a mean and a spread above 0 for each of {width} {side}')
    return Scale(np.array(stored.mean), np.array(stored.spread))
