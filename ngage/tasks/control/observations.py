"""The scale that brings observations into a range that neurons can use."""

import numpy as np

from ngage.network import Activation, Floats, Network, WeightKind
from ngage.network.scaling import Scale
from ngage.tasks.control.simulator import Episodes, Policies, Simulator

_FIRST_STEPS = 32  # of each random episode: a slow environment must not take long over this
_MOST_STEPS = 1_000
_ROUNDING = 1e-6  # a spread below this share of the mean is float32's doing
_OFF_CENTRE = 3  # deviations from 0, past which a column is centred
_DRIFT = 2  # a factor, by which a column must outgrow its scale for that to change
_MOST_KEPT = 10  # a factor, by which scaled columns may still differ in size from 1


def first_scale(simulator: Simulator, episodes: Episodes) -> tuple[Scale, int]:
    """By random actions; and the steps that it took."""
    rows = _observed(simulator, None, episodes, _FIRST_STEPS)
    return _refitted(Scale.identity(simulator.inputs), rows, first=True), len(rows)


def rescaled(
    network: Network, policy: Policies, simulator: Simulator, episodes: Episodes
) -> tuple[Network, int]:
    """With a scale that fits what it observes itself, and weights that make up for the change."""
    rows, old = _observed(simulator, policy, episodes, _MOST_STEPS), policy.scaling.inputs
    new = _refitted(old, rows, first=False)
    extras = network.extras | policy.scaling._replace(inputs=new).to_extras()
    return Network(network.topology, _compensated(network, old, new), extras), len(rows)


def _observed(sim: Simulator, policy: Policies | None, episodes: Episodes, steps: int) -> Floats:
    return np.concatenate([sim.record(policy, one, steps).observations for one in episodes])


def _refitted(old: Scale, rows: Floats, *, first: bool) -> Scale:
    """Units say something of what matters, so a size is only brought halfway to 1, in ratio."""
    with np.errstate(all="ignore"):
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        varies = deviation > np.maximum(_ROUNDING * np.abs(mean), _ROUNDING**2)
        centre = np.where(np.abs(mean - old.mean) > _OFF_CENTRE * deviation, mean, old.mean)
        size = np.hypot(deviation, mean - centre)
        size *= np.clip(size**-0.5, 1 / _MOST_KEPT, _MOST_KEPT)
        drifted = varies & (first | (size > _DRIFT * old.spread))
    sound = np.isfinite(size)
    return Scale(np.where(sound, centre, old.mean), np.where(sound & drifted, size, old.spread))


def _compensated(network: Network, old: Scale, new: Scale) -> Floats:
    """Exact where inputs reach trainable weights directly, or through fixed linear neurons."""
    topology, weights = network.topology, network.weights.copy()
    factors, shifts = np.ones(len(topology.neurons)), np.zeros(len(topology.neurons))
    factors[list(topology.inputs)] = new.spread / old.spread
    shifts[list(topology.inputs)] = (new.mean - old.mean) / old.spread
    uses = topology.uses()

    def is_free(weight: int) -> bool:
        return topology.specs[weight].kind is WeightKind.REAL and uses[weight] == 1

    for target, sources, weight in topology.connections:
        neurons, (activation, bias, _) = [one.neuron for one in sources], topology.neurons[target]
        if is_free(weight):
            if len(neurons) == 1 and is_free(bias):
                weights[bias] += weights[weight] * shifts[neurons[0]]
            weights[weight] *= factors[neurons].prod()
        elif activation is Activation.LINEAR and target not in neurons:
            factors[target] = factors[neurons].prod()
    return weights
