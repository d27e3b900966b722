"""A trial of a simulation on stronger inputs than it learns from, where no data hold it back."""

import math
from typing import NamedTuple

import numpy as np

from ngage.engine.rollouts import KNOWN, Rollouts, roll_out
from ngage.network import Floats, Topology
from ngage.tasks.series.timeline import Timeline

GAIN, _ROWS = 1.5, 1_500
_FINE = 30  # an excess of one variance throughout is as bad as so many times the squared error


class Overdrive(NamedTuple):
    """The outputs may grow as much as the inputs have, as those of a linear system would."""

    plan: Rollouts
    low: Floats
    high: Floats

    @classmethod
    def of(cls, line: Timeline, end: int) -> Overdrive:
        """From the rows before `end`."""
        rows, seen = min(_ROWS, end), line.targets[:end]
        plan = line.unbroken(0, rows)
        inputs = line.inputs[:rows] * np.where(line.sources == KNOWN, GAIN, 1)
        low, high = GAIN * np.nanmin(seen, axis=0), GAIN * np.nanmax(seen, axis=0)
        return cls(plan._replace(inputs=inputs), low, high)

    def excess(self, topology: Topology, vectors: Floats) -> Floats:
        """(vectors, any number), whose squares sum to the share by which the error is raised."""
        outputs = roll_out(topology, vectors, self.plan)
        excess = (outputs - outputs.clip(self.low, self.high)).reshape(len(vectors), -1)
        return np.asarray(excess * math.sqrt(_FINE / max(1, excess.shape[1])))
