"""What an export in float computes, give or take the order of its sums."""

import numpy as np

from ngage.network.export.plan import ONE, Plan
from ngage.network.network import Network
from ngage.network.scaling import Scale
from ngage.network.weights import Floats


def run_in_single(network: Network, sequences: Floats) -> Floats:
    """(sequences, steps, inputs) -> (sequences, steps, outputs)."""
    plan, topology, single = Plan.of(network), network.topology, np.float32
    count, (inward, outward) = len(topology.neurons), network.scaling or (None, None)
    sources = plan.sources(count)
    with np.errstate(all="ignore"):
        values = np.zeros((len(sequences), count + len(sources) + 1), single)
        values[:, count:ONE], values[:, ONE] = np.repeat(plan.initial, plan.depths), 1
        mean, spread = np.array(inward or Scale.identity(len(topology.inputs)), single)
        outputs = []
        for rows in ((sequences.astype(single) - mean) / spread).transpose(1, 0, 2):
            values[:, topology.inputs] = rows
            for activation, neurons, bias, weights, terms in plan.layers:
                products = values[:, terms].prod(axis=-1).reshape(len(rows), -1, weights.shape[1])
                sums = (products * weights.astype(single)).sum(axis=-1) + bias.astype(single)
                values[:, neurons] = activation.facts.function(sums)
            outputs.append(values[:, topology.outputs])
            values[:, count:ONE] = values[:, sources]
        mean, spread = np.array(outward or Scale.identity(len(topology.outputs)), single)
        return np.asarray(np.stack(outputs, axis=1) * spread + mean, np.float64)
