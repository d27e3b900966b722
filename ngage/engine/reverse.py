"""The reverse pass: one step of backpropagation, through any network.

Adjoints lie on a second tape, laid out like the values. So a delayed source hands its share to an
earlier frame, and backpropagation through time is this step, taken frame by frame backwards.
"""

import numpy as np

from ngage.engine.activations import slope
from ngage.engine.jit import inlined
from ngage.engine.program import (
    ACTIVATION,
    END,
    PLAIN,
    PRODUCTS,
    ROW,
    SIZE,
    WEIGHTS,
    Indices,
    Program,
)
from ngage.engine.simd import Rows, Vector, as_tiles, fold, multiply_add, skip


@inlined
def _hand_back(
    tile: Indices,
    offsets: Indices,
    delta: Vector,
    weights: Rows,
    gradients: Rows,
    now: Rows,
    adjoints: Rows,
) -> None:
    gradients[0] += delta
    weight = 1
    for at in range(np.uint64(tile[PLAIN]), np.uint64(tile[PRODUCTS])):
        source = offsets[at]
        gradients[weight] = multiply_add(delta, now[source], gradients[weight])
        adjoints[source] += fold(delta * weights[weight], now[source])
        weight += 1
    start = tile[PRODUCTS]
    while start < tile[END]:
        factors = offsets[start + 1 : start + 1 + offsets[start]]
        share, whole = fold(delta * weights[weight], now[0]), delta
        for factor in range(len(factors)):
            others = share
            for other in range(len(factors)):
                if other != factor:
                    others *= now[factors[other]]
            adjoints[factors[factor]] += others
            whole *= now[factors[factor]]
        gradients[weight] += whole
        weight += 1
        start += len(factors) + 1


@inlined
def retreat(program: Program, weights: Rows, gradients: Rows, now: Rows, adjoints: Rows) -> None:
    """Pass one frame's adjoints on to its sources, and add its part to the gradients."""
    for done in range(len(program.tiles)):
        tile = program.tiles[len(program.tiles) - 1 - done]
        code, row, offsets = tile[ACTIVATION], tile[ROW], program.offsets
        own, sums = skip(weights, tile[WEIGHTS]), skip(gradients, tile[WEIGHTS])
        if tile[SIZE] == 1:
            delta = adjoints[row] * slope(code, now[row])
            _hand_back(tile, offsets, delta, own, sums, now, adjoints)
        else:
            deltas = as_tiles(skip(adjoints, row))[0] * slope(code, as_tiles(skip(now, row))[0])
            _hand_back(tile, offsets, deltas, as_tiles(own), as_tiles(sums), now, adjoints)
