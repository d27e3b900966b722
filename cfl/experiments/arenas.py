"""The tasks on which the conjectures are tested: in each, the smallest networks fail."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ngage.tasks.supervised import Rows, Supervised

_DATA_SEED = 1998
_TRAINING, _VALIDATION, _ROWS = 256, 512, 768


class Arena(NamedTuple):
    grammar: str
    task: Callable[[], object]
    optimizer: str  # named, because what a step buys depends on it
    steps: int  # the budget of every run


def saddle() -> Supervised:
    """A regression on sin 2x + xy, with a little noise."""
    rng = np.random.default_rng(_DATA_SEED)
    inputs = rng.uniform(-np.sqrt(3), np.sqrt(3), (_ROWS, 2))
    targets = np.sin(2 * inputs[:, :1]) + inputs.prod(axis=1, keepdims=True)
    rows = Rows(inputs, targets + rng.normal(0, 0.05, targets.shape))
    return Supervised("saddle", rows, training=_TRAINING, validation=_VALIDATION)


ARENAS = {
    "parity5": Arena("layered", lambda: "parity5", "gaussian", 60_000_000),
    "parity6": Arena("layered", lambda: "parity6", "bptt", 50_000_000),
    "0n1n": Arena("srn", lambda: "0n1n", "gaussian", 600_000_000),
    "saddle": Arena("layered", saddle, "bptt", 16_000_000),
}
