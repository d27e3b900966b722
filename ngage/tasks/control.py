"""`gym:ID`: a network acts in a Gymnasium environment, and scores its mean return."""

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.engine.network_batch import NetworkBatch
from ngage.engine.randomness import generator_from
from ngage.errors import counted, require
from ngage.network import Floats, Network, Topology
from ngage.network.clipping import clipped
from ngage.network.scaling import Scale, Scaling
from ngage.tasks.assessment import Assessment, Score
from ngage.tasks.evaluator import Evaluation, Evaluator
from ngage.tasks.monitor import Monitor, monitor, monitoring, shortfall
from ngage.tasks.protocol import Cost, Noise, Task

if TYPE_CHECKING:
    from ngage.tasks.environments import Policy

CONFIRMING = 100  # episodes, as Gymnasium's thresholds assume
SCREENING = 10  # episodes that score a network which is short of the goal
_EPISODES = 2  # in one evaluation


class Use(IntEnum):
    """What episodes are for. Each use has its own range of seeds."""

    SEARCH, SCREEN, CONFIRM, ASSESS = range(4)


def episode_seeds(use: Use, count: int, rng: np.random.Generator) -> list[int]:
    """Seeds below 2**31, which any simulator takes."""
    return [int(seed) * len(Use) + use for seed in rng.integers(2**31 // len(Use), size=count)]


class Control(Task):
    noise = Noise.ESTIMATES

    def __init__(self, env_id: str, seed: int = 0) -> None:
        require("gymnasium", "gym", "gym tasks")
        from ngage.tasks import observations
        from ngage.tasks.environments import Environment

        self.name, self.seed = f"gym:{env_id}", seed
        self.environment = environment = Environment(env_id)
        self.inputs, self.outputs = environment.inputs, environment.outputs
        self.activation, self.goal = environment.activation, environment.goal
        self.cost = Cost.BATCHED if environment.vectorised else Cost.SINGLE
        rng = np.random.default_rng([seed, len(Use) + 1])
        seeds = episode_seeds(Use.SEARCH, observations.EPISODES, rng)
        scale = observations.observation_scale(environment, environment.random_policy(rng), seeds)
        self._set_scales(scale, environment.natural_scale)
        if environment.endless:
            limit = environment.time_limit
            self.notes = (f"{env_id} has no time limit, so episodes end after {limit:,} steps",)

    def act(self, network: Network, observation: Any) -> Any:
        """Advance a network by one observation, and give its action."""
        outputs = network.step(self.environment.flatten(observation))
        [action] = self.environment.actions(outputs[np.newaxis], scaled=bool(network.scaling))
        return action

    def finish(self, network: Network) -> Network:
        """For a `Box`, the network's outputs are then the actions."""
        bounds = self.environment.bounds
        return super().finish(clipped(network, bounds) if bounds else network)

    def adopt(self, network: Network) -> Network:
        """The task takes on the network's scaling, for which its weights were learned."""
        adopted = super().adopt(network)
        self._take_scaling(network.scaling)
        return adopted

    @property
    def calibration(self) -> dict[str, Any]:
        """An environment that ignores its seeds would give another scale each time."""
        return {"scaling": self.extras.get("scaling")}

    @calibration.setter
    def calibration(self, stored: dict[str, Any]) -> None:
        entry = stored.get("scaling")
        self._take_scaling(entry and Scaling.read(entry, self.inputs, self.outputs))

    def score(self, network: Network) -> float:
        return self.judge(lambda seeds: self._returns(network, seeds))

    def judge(self, returns: Callable[[list[int]], Floats]) -> float:
        """The mean return on many fixed episodes, unless a few show that the goal is missed."""
        if not self.environment.vectorised:  # or else many cost no more than a few
            screened = _mean(returns(self._seeds(Use.SCREEN, SCREENING)))
            if not self.solved(screened):
                return screened
        return _mean(returns(self._seeds(Use.CONFIRM, CONFIRMING)))

    def evaluator(self, topology: Topology, vectors: int) -> Evaluator:
        NetworkBatch(topology, np.zeros((1, len(topology.specs)))).advance(
            np.zeros((1, 0, self.inputs))
        )

        def score(population: Any, stream: Any) -> Evaluation:
            rng = generator_from(stream)
            # All meet the same episodes, but in a vectorised environment, which takes one seed.
            seeds = episode_seeds(Use.SEARCH, _EPISODES, rng) * len(population)
            batch = NetworkBatch(topology, population.repeat(_EPISODES, axis=0))
            returns = self.environment.play(self._policy(batch), seeds)
            with np.errstate(invalid="ignore"):
                return Evaluation(returns.reshape(-1, _EPISODES).mean(axis=1), batch.steps)

        return score

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        returns, random = self._test(network)
        summary = (
            f"mean return {_mean(returns):.1f}, from {returns.min():.1f} to {returns.max():.1f}, "
            f"on {counted(len(returns), 'fresh episode')}{shortfall(len(returns), CONFIRMING)}"
        )
        own, baseline = (Score(_mean(each), -each) for each in (returns, random))
        return Assessment(summary=summary).beside(own, {"random actions": baseline}, ".1f")

    def _test(self, network: Network) -> Floats:
        """(2, episodes): the returns of the network, and of random actions.

        A halt drops a whole group of episodes, since those that end first are no fair sample. So
        groups start small, and the first is played whatever happens.
        """
        seeds = self._seeds(Use.ASSESS, CONFIRMING)
        random = self.environment.random_policy(np.random.default_rng([self.seed, len(Use)]))

        def play(group: list[int]) -> Floats:
            return np.array([self._returns(network, group), self.environment.play(random, group)])

        with monitoring(Monitor()):
            returns = play(seeds if self.environment.vectorised else seeds[:1])
        while (done := returns.shape[1]) < len(seeds):
            more = play(seeds[done : done + 1 + done // 2])
            if monitor().halt():
                break
            returns = np.hstack([returns, more])
        return returns

    def _seeds(self, use: Use, count: int) -> list[int]:
        return episode_seeds(use, count, np.random.default_rng([self.seed, use]))

    def _returns(self, network: Network, seeds: list[int]) -> Floats:

        weights = np.tile(network.weights, (len(seeds), 1))
        batch = NetworkBatch(network.topology, weights)
        return self.environment.play(self._policy(batch), seeds)

    def _policy(self, batch: NetworkBatch) -> "Policy":
        inward = self._input_scale.standardise if self._input_scale else lambda values: values
        return lambda rows, members: batch.advance(inward(rows)[:, np.newaxis], members)[:, 0]

    def _take_scaling(self, scaling: Scaling | None) -> None:
        """With none, as in every network of ngage 0.2, outputs of -1 and 1 are a `Box`'s ends."""
        if scaling:
            self._set_scales(scaling.inputs, scaling.outputs)
        else:
            self._set_scales(None, self.environment.natural_scale)

    def _set_scales(self, inputs: Scale | None, outputs: Scale | None) -> None:
        self._input_scale, self.environment.scale = inputs and inputs.or_none(), outputs
        self.extras = {key: value for key, value in self.extras.items() if key != "scaling"}
        if inputs or outputs:
            self.extras |= Scaling(inputs or Scale.identity(self.inputs), outputs).to_extras()


def _mean(returns: Floats) -> float:
    with np.errstate(all="ignore"):  # returns may be infinite
        return float(returns.mean())
