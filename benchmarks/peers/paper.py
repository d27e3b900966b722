"""The settings of Bodén et al. that every contender uses."""

POPULATION, ELITE, SIGMA = 100, 20, 0.5
LENGTHS = [n for n in range(1, 11) for _ in range(3)]
STEPS = 2 * sum(LENGTHS)


def weight_count(hidden):
    return hidden * (hidden + 3) + 1
