"""What a control task asks of whatever plays its episodes."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.engine.closed_loop import Played
from ngage.network import Activation, Floats, Topology
from ngage.network.clipping import Bounds
from ngage.network.scaling import Scale, Scaling
from ngage.tasks.trajectory import Trajectory

NO_NETWORK = Topology((), (), (), (), ())

Episodes = NDArray[Any]
"""What decides each: a seed, or a row of the state to start from."""


class Use(IntEnum):
    """What episodes are for. No two uses share one."""

    SEARCH, SCALE, JUDGE, ASSESS = range(4)


@dataclass(frozen=True)
class Actions:
    """Either several choices, each with an output for every option, or numbers within bounds."""

    choices: tuple[int, ...] = ()
    ends: tuple[Bounds, ...] = ()

    @property
    def outputs(self) -> int:
        return sum(self.choices) + len(self.ends)

    @property
    def activation(self) -> Activation:
        return Activation.TANH if self.ends and np.isfinite(self.ends).all() else Activation.LINEAR

    @cached_property
    def spans(self) -> list[slice]:
        """The outputs of each choice."""
        stops = np.cumsum(self.choices, dtype=int).tolist()
        return [slice(stop - count, stop) for stop, count in zip(stops, self.choices, strict=True)]

    @property
    def natural_scale(self) -> Scale | None:
        """That which takes -1 and 1 to the bounds."""
        if self.activation is not Activation.TANH:
            return None
        low, high = self._sides
        return Scale(low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1)).or_none()

    def chosen(self, outputs: Floats) -> NDArray[Any]:
        """An output that is NaN counts as 0, and of equal ones the first wins."""
        if math.isnan(sum(outputs.tolist())):  # quicker than numpy, for a few
            outputs = np.where(np.isnan(outputs), 0, outputs)
        if self.choices:
            return np.array([outputs[span].argmax() for span in self.spans])
        return np.minimum(np.maximum(outputs, self._sides[0]), self._sides[1])

    @cached_property
    def _sides(self) -> tuple[Floats, ...]:
        return tuple(np.transpose(self.ends))


class Policies(NamedTuple):
    topology: Topology
    weights: NDArray[Any]  # (vectors, the topology's weights)
    scaling: Scaling


class Simulator(ABC):
    """In place of policies, None stands for random actions."""

    inputs: int
    actions: Actions
    goal: float | None
    compiled = False
    deterministic = False  # every episode of a policy is the same
    notes: tuple[str, ...] = ()

    @abstractmethod
    def episodes(self, use: Use, count: int, rng: np.random.Generator) -> Episodes: ...

    @abstractmethod
    def compile(self) -> None:
        """Whatever playing needs."""

    @abstractmethod
    def play(self, policies: Policies | None, episodes: Episodes, *, exact: bool = True) -> Played:
        """Every policy plays every episode, but for those that a halt of the run cuts off."""

    @abstractmethod
    def record(
        self, policy: Policies | None, episode: Any, steps: int, every: int = 0
    ) -> Trajectory:
        """At most so many steps of one episode; with an environment's picture of `every` one."""

    def sketches(self, episode: Trajectory, every: int) -> list[list[Floats]]:
        """For some of the steps, the lines that a world draws, each as (points, 2)."""
        return []

    @abstractmethod
    def row(self, observation: Any) -> Floats: ...

    @abstractmethod
    def action(self, outputs: Floats) -> Any:
        """From outputs in the actions' own units."""

    def passes(self, policy: Policies) -> bool | None:
        """The verdict of a test that it has in place of a mean return, if it has one."""
        return None
