"""A network's outputs for the values of a table. `predict` and every held-out score use these."""

from itertools import compress

import numpy as np

from ngage.data.one_hot import OneHotRows, blocks
from ngage.network import Floats, Network
from ngage.network.table_encoding import TableEncoding, spans


def run_apart(network: Network, inputs: Floats) -> Floats:
    """The outputs for rows that stand alone: each from the network's initial state."""
    return network.run(inputs, resets=np.arange(len(inputs)))


def table_outputs(network: Network, encoding: TableEncoding, values: Floats) -> Floats:
    """`values` has all of the encoding's columns. A sequence goes on from its own predictions."""
    assert network.scaling
    rows = OneHotRows(values, encoding.columns, network.scaling.inputs)
    if not encoding.sequence:
        parts = (rows.unscaled(part) for part in blocks(*rows.shape))
        return np.concatenate([run_apart(network, part) for part in parts])
    inputs, first = rows.unscaled(slice(None)), len(encoding.present)
    lacking = np.isnan(values[:, first:])
    lacking[0] = False  # no prediction comes before the first row
    if not lacking.any():
        return network.run(inputs)
    own = network.with_weights(network.weights)  # the caller's keeps its state
    outputs = np.empty((len(values), len(network.topology.outputs)))
    sources = dict(zip(encoding.targets, spans(encoding.targets), strict=True))
    places = list(zip(encoding.previous, spans(encoding.columns)[first:], strict=True))
    with np.errstate(all="ignore"):
        for step, row in enumerate(inputs.copy()):
            for target, place in compress(places, lacking[step]):
                last = outputs[step - 1, sources[target]]
                row[place] = np.arange(len(last)) == last.argmax() if target.categories else last
            outputs[step] = own.step(row)
    return outputs
