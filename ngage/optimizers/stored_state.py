"""An individual and its optimiser's state, as a checkpoint holds them."""

from typing import Any

import numpy as np

from ngage.network import Network
from ngage.optimizers.algorithm import State
from ngage.optimizers.driver import Driver
from ngage.optimizers.individual import Individual

_MOST_COUNTED = 2**62  # a kernel can count on from here
_LARGEST = 1e100  # its square is finite


def pack(individual: Individual) -> dict[str, Any]:
    """All but the topology, as numbers and arrays."""
    scores = {"fitness": individual.fitness, "estimate": individual.estimate, "age": individual.age}
    return scores | {"weights": individual.network.weights, "state": individual.state._asdict()}


def unpack(packed: dict[str, Any], network: Network, driver: Driver) -> Individual:
    """Raises `ValueError` unless the state is like a new one for the network.

    Kernels check no bounds, so nothing else stands between a damaged file and a crash.
    """
    known = np.ones(len(network.weights), bool)
    model: State = driver.start(network, known, np.random.default_rng(0)).state
    if "spells" in packed:
        packed = packed | {
            "age": packed["spells"],
            "state": _from_version_2(packed["state"], model),
        }
    state = State(**packed["state"])
    pairs = list(zip(State._fields[1:], state[1:], model[1:], strict=True))
    if driver.kind.fixed_shapes:
        pairs += [(name, state.arrays[name], array) for name, array in model.arrays.items()]
    for name, part, due in pairs:
        if (part.dtype, part.shape) != (due.dtype, due.shape) or not _in_range(part, due):
            raise ValueError(f"the optimiser's '{name}' does not fit its network")
    fitness, estimate = float(packed["fitness"]), float(packed["estimate"])
    return Individual(network, fitness, state.copy(), estimate, int(packed["age"]))


def _from_version_2(stored: dict[str, Any], model: State) -> dict[str, Any]:
    """There, each algorithm counted its own stagnation, among its other parts."""
    if "inherited" in model.arrays:  # the default for a table has since become L-BFGS
        return model._asdict()
    level, flat = stored.get("levels", stored.get("level", model.levels)), stored.get("flat", 0)
    if "marks" in stored:
        _, level, flat = stored["marks"]
    elif "records" in stored:
        level = -stored["records"][:-1]
    arrays = {name: np.asarray(stored.get(name, array)) for name, array in model.arrays.items()}
    if len(arrays.get("mean", ())) > len(model.arrays.get("mean", ())):
        arrays = model.arrays  # CMA-ES had a spare dimension where there was only one weight
    levels, flat = (np.array(each, float, ndmin=1) for each in (level, flat))
    return State(arrays, stored["stream"], levels, flat)._asdict()


def _in_range(part: Any, model: Any) -> bool:
    if part.dtype == np.int64:
        return bool(((part >= 0) & (part < _MOST_COUNTED)).all())
    if part.dtype != np.float64:
        return True  # random bits, or weights, which may have diverged
    if not model.ndim and model > 0:  # a step size
        return bool(0 < part < _LARGEST)
    # What starts at infinity is a score, and may be anything.
    return bool((np.isinf(model) | (np.abs(part) < _LARGEST)).all())
