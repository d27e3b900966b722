from statistics import NormalDist

import numpy as np
from numba import njit

from ngage.engine.randomness import below, new_stream, normal, uniform


@njit
def draws(stream, count):
    drawn = np.empty((3, count))
    for index in range(count):
        drawn[0, index], drawn[1, index] = normal(stream), uniform(stream)
        drawn[2, index] = below(stream, 7)
    return drawn


def test_the_distributions_are_right_into_the_tails():
    count = 4_000_000
    normals, uniforms, whole = draws(new_stream(np.random.default_rng(0)), count)
    cuts = [-np.inf, -4, -3.7, *np.linspace(-3, 3, 25), 3.7, 4, np.inf]
    for sample, edges, shares in (
        (normals, cuts, np.diff([NormalDist().cdf(cut) for cut in cuts])),
        (uniforms, np.linspace(0, 1, 21), 1 / 20),
        (whole, np.arange(8) - 0.5, 1 / 7),
    ):
        found, expected = np.histogram(sample, edges)[0], count * shares
        assert found.sum() == count
        assert np.abs((found - expected) / np.sqrt(expected)).max() < 4
