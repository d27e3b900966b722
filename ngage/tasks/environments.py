"""Gymnasium's environments as a network sees them: rows of numbers in, rows of numbers out."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ngage.errors import NgageError
from ngage.network import Activation, Floats
from ngage.network.clipping import Bounds
from ngage.network.scaling import Scale
from ngage.tasks.monitor import monitor
from ngage.tasks.user_code import blaming, load_module

DEFAULT_TIME_LIMIT = 1_000

Policy = Callable[[Floats, NDArray[np.int64]], Floats]
"""From (episodes, inputs) and the episodes that still go on, to (episodes, outputs)."""


class Environment:
    """Plays episodes side by side. Each call makes its own copies, so threads share none."""

    def __init__(self, name: str) -> None:
        self._culprit = f"the environment {name}"
        source, _, env_id = name.rpartition(":")
        if source:
            load_module(source, f"the task gym:{name}")
        with blaming(f"making {self._culprit}"):
            probe = gymnasium.make(env_id, disable_env_checker=True)
            probe.close()
            assert probe.unwrapped.spec
            # The probe's own spec also lists its entry point's wrappers, and cannot make another.
            self.spec = gymnasium.spec(probe.unwrapped.spec.id)
            made, threshold = probe.spec or self.spec, self.spec.reward_threshold
            goal = math.nan if threshold is None else float(np.asarray(threshold).item())
        self.goal = goal if math.isfinite(goal) else None
        self.endless = not made.max_episode_steps
        self.time_limit = made.max_episode_steps or DEFAULT_TIME_LIMIT
        self.observation_space, self.action_space = probe.observation_space, probe.action_space
        self.inputs = self._count_inputs()
        self.outputs, self.activation = self._describe_outputs()
        self.scale = self.natural_scale  # from outputs to actions; a network may bring its own
        # Only its own vector form is faster than a loop, and one on JAX compiles for each copy.
        self.vectorised = (
            self.spec.vector_entry_point is not None
            and isinstance(self.observation_space, spaces.Box)
            and not made.additional_wrappers
            and not probe.metadata.get("jax")
        )

    @property
    def natural_scale(self) -> Scale | None:
        """That which takes -1 and 1 to the ends of a bounded `Box`."""
        if self.activation is not Activation.TANH:
            return None
        low, high = self._ends()
        return Scale(low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1)).or_none()

    @property
    def bounds(self) -> list[Bounds]:
        """For a `Box`, the values beyond which an output is clipped."""
        if not isinstance(self.action_space, spaces.Box):
            return []
        ends = (self.scale or Scale.identity(self.outputs)).standardise(self._ends())
        return [(low, high) for low, high in ends.T.tolist()]

    def flatten(self, observation: Any) -> Floats:
        return np.asarray(spaces.flatten(self.observation_space, observation), np.float64)

    def actions(self, outputs: Floats, *, scaled: bool = False) -> NDArray[Any]:
        """(episodes, outputs) -> an action for each episode. `scaled` ones are in its units."""
        space = self.action_space
        if isinstance(space, spaces.Discrete):
            return np.asarray(outputs.argmax(axis=1) + space.start)
        assert isinstance(space, spaces.Box)
        values = np.where(np.isnan(outputs), 0, outputs)
        if self.scale and not scaled:
            values = values * self.scale.spread + self.scale.mean
        return np.asarray(values.reshape(-1, *space.shape).clip(space.low, space.high), space.dtype)

    def random_policy(self, rng: np.random.Generator) -> Policy:
        """Its actions have the distribution of the space's own `sample`."""
        if isinstance(self.action_space, spaces.Discrete):
            return lambda rows, _: rng.random((len(rows), self.outputs))
        if self.activation is Activation.TANH:  # drawn all at once, which is quicker
            low, high = np.transpose(self.bounds)
            return lambda rows, _: rng.uniform(low, high, (len(rows), self.outputs))
        space, scale = deepcopy(self.action_space), self.scale or Scale.identity(self.outputs)
        space.seed(int(rng.integers(2**31)))
        return lambda rows, _: scale.standardise(np.array([space.sample().ravel() for _ in rows]))

    def play(self, policy: Policy, seeds: Sequence[int]) -> Floats:
        """The return of an episode for each seed; NaN for those that a halt of the run cuts off.

        A vectorised environment takes only the first seed.
        """
        play = self._play_vector if self.vectorised else self._play_each
        with blaming(self._culprit), np.errstate(invalid="ignore"):  # rewards may be infinite
            returns, going = np.zeros(len(seeds)), np.ones(len(seeds), bool)
            halt = monitor().halt
            with closing(play(policy, seeds, returns, going)) as steps:
                if halt() or any(halt() for _ in steps):
                    returns[going] = math.nan
        return returns

    def _play_vector(
        self, policy: Policy, seeds: Sequence[int], returns: Floats, going: NDArray[np.bool_]
    ) -> Generator[None, None, None]:
        """Keeps `returns` and `going` up to date, and yields after each step."""
        vector = gymnasium.make_vec(self.spec, len(seeds), "vector_entry_point")
        try:
            seen: Any = vector.reset(seed=seeds[0])[0]
            for _ in range(self.time_limit):
                if not len(members := going.nonzero()[0]):
                    break
                actions = self.actions(policy(seen.reshape(len(seeds), -1), members))
                seen, rewards, terminated, truncated, _ = vector.step(actions)
                np.add(returns, rewards, out=returns, where=going)
                going &= ~(terminated | truncated)
                yield
        finally:
            vector.close()

    def _play_each(
        self, policy: Policy, seeds: Sequence[int], returns: Floats, going: NDArray[np.bool_]
    ) -> Generator[None, None, None]:
        copies = [gymnasium.make(self.spec, disable_env_checker=True) for _ in seeds]
        flatten = np.ravel if isinstance(self.observation_space, spaces.Box) else self.flatten
        discrete = isinstance(self.action_space, spaces.Discrete)
        try:
            rows = np.empty((len(seeds), self.inputs))
            for member, seed in enumerate(seeds):
                rows[member] = flatten(copies[member].reset(seed=seed)[0])
            for _ in range(self.time_limit):
                if not len(members := going.nonzero()[0]):
                    break
                actions = self.actions(policy(rows, members))
                chosen = actions.tolist() if discrete else actions
                for member in members.tolist():
                    seen, reward, terminated, truncated, _ = copies[member].step(chosen[member])
                    rows[member], going[member] = flatten(seen), not (terminated or truncated)
                    returns[member] += float(reward)
                    yield
        finally:
            for copy in copies:
                copy.close()

    def _ends(self) -> Floats:
        space = self.action_space
        assert isinstance(space, spaces.Box)
        return np.array([space.low.ravel(), space.high.ravel()], np.float64)

    def _count_inputs(self) -> int:
        try:
            return spaces.flatdim(self.observation_space)
        except (ValueError, NotImplementedError):
            raise NgageError(
                f"{self._culprit} has observations of {self.observation_space}, which make no row "
                "of fixed length; write a Python task that encodes them"
            ) from None

    def _describe_outputs(self) -> tuple[int, Activation]:
        space = self.action_space
        if isinstance(space, spaces.Discrete):
            return int(space.n), Activation.LINEAR
        if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
            return space.low.size, Activation.TANH if space.is_bounded() else Activation.LINEAR
        raise NgageError(
            f"{self._culprit} has actions of {space}, but only Discrete and a Box of real numbers "
            "are supported; write a Python task that decodes them"
        )
