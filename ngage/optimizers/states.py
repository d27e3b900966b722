"""An optimiser's state is a record of arrays and numbers, so it can be copied and stored."""

from typing import Any

import numpy as np

_MOST_COUNTED = 2**62  # a kernel can count on from here
_LARGEST = 1e100  # its square is finite


def parts(state: Any) -> dict[str, Any]:
    return dict(state._asdict() if hasattr(state, "_asdict") else vars(state))


def copied(state: Any) -> Any:
    own = {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in parts(state).items()}
    return type(state)(**own)


def refilled(template: Any, stored: dict[str, Any]) -> Any:
    """A state with stored parts. Raises `ValueError` unless they are like the template's.

    Kernels check no bounds, so nothing else stands between a damaged file and a crash.
    """
    for name, model in parts(template).items():
        if _form(stored[name]) != _form(model) or not _in_range(stored[name], model):
            raise ValueError(f"the optimiser's '{name}' does not fit its network")
    return type(template)(**stored)


def _form(part: Any) -> object:
    return (part.dtype, part.shape) if isinstance(part, np.ndarray) else type(part)


def _in_range(part: Any, model: Any) -> bool:
    if isinstance(part, int):
        return 0 <= part < _MOST_COUNTED
    if isinstance(part, float) and model > 0:  # a step size
        return 0 < part < _LARGEST
    if np.result_type(part) != np.float64:
        return True  # random bits, or weights, which may have diverged
    # What starts at infinity is a score, and may be anything.
    return bool((np.isinf(model) | (np.abs(part) < _LARGEST)).all())
