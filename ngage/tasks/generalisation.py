"""How well a network will do on new rows, as estimated from those that the search may see.

A long search finds networks that suit a few validation rows by luck. So the training rows count
too, the more the fewer weights there are to fit them, and weights have a price.
"""

import math
from typing import NamedTuple

import numpy as np

from ngage.network import Floats, Network

_LEAST_ERROR = 1e-8
# In nats over all the rows: for each trainable weight, and for the log of their number.
_FOR_NUMBERS, _FOR_CLASSES = (4.0, 3.0), (0.2, 1.0)
_FOR_A_CHOICE = 3.0
_HIGHEST_LOAD = 0.5  # weights for each target; more cost no more, and the validation rows decide
# Prices count as if there were at least so many rows, or a small table would get a constant.
_FEWEST_ROWS, _FEWEST_FOR_CHOICES, _FEWEST_FOR_SIZE = 20, 100, 400


class Losses(NamedTuple):
    """For each row that has a target, the cross-entropy or the squared error."""

    fitted: Floats  # of some training rows, or of none
    unseen: Floats
    training: int  # rows in all


def log_likelihood(network: Network, losses: Losses, classes: bool) -> float:
    """Of a new row, in nats. For numbers, that is minus half the log of the squared error."""
    topology, (fitted, unseen, training) = network.topology, losses
    weights = len(topology.trainable)
    load = weights / (training * len(topology.outputs))
    trust = max(0.0, 1 - load)
    rows = len(unseen) + trust * len(fitted)
    loss = (unseen.sum() + (trust * fitted.sum() if trust else 0)) / rows
    nats = loss if classes else np.log(loss + _LEAST_ERROR) / 2
    each, for_log = _FOR_CLASSES if classes else _FOR_NUMBERS
    nats += for_log * math.log1p(weights) / max(rows, _FEWEST_ROWS)
    if len(fitted):
        seen = training + len(unseen)
        nats += each * min(load, _HIGHEST_LOAD) * training / seen
        if classes:  # where the rows can be told apart, it is the weights' size that overfits
            sized = {one.weight for one in topology.connections}.intersection(topology.trainable)
            nats += np.square(network.weights[sorted(sized)]).sum() / max(seen, _FEWEST_FOR_SIZE)
            nats += _FOR_A_CHOICE * _choices(network) / max(seen, _FEWEST_FOR_CHOICES)
    return -float(nats)


def _choices(network: Network) -> int:
    """The nodes of its tree. A search that picks columns one by one can fit labels by luck."""
    record = network.extras.get("derivation")
    nodes = record.get("nodes") if isinstance(record, dict) else None
    return len(nodes) if isinstance(nodes, list) else 0
