"""Random streams that depend on the seed and on a place in the run, never on a worker."""

import numpy as np


def stream(seed: int, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))
