"""A network's outputs for the values of a table. `predict` and every held-out score use these."""

import numpy as np

from ngage.data.one_hot import blocks, imputed, one_hot
from ngage.network import Floats, Network
from ngage.network.table_encoding import TableEncoding, spans


def run_apart(network: Network, inputs: Floats) -> Floats:
    """The outputs for rows that stand alone: each from the network's initial state."""
    return network.run(inputs, resets=np.arange(len(inputs)))


def table_outputs(network: Network, encoding: TableEncoding, values: Floats) -> Floats:
    """`values` has all of the encoding's columns. A sequence goes on from its own predictions."""
    assert network.scaling
    scale = network.scaling.inputs

    def inputs(part: slice) -> Floats:
        return imputed(one_hot(values[part], encoding.columns), scale)

    if not encoding.sequence:
        parts = blocks(len(values), len(scale.mean))
        return np.concatenate([run_apart(network, inputs(part)) for part in parts])
    lacking = np.isnan(values[:, len(encoding.present) :])
    lacking[0] = False
    if not lacking.any():
        return network.run(inputs(slice(None)))
    own = network.with_weights(network.weights)  # the caller's keeps its state
    outputs = np.empty((len(values), len(network.topology.outputs)))
    sources = dict(zip(encoding.targets, spans(encoding.targets), strict=True))
    places = spans(encoding.columns)[len(encoding.present) :]
    with np.errstate(all="ignore"):
        for step, row in enumerate(inputs(slice(None)).copy()):
            for target, place, lacks in zip(encoding.previous, places, lacking[step], strict=True):
                if lacks:
                    last = outputs[step - 1, sources[target]]
                    row[place] = (
                        np.arange(len(last)) == last.argmax() if target.categories else last
                    )
            outputs[step] = own.step(row)
    return outputs
