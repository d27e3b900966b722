"""The scale that brings an environment's observations into a range that neurons can use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ngage.network import Floats
from ngage.network.scaling import Scale
from ngage.tasks.environments import Environment, Policy
from ngage.tasks.monitor import Monitor, monitoring

EPISODES = 16
_STEPS = 16  # of each: a slow environment must not take long over this
_SMALLEST, _LARGEST = 0.01, 10  # magnitudes that weights cope with unaided
_ROUNDING = 1e-6  # a spread below this share of the mean is float32's doing


def observation_scale(
    environment: Environment, policy: Policy, seeds: Sequence[int]
) -> Scale | None:
    """Standardises only the columns that are far from 1 in size."""
    seen: list[Floats] = []

    def watch(rows: Floats, members: NDArray[np.int64]) -> Floats:
        seen.append(rows[members].astype(np.float64))
        return policy(rows, members)

    with monitoring(Monitor(halt=lambda: len(seen) > _STEPS)):
        environment.play(watch, seeds)
    with np.errstate(all="ignore"):
        rows = np.concatenate(seen)
        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        size = np.abs(mean) + spread
        varies = spread > np.maximum(_ROUNDING * np.abs(mean), _ROUNDING**2)
    scaled = np.isfinite(size) & ((size > _LARGEST) | (varies & (size < _SMALLEST)))
    return Scale(np.where(scaled, mean, 0), np.where(scaled & varies, spread, 1)).or_none()
