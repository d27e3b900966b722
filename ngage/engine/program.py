"""A topology laid out as the arrays that the interpreter reads.

Values live on a tape of frames, one frame a step and one row of a frame a neuron, inputs first.
A source is then just an offset from the current frame: a delay reaches into an earlier one.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.engine.activations import LOGISTIC, NAMES, STEP
from ngage.engine.simd import tile_size
from ngage.network import Floats, Term, Topology

Indices = NDArray[np.int64]

# The columns of Program.tiles.
ROW, SIZE, ACTIVATION, WEIGHTS, PLAIN, PRODUCTS, END = range(7)


class Program(NamedTuple):
    """A tile is one neuron, or several in consecutive rows with the same sources and activation.

    Its weights start at WEIGHTS: the biases, then one for each neuron and term. Its terms are in
    `offsets`: single sources from PLAIN, and from PRODUCTS to END products, each after its length.
    """

    tiles: Indices
    offsets: Indices
    weights: Indices  # the topology's weights, in the order in which the tiles use them
    rows: Indices  # the row of each neuron
    outputs: Indices  # the row of each output
    initial: Floats  # every frame before the first step
    inputs: int
    depth: int  # the longest delay
    lanes: int


def assemble(topology: Topology, lanes: int, *, decisions: bool = False) -> Program:
    """Lay a topology out for vectors of so many lanes.

    With `decisions`, it only matters on which side of 0.5 an output is, so a logistic output that
    no neuron reads becomes a step, which is cheaper.
    """
    neurons = topology.neurons
    terms: list[list[Term]] = [[] for _ in neurons]
    weights = [[neuron.bias] for neuron in neurons]
    for target, sources, weight in sorted(topology.connections, key=lambda c: len(c.sources) > 1):
        terms[target].append(sources)
        weights[target].append(weight)

    read = {source for c in topology.connections for source in c.sources}
    deciders = set(topology.outputs if decisions else ()) - {neuron for neuron, _ in read}

    # Neurons with the same terms cannot depend on one another, so all can join the first.
    alike: dict[tuple[int, tuple[Term, ...]], list[int]] = defaultdict(list)
    for index, neuron in enumerate(neurons):
        if neuron.activation:
            code = NAMES.index(neuron.activation)
            alike[
                STEP if code == LOGISTIC and index in deciders else code, tuple(terms[index])
            ].append(index)
    order = [*topology.inputs, *(index for members in alike.values() for index in members)]
    rows = {neuron: row for row, neuron in enumerate(order)}

    tiles: list[tuple[int, ...]] = []
    offsets: list[int] = []
    used: list[int] = []
    for (code, shared_terms), members in alike.items():
        plain = len(offsets)
        products = plain + sum(len(term) == 1 for term in shared_terms)
        for term in shared_terms:
            if len(term) > 1:
                offsets.append(len(term))
            offsets += [rows[neuron] - delay * len(order) for neuron, delay in term]
        for tile in _split(members, tile_size(lanes)):
            tiles.append((rows[tile[0]], len(tile), code, len(used), plain, products, len(offsets)))
            for column in zip(*(weights[neuron] for neuron in tile), strict=True):
                used += column

    return Program(
        tiles=np.array(tiles, np.int64).reshape(-1, END + 1),
        offsets=np.array(offsets, np.int64),
        weights=np.array(used, np.int64),
        rows=np.argsort(order).astype(np.int64),
        outputs=np.array([rows[neuron] for neuron in topology.outputs], np.int64),
        initial=np.array([neurons[neuron].initial for neuron in order], np.float64),
        inputs=len(topology.inputs),
        depth=max((delay for _, delay in read), default=0),
        lanes=lanes,
    )


def tape_rows(program: Program) -> int:
    """A tape short enough to stay in the cache, and long enough to be wound back seldom."""
    return (2 * program.depth + 8) * len(program.initial)


def _split(members: list[int], size: int) -> list[list[int]]:
    """As many full tiles as fit, and the rest one by one."""
    full = len(members) - len(members) % size
    tiles = [members[start : start + size] for start in range(0, full, size)]
    return tiles + [[member] for member in members[full:]]
