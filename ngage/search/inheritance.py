"""A subtree keeps its weights wherever it moves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ngage.grammar import Blueprint
from ngage.grammar.extraction import WeightId
from ngage.network import Floats
from ngage.network.weights import draw_weights
from ngage.search.deap_trees import Origin


def inherit(
    child: Blueprint,
    origins: Sequence[Origin],
    parents: Sequence[tuple[Blueprint, Floats]],
    rng: np.random.Generator,
) -> tuple[Floats, NDArray[np.bool_]]:
    """The child's weights, and which of them a parent had; the rest are drawn afresh.

    A parent had a weight if its maker and both its ends came from that parent, and were so joined.
    """
    specs = child.topology.specs
    weights, known = draw_weights(specs, rng), np.zeros(len(specs), bool)
    for number, (parent, values) in enumerate(parents):
        was_at = {
            now: origin[1] for now, origin in enumerate(origins) if origin and origin[0] == number
        }
        indices = {identity: index for index, identity in enumerate(parent.weight_ids)}
        for index, (nodes, role) in enumerate(child.weight_ids):
            source = indices.get(WeightId(tuple([was_at.get(node, -1) for node in nodes]), role))
            if source is not None and specs[index].admits(value := float(values[source])):
                weights[index], known[index] = value, True
    return weights, known
