"""Keeps a network's record of its derivation true when its weights or its neurons change.

The record comes from a file, where it may be anything. What is amiss in it is left as it is.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ngage.network.formulas import WEIGHT, results_of
from ngage.network.topology import Topology
from ngage.network.weights import Floats

Extras = dict[str, Any]
_AMISS = (AttributeError, LookupError, TypeError, ValueError)


def with_tuned_genes(extras: Extras, topology: Topology, weights: Floats) -> Extras:
    """A gene that is tuned as a weight is recorded with its present value."""
    if not topology.formulas:
        return extras
    with suppress(*_AMISS):
        record, formulas = extras["derivation"], topology.formulas
        if genes := [one for one in record["parameters"] if formulas[one[0]].operation != WEIGHT]:
            nodes = list(record["nodes"])
            results = results_of(formulas[: 1 + max(one[0] for one in genes)], weights)
            for formula, node, name in genes:
                values = nodes[node]["genes"] | {name: float(results[formula])}
                nodes[node] = nodes[node] | {"genes": values}
            return extras | {"derivation": record | {"nodes": nodes}}
    return extras


def restricted(extras: Extras, neurons: Sequence[int], formulas: Sequence[int]) -> Extras:
    """For a network that has kept only these neurons and formulas."""
    with suppress(*_AMISS):
        record, now = dict(extras["derivation"]), {old: new for new, old in enumerate(formulas)}
        for key in record.keys() & {"modules", "names"}:
            record[key] = [record[key][at] for at in neurons if at < len(record[key])]
        if "parameters" in record:
            kept = (one for one in record["parameters"] if one[0] in now)
            record["parameters"] = [[now[formula], *rest] for formula, *rest in kept]
        return extras | {"derivation": record}
    return extras
