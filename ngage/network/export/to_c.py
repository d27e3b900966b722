"""A C99 header with no heap and no globals. A user's text enters it only in comments, escaped."""

import json
import re
import textwrap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ngage.network.export.names import Names
from ngage.network.export.plan import ONE, Layer, Places, Plan
from ngage.network.export.source_code import filled
from ngage.network.network import Network

_LEAST_DENSE, _MOST_DENSE = 16, 32  # weights that earn a layer loops of its own; and such layers


class _Step(NamedTuple):
    """A layer, with where its parts begin in the header's arrays."""

    layer: Layer
    value: int
    number: int  # its biases, and then its weights
    place: int
    dense: bool  # it reads one run of values, from `place` on; its weights are by source


def render(network: Network, stem: str, *, double: bool) -> bytes:
    """Its values are the number 1, the inputs, the state, and then each layer's neurons."""
    plan, topology, real = Plan.of(network), network.topology, np.float64 if double else np.float32
    slots = range(count := len(topology.neurons), count + sum(plan.depths))
    order = [ONE, *topology.inputs, *slots, *(n for layer in plan.layers for n in layer.neurons)]
    moved = np.zeros(slots.stop + 1, np.int64)
    moved[order] = np.arange(len(order))
    steps: list[_Step] = []
    numbers: list[float] = []
    places: list[int] = []
    for layer in plan.layers:
        terms = moved[layer.terms]
        dense = _is_dense(layer, terms) and sum(one.dense for one in steps) < _MOST_DENSE
        place = int(terms[0, 0]) if dense else len(places)
        steps.append(_Step(layer, int(moved[layer.neurons[0]]), len(numbers), place, dense))
        numbers += [*layer.bias, *(layer.weights.T if dense else layer.weights).ravel()]
        places += [] if dense else terms.ravel().tolist()
    tables: dict[str, Any] = {"weights": numbers, "initial": np.repeat(plan.initial, plan.depths)}
    for side, scale in zip(("input", "output"), network.scaling or (), strict=False):
        if scale := scale and scale.or_none():
            tables |= {f"{side}_mean": scale.mean, f"{side}_spread": scale.spread}
    with np.errstate(over="ignore"):
        tables = {name: np.array(table, real) for name, table in tables.items()}
    indices = {
        "places": places,
        "kept": moved[plan.sources(count)],
        "shown": moved[list(topology.outputs)],
    }
    tables |= {key: np.array(one, np.min_scalar_type(len(order))) for key, one in indices.items()}
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")
    return filled(
        "header.h.jinja",
        {"comment": _comment, "array": _array},
        name=name if name[:1].isalpha() else f"net_{name}".rstrip("_"),
        real="double" if double else "float",
        f="" if double else "f",
        size=real().itemsize,
        topology=topology,
        names=Names.of(network),
        steps=steps,
        activations=sorted({layer.activation for layer in plan.layers}),
        tables={key: table for key, table in tables.items() if len(table)},
        slots=len(slots),
        values=len(order),
    )


def _is_dense(layer: Layer, terms: Places) -> bool:
    shared = terms.shape[1:] == (1,) and layer.weights.size >= _LEAST_DENSE
    return shared and bool((np.diff(terms[:, 0]) == 1).all())


def _comment(text: str) -> str:
    """In ASCII, with nothing that could end a comment or be a trigraph."""
    return json.dumps(text).replace("*", r"\x2a").replace("?", r"\x3f")


def _array(values: ArrayLike, name: str) -> str:
    table = np.asarray(values)
    kinds = {"f4": "float", "f8": "double", "u1": "unsigned char", "u2": "unsigned short"}
    kind = kinds.get(table.dtype.str[1:], "unsigned long")
    items = ", ".join(f"{value!s}{'f' * (kind == 'float')}" for value in table)
    lines = textwrap.wrap(items, 92, break_on_hyphens=False)
    return f"static const {kind} {name}[] = {{\n        " + "\n        ".join(lines) + "\n    };"
