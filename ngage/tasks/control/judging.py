"""A policy's fitness: a mean return that fresh episodes will very likely reach too."""

import math
from collections.abc import Callable

import numpy as np

from ngage.network import Floats
from ngage.tasks.control.simulator import Episodes, Policies, Simulator

FRESH = 100  # episodes in a test, as Gymnasium's thresholds assume
_SURE = 2.33  # standard errors: 99 times in 100
# Episodes in all, after each stage. From the third on, a stage may be the last.
_COMPILED_STAGES, _PYTHON_STAGES = (16, 48, 128, 1_000), (4, 8, 16, 40, FRESH)
_LEAST_STAGE = 2


def mean(returns: Floats) -> float:
    with np.errstate(all="ignore"):  # returns may be infinite
        return float(returns.mean())


def judge(
    simulator: Simulator, policy: Policies, draw: Callable[[int], Episodes], bar: float
) -> tuple[float, int]:
    """The fitness, and the steps that it took. One that will not pass the bar plays few episodes.

    So does one that is short of the goal. To reach that, it must play them all.
    """
    cheap = simulator.compiled
    stages: tuple[int, ...] = _COMPILED_STAGES if cheap else _PYTHON_STAGES
    stages, goal = (1,) if simulator.deterministic else stages, simulator.goal
    episodes, returns, steps = draw(stages[-1]), np.empty(0), 0
    for stage, count in enumerate(stages):
        more, lengths = simulator.play(policy, episodes[len(returns) : count])
        returns, steps = np.append(returns, more), steps + int(lengths.sum())
        if not math.isfinite(average := mean(returns)):
            return average, steps
        deviation = float(np.std(returns, ddof=min(1, count - 1)))
        fitness = average - _SURE * deviation * math.sqrt(1 / count + 1 / FRESH)
        likely = average - _SURE * deviation * math.sqrt(1 / stages[-1] + 1 / FRESH)
        beaten = likely + deviation / math.sqrt(count) < bar
        short = not cheap if goal is None else likely < goal
        if beaten or (short and stage >= _LEAST_STAGE):
            break
    if goal is not None and (passes := simulator.passes(policy)) is not None:
        fitness = max(fitness, goal) if passes else min(fitness, math.nextafter(goal, -math.inf))
    return fitness, steps
