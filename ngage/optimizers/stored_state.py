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
    state = individual.state and individual.state._asdict()
    own = {name: getattr(individual, name) for name in ("fitness", "estimate", "age", "level")}
    return own | {"weights": individual.network.weights, "state": state}


def unpack(packed: dict[str, Any], network: Network, driver: Driver) -> Individual:
    """Raises `ValueError` unless the state is like a new one for the network.

    Kernels check no bounds, so nothing else stands between a damaged file and a crash.
    """
    known = np.ones(len(network.weights), bool)
    model: State = driver.start(network, known, np.random.default_rng(0)).state
    if "spells" in packed:
        stored = _from_version_2(packed["state"], model)
        packed = packed | {"age": packed["spells"], "state": stored}
    state = packed["state"] and State(**packed["state"])
    if state and (misfit := _misfit(state, model, driver)):
        if "level" in packed:
            raise ValueError(f"the optimiser's '{misfit}' does not fit its network")
        state = model  # before version 4, the task may have had another optimiser by default
    fitness, estimate = float(packed["fitness"]), float(packed["estimate"])
    individual = Individual(network, fitness, state and state.copy(), estimate, int(packed["age"]))
    return individual.raised(max(0, int(packed.get("level", 0))))


def _misfit(state: State, model: State, driver: Driver) -> str | None:
    pairs: list[tuple[str, Any, Any]] = list(
        zip(State._fields[1:], state[1:], model[1:], strict=True)
    )
    if driver.kind.fixed_shapes:
        pairs += [(name, state.arrays.get(name), array) for name, array in model.arrays.items()]
    for name, part, due in pairs:
        like = part is not None and (part.dtype, part.shape) == (due.dtype, due.shape)
        if not (like and _in_range(part, due)):
            return name
    return None


def _from_version_2(stored: dict[str, Any], model: State) -> dict[str, Any]:
    """There, each algorithm counted its own stagnation, among its other parts."""
    level, flat = stored.get("levels", stored.get("level", model.levels)), stored.get("flat", 0)
    if "marks" in stored:
        _, level, flat = stored["marks"]
    elif "records" in stored:
        level = -stored["records"][:-1]
    arrays = {name: np.asarray(stored.get(name, array)) for name, array in model.arrays.items()}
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
