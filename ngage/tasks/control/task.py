"""The control task, for a world or an environment alike."""

import math
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ngage.engine.randomness import generator_from
from ngage.errors import counted, require
from ngage.network import Floats, Network, Topology
from ngage.network.clipping import clipped
from ngage.network.scaling import Scale, Scaling
from ngage.tasks.assessment import Assessment, Score
from ngage.tasks.control import observations
from ngage.tasks.control.judging import FRESH, judge, mean
from ngage.tasks.control.simulator import Episodes, Policies, Simulator, Use
from ngage.tasks.control.world import World
from ngage.tasks.control.world_text import WorldText
from ngage.tasks.evaluator import Evaluation, Evaluator
from ngage.tasks.monitor import Monitor, monitor, monitoring, shortfall
from ngage.tasks.protocol import Cost, Noise, Task, TaskOptions
from ngage.tasks.trajectory import MOST_STEPS, Trajectory
from ngage.tasks.user_code import is_environment

_MOST_EPISODES = 32  # in an evaluation, unless more are asked for
_LEAST_EPISODES, _EPISODES_A_LEVEL = 1.4, 1.08  # a factor
_LEAST_STEPS = 32  # in an evaluation, by the length of the first episodes, which are random
_FIRST_EPISODES = 16


class Control(Task):
    """`source` is a world; or an ID of Gymnasium's, an environment, or what makes one."""

    takes = ("env_option", "episodes")

    def __init__(
        self, source: Any, seed: int = 0, name: str = "", options: TaskOptions | None = None
    ) -> None:
        options = options or TaskOptions()
        self.name, self.seed = name or _name_of(source), seed
        self.simulator = simulator = _simulator(source, self.name, seed, options)
        self.inputs, self.outputs = simulator.inputs, simulator.actions.outputs
        self.activation, self.goal = simulator.actions.activation, simulator.goal
        self.cost = Cost.COMPILED if simulator.compiled else Cost.SINGLE
        self.noise = Noise.NONE if simulator.deterministic else Noise.ESTIMATES
        self.notes, self._asked = simulator.notes, options.episodes
        self._searching = options.searching
        self._episodes = options.episodes or 1
        scale, self.opening_steps = observations.first_scale(
            simulator, self._drawn(Use.SCALE, _FIRST_EPISODES)
        )
        self._take_scaling(Scaling(scale, simulator.actions.natural_scale))

    def act(self, network: Network, observation: Any) -> Any:
        """Advance a network by one observation, and give its action."""
        outputs = network.step(self.simulator.row(observation))
        return self.simulator.action(outputs if network.scaling else self._scaling.outward(outputs))

    def finish(self, network: Network) -> Network:
        """Where actions are numbers, the network's outputs are then the actions."""
        scaling, ends = network.scaling or self._scaling, self.simulator.actions.ends
        if ends:
            inner = (scaling.outputs or Scale.identity(self.outputs)).standardise(
                np.transpose(ends)
            )
            network = clipped(network, [(low, high) for low, high in inner.T.tolist()])
        return Network(network.topology, network.weights, self.extras | network.extras)

    def adopt(self, network: Network) -> Network:
        """The task takes on the network's scaling, for which its weights were learned."""
        adopted = super().adopt(network)
        scaling, natural = network.scaling, self.simulator.actions.natural_scale
        if self._searching and scaling and not np.array_equal(scaling.outputs or (), natural or ()):
            scaling = scaling._replace(outputs=natural)
            self.notes = (*self.notes, "the network's actions are scaled to this task's bounds")
        self._take_scaling(scaling)
        return adopted

    @property
    def calibration(self) -> dict[str, Any]:
        """An environment that ignores its seeds would give another scale each time."""
        return {"scaling": self.extras.get("scaling")}

    @calibration.setter
    def calibration(self, stored: dict[str, Any]) -> None:
        entry = stored.get("scaling")
        self._take_scaling(entry and Scaling.read(entry, self.inputs, self.outputs))

    def compile(self) -> None:
        self.simulator.compile()

    def score(self, network: Network) -> float:
        return self.judge(network, -math.inf)[0]

    def judge(self, network: Network, bar: float) -> tuple[float, int]:
        policy = self._policy(network)
        return judge(self.simulator, policy, lambda count: self._drawn(Use.JUDGE, count), bar)

    def at_level(self, network: Network, level: int) -> Self:
        task = copy(self)
        task._scaling = network.scaling or self._scaling
        if self.noise and not self._asked:
            least = max(_LEAST_EPISODES, _LEAST_STEPS * _FIRST_EPISODES / self.opening_steps)
            task._episodes = min(_MOST_EPISODES, int(least * _EPISODES_A_LEVEL**level))
        return task

    def rescaled(self, network: Network, rng: np.random.Generator) -> tuple[Network, int]:
        episodes = self.simulator.episodes(Use.SCALE, 4 if self.noise else 1, rng)
        return observations.rescaled(network, self._policy(network), self.simulator, episodes)

    def evaluator(self, topology: Topology, vectors: int) -> Evaluator:
        simulator, count = self.simulator, self._episodes if self.noise else 1

        def race(population: Any, stream: Any) -> Evaluation:
            """All play the same episodes; the second half of those only the better half."""
            episodes = simulator.episodes(Use.SEARCH, count, generator_from(stream))
            first = count if self._asked else math.ceil(count / 2)
            policies = Policies(topology, population, self._scaling)
            returns, lengths = simulator.play(policies, episodes[:first], exact=not self.noise)
            with np.errstate(invalid="ignore"):
                scores, steps = returns.mean(axis=1), lengths.sum()
                if first < count:
                    better = np.argsort(-scores, kind="stable")[: math.ceil(len(scores) / 2)]
                    policies = policies._replace(weights=population[better])
                    more, lengths = simulator.play(policies, episodes[first:], exact=False)
                    final = np.hstack([returns[better], more]).mean(axis=1)
                    scores += np.nan_to_num(final.min() - scores[better].min(), True, 0, 0, 0)
                    scores[better], steps = final, steps + lengths.sum()
            return Evaluation(scores, int(steps))

        return race

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        returns, random = self._test(network)
        spec = ".1f" if np.abs(returns).max() >= 10 else ".3f"
        summary = (
            f"mean return {mean(returns):{spec}}, "
            f"from {returns.min():{spec}} to {returns.max():{spec}}, "
            f"on {counted(len(returns), 'fresh episode')}{shortfall(len(returns), FRESH)}"
        )
        if self.simulator.deterministic:
            summary = f"return {mean(returns):{spec}}; the world always starts alike"
        if (passes := self.simulator.passes(self._policy(network))) is not None:
            summary += f"\nit {'passes' if passes else 'fails'} the world's own test"
        own, baseline = (Score(mean(each), -each) for each in (returns, random))
        assessment = Assessment(summary=summary, episode=self.record(network))
        return assessment.beside(own, {"random actions": baseline}, spec)

    def record(self, network: Network, steps: int = MOST_STEPS, every: int = 0) -> Trajectory:
        """The first episode of the test; with an environment's picture of `every` step."""
        episode = self._drawn(Use.ASSESS, FRESH)[0]
        return self.simulator.record(self._policy(network), episode, steps, every)

    def own_inputs(self, network: Network, most: int) -> Floats:
        return self.record(network, most).observations[np.newaxis]

    def decisions(self, outputs: Floats) -> NDArray[Any] | None:
        actions = self.simulator.actions
        return np.array([*map(actions.chosen, outputs)], ndmin=2) if actions.choices else None

    def _test(self, network: Network) -> Floats:
        """(2, episodes): the returns of the network, and of random actions.

        A halt drops a whole group of episodes, since those that end first are no fair sample. So
        groups start small, and the first is played whatever happens.
        """
        simulator, episodes = self.simulator, self._drawn(Use.ASSESS, FRESH)

        def play(group: Episodes) -> Floats:
            own = simulator.play(self._policy(network), group[: 1 if not self.noise else None])
            random = simulator.play(None, group).returns[0]
            return np.array(np.broadcast_arrays(own.returns[0], random))

        with monitoring(Monitor()):
            returns = play(episodes if simulator.compiled else episodes[:1])
        while (done := returns.shape[1]) < FRESH:
            more = play(episodes[done : done + 1 + done // 2])
            if monitor().halt():
                break
            returns = np.hstack([returns, more])
        return returns

    def _drawn(self, use: Use, count: int) -> Episodes:
        """The same in every call."""
        return self.simulator.episodes(use, count, np.random.default_rng([self.seed, use]))

    def _policy(self, network: Network) -> Policies:
        scaling = network.scaling or self._scaling
        return Policies(network.topology, network.weights[np.newaxis], scaling)

    def _take_scaling(self, scaling: Scaling | None) -> None:
        """With none, as in every network of ngage 0.2, outputs of -1 and 1 are the bounds."""
        natural = Scaling(Scale.identity(self.inputs), self.simulator.actions.natural_scale)
        self._scaling = scaling or natural
        self.extras = {key: value for key, value in self.extras.items() if key != "scaling"}
        if scaling or natural.outputs:
            self.extras = self._scaling.to_extras() | self.extras


def _name_of(source: Any) -> str:
    own = getattr(source, "__name__", type(source).__name__)
    return f"gym:{source}" if isinstance(source, str) else own


def _simulator(source: Any, name: str, seed: int, options: TaskOptions) -> Simulator:
    values = options.env_values
    if hasattr(source, "step") and not is_environment(source):
        return World(WorldText(source, name, values), seed)
    require("gymnasium", "gym", "gym tasks")
    from joblib import cpu_count

    from ngage.tasks.control.environment import Environment

    return Environment(source, name.removeprefix("gym:"), values, options.workers or cpu_count())
