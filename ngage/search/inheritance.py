"""Cultural transmission: a subtree keeps its weights wherever it moves, or borrows another's."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ngage.grammar import Blueprint
from ngage.grammar.extraction import WeightId
from ngage.network import Floats
from ngage.network.weights import draw_weights
from ngage.search.deap_trees import Origin
from ngage.search.matching import match

Donor = tuple[Blueprint, Floats]


def inherit(
    child: Blueprint,
    origins: Sequence[Origin],
    parents: Sequence[Donor],
    rng: np.random.Generator,
    others: Sequence[Donor] = (),
) -> tuple[Floats, NDArray[np.bool_]]:
    """The child's weights, and which of them it was given; the rest are drawn afresh.

    A parent gives a weight if its maker and both its ends came from that parent, and were so
    joined. Gaps are filled by the first of the `others` that can fill the most: by one alone,
    because weights are of use only beside those with which they were learned.
    """
    specs = child.topology.specs
    given: dict[int, float] = {}
    for number, parent in enumerate(parents):
        was_at = {
            now: origin[1] for now, origin in enumerate(origins) if origin and origin[0] == number
        }
        given |= _offer(child, range(len(specs)), parent, was_at)
    if gaps := [index for index in range(len(specs)) if index not in given]:
        offers = (_offer(child, gaps, other, match(child, other[0])) for other in others)
        fullest: dict[int, float] = max(offers, key=len, default={})
        given |= fullest
    weights, known = draw_weights(specs, rng), np.zeros(len(specs), bool)
    weights[list(given)], known[list(given)] = list(given.values()), True
    return weights, known


def _offer(
    child: Blueprint, wanted: Sequence[int], donor: Donor, was_at: Mapping[int, int]
) -> dict[int, float]:
    """The donor's values for some of the child's weights, given where its nodes lie there."""
    values = dict(zip(donor[0].weight_ids, donor[1].tolist(), strict=True))
    offer = {}
    for index in wanted:
        nodes, role = child.weight_ids[index]
        value = values.get(WeightId(tuple([was_at.get(node, -1) for node in nodes]), role))
        if value is not None and child.topology.specs[index].admits(value):
            offer[index] = value
    return offer
