"""`gym:ID`: a network acts in a Gymnasium environment, and scores its mean return."""

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.errors import require
from ngage.network import Floats, Network, Topology
from ngage.tasks.assessment import Assessment
from ngage.tasks.protocol import Pace, Task

if TYPE_CHECKING:
    from ngage.engine.flock import Flock
    from ngage.tasks.scorer import Scorer

CONFIRMING = 100  # episodes, as Gymnasium's thresholds assume
SCREENING = 10  # episodes that score a network which is short of the goal
_EPISODES = 2  # in one evaluation
# A step of a vectorised environment costs much the same for any number of episodes.
_VECTORISED = Pace(vectors=128, spell=8, sigma=2, restart_after=30)
_LOOPED = Pace(vectors=16, spell=5, together=4, sigma=2, restart_after=30)


class Use(IntEnum):
    """What episodes are for. Each use has its own range of seeds."""

    SEARCH, SCREEN, CONFIRM, ASSESS = range(4)


def episode_seeds(use: Use, count: int, rng: np.random.Generator) -> list[int]:
    """Seeds below 2**31, which any simulator takes."""
    return [int(seed) * len(Use) + use for seed in rng.integers(2**31 // len(Use), size=count)]


class Control(Task):
    optimizer = "gaussian"
    noisy = True
    in_turn = True  # environments hold the GIL, and some keep their state in globals

    def __init__(self, env_id: str, seed: int = 0) -> None:
        require("gymnasium", "gym", "gym tasks")
        from ngage.tasks.environments import Environment

        self.name, self.seed = f"gym:{env_id}", seed
        self.environment = environment = Environment(env_id)
        self.inputs, self.outputs = environment.inputs, environment.outputs
        self.activation, self.goal = environment.activation, environment.spec.reward_threshold
        self.patience = 10 if environment.vectorised else 5
        self.pace = _VECTORISED if environment.vectorised else _LOOPED
        if not environment.spec.max_episode_steps:
            limit = environment.time_limit
            self.notes = (f"{env_id} has no time limit, so episodes end after {limit:,} steps",)

    def act(self, network: Network, observation: Any) -> Any:
        """Advance a network by one observation, and give its action."""
        outputs = network.step(self.environment.flatten(observation))
        [action] = self.environment.actions(outputs[np.newaxis])
        return action

    def score(self, network: Network) -> float:
        return self.judge(lambda seeds: self._returns(network, seeds))

    def judge(self, returns: Callable[[list[int]], Floats]) -> float:
        """The mean return on many fixed episodes, unless a few show that the goal is missed."""
        if not self.environment.vectorised:  # or else many cost no more than a few
            screened = float(returns(self._seeds(Use.SCREEN, SCREENING)).mean())
            if not self.solved(screened):
                return screened
        return float(returns(self._seeds(Use.CONFIRM, CONFIRMING)).mean())

    def scorer(self, topology: Topology, vectors: int) -> "Scorer":
        from ngage.engine.flock import Flock
        from ngage.engine.program import assemble
        from ngage.engine.randomness import generator_from

        program = assemble(topology, lanes=1)
        Flock(program, np.zeros((1, len(topology.specs)))).advance(np.zeros((1, 0, self.inputs)))

        def score(population: Any, stream: Any, scores: Floats) -> int:
            rng = generator_from(stream)
            # All meet the same episodes, but in a vectorised environment, which takes one seed.
            seeds = episode_seeds(Use.SEARCH, _EPISODES, rng) * len(population)
            flock = Flock(program, population.repeat(_EPISODES, axis=0))
            scores[:] = self._play(flock, seeds).reshape(-1, _EPISODES).mean(axis=1)
            return flock.steps

        return score

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        returns = self._returns(network, self._seeds(Use.ASSESS, CONFIRMING))
        summary = (
            f"mean return {returns.mean():.1f}, from {returns.min():.1f} to {returns.max():.1f}, "
            f"on {len(returns)} fresh episodes"
        )
        return Assessment(summary=summary, held_out=float(returns.mean()))

    def _seeds(self, use: Use, count: int) -> list[int]:
        return episode_seeds(use, count, np.random.default_rng([self.seed, use]))

    def _returns(self, network: Network, seeds: list[int]) -> Floats:
        from ngage.engine.flock import Flock
        from ngage.engine.program import assemble

        weights = np.tile(network.weights, (len(seeds), 1))
        return self._play(Flock(assemble(network.topology, lanes=1), weights), seeds)

    def _play(self, flock: "Flock", seeds: list[int]) -> Floats:
        return self.environment.play(
            lambda rows, members: flock.advance(rows[:, np.newaxis], members)[:, 0], seeds
        )
