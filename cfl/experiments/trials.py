"""Single runs with the paper's settings and its criterion of success: one perfect score."""

from functools import cache
from typing import NamedTuple

import numpy as np

import ngage
from cfl.experiments.outcomes import Codec
from cfl.experiments.published import NETWORKS, SIGMAS
from cfl.experiments.runner import Runner
from cfl.tasks.stream import ZerosOnes, ZerosOnesOneHot
from ngage.network import Network, file_format
from ngage.optimizers.algorithm import Generations, Settings
from ngage.optimizers.backprop import Backprop
from ngage.optimizers.driver import Driver, Watcher
from ngage.optimizers.gaussian import GaussianEA
from ngage.optimizers.weights import widen
from ngage.search.streams import stream

MOST_GENERATIONS = 20_000
MOST_STRINGS = 10_000
BPTT_BATCH = 64  # runs that share the lanes of one vector
_EPISODE_STEPS = 56  # about ten strings between tests of success


class Trial(NamedTuple):
    network: Network | None  # if it succeeded
    cost: float  # generations run, or strings shown


TRIALS = Codec[list[Trial]](
    lambda trials: [(network and network.to_dict(), cost) for network, cost in trials],
    lambda stored: [
        Trial(None if network is None else Network(*file_format.decode(network)), float(cost))
        for network, cost in stored
    ],
)


@cache
def _architecture(name: str, task: str) -> Network:
    return next(ngage.sample(name, task, seed=0, set={"units": 2}))


@cache
def _bptt_task(rounds: int) -> ZerosOnesOneHot:
    return ZerosOnesOneHot(rounds=rounds, episode_steps=_EPISODE_STEPS)


def by_evolution(runner: Runner, name: str, sigma: float, run: int) -> list[Trial]:
    task = ZerosOnes(rounds=runner.rounds)
    network = _architecture(name, task.name)
    settings = Settings(
        population=100, generations=MOST_GENERATIONS, elite=20, sigma=sigma, stop_at=task.goal
    )
    rng = stream(runner.seed, NETWORKS.index(name), SIGMAS.index(sigma), run)
    best, score, effort = _from_scratch(
        Driver("gaussian", GaussianEA, task, settings), network, rng
    )
    return [Trial(widen(network, best) if score >= task.goal else None, effort.generations)]


def by_bptt(runner: Runner, name: str, batch: int) -> list[Trial]:
    task = _bptt_task(runner.rounds)
    network = _architecture(name, task.name)
    strings_an_episode = _EPISODE_STEPS / np.diff(task.examples.starts).mean()
    trials = [Trial(None, MOST_STRINGS)] * BPTT_BATCH

    def note_successes(episodes: int, population: np.ndarray, scores: np.ndarray) -> None:
        for run in np.flatnonzero(scores >= task.goal):
            if not trials[run].network:
                winner = widen(network, population[run])
                trials[run] = Trial(winner, episodes * strings_an_episode)

    settings = Settings(
        population=BPTT_BATCH, generations=int(MOST_STRINGS / strings_an_episode), sgd=True
    )
    rng = stream(runner.seed, NETWORKS.index(name), batch)
    _from_scratch(Driver("bptt", Backprop, task, settings), network, rng, note_successes)
    return trials


def _from_scratch(
    driver: Driver, network: Network, rng: np.random.Generator, watch: Watcher | None = None
) -> Generations:
    state = driver.start(network, np.zeros(len(network.weights), bool), rng).state
    return driver.run(state, network, driver.settings.generations, lambda: False, watch)
