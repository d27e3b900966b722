"""A world's episodes, played in the engine's lanes."""

import linecache
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ngage.engine import closed_loop as op
from ngage.engine.closed_loop import Loop, Played, play
from ngage.errors import NgageError
from ngage.network import Floats
from ngage.network.scaling import Scale, Scaling
from ngage.tasks.control.simulator import NO_NETWORK, Episodes, Policies, Simulator, Use
from ngage.tasks.control.tracing import REGISTER
from ngage.tasks.control.world_text import MOST_EPISODE_STEPS, Traced, WorldText
from ngage.tasks.monitor import monitor
from ngage.tasks.trajectory import Trajectory

# They are drawn beforehand, since `start` is Python and an episode may take microseconds.
_STARTS = {Use.SEARCH: 2_000, Use.SCALE: 16, Use.JUDGE: 1_000, Use.ASSESS: 100}
_WORK_A_CALL = 2e9  # instructions and weights, for each lane: some tenths of a second
_LEAST_A_CALL = 64  # episodes


class World(Simulator):
    compiled = True

    def __init__(self, text: WorldText, seed: int) -> None:
        self._name, self.actions, self.goal = text.name, text.actions, text.goal
        self._text, self._steps, self._tested = text, text.steps, hasattr(text.world, "passes")
        starts = text.draw_starts(sum(_STARTS.values()), np.random.default_rng([seed, len(Use)]))
        if (text.draw_starts(8, np.random.default_rng([seed, len(Use)])) != starts[:8]).any():
            self.notes = (
                "start() draws from elsewhere than its rng, so a seed will not repeat a run",
            )
        self.deterministic = bool((starts == starts[0]).all())
        self._starts = np.split(starts, np.cumsum(list(_STARTS.values()))[:-1])
        self._width = starts.shape[1]
        self._traces = text.trace(self._width), text.trace(self._width, at_random=True)
        self._loops = [traced.allocate().loop for traced in self._traces]
        self.inputs = len(self._traces[0].inputs)
        if self._tested and self.goal is None:
            raise NgageError(f"the world {text.name} has passes(), and so needs a goal")

    def episodes(self, use: Use, count: int, rng: np.random.Generator) -> Episodes:
        starts = self._starts[use]
        return starts[(rng.integers(len(starts)) + np.arange(count)) % len(starts)]

    def compile(self) -> None:
        for exact in (True, False):
            play(self._loops[0], NO_NETWORK, np.zeros((0, 0)), self._starts[0][:0], exact=exact)

    def play(
        self, policies: Policies | None, episodes: Episodes, *, exact: bool = True, steps: int = 0
    ) -> Played:
        at_random, steps = policies is None, steps or self._steps
        (topology, weights, scaling), starts = self._cast(policies, episodes)
        loop = _set(self._loops[at_random], self._traces[at_random], scaling, steps)
        work = steps * (len(loop.instructions) + len(topology.specs))
        most = max(_LEAST_A_CALL, int(_WORK_A_CALL / work))
        shape, stride = (len(weights), len(starts)), max(1, most // len(starts))
        returns, lengths = np.full(shape, math.nan), np.zeros(shape)
        for first in range(0, len(weights), stride):
            for episode in range(0, len(starts), most):
                if (first or episode) and monitor().halt():
                    break
                part = slice(first, first + stride), slice(episode, episode + most)
                played = play(loop, topology, weights[part[0]], starts[part[1]], exact=exact)
                returns[part], lengths[part] = played
        if (unsound := np.isnan(returns) & (lengths > 0)).any():
            vector, episode = np.argwhere(unsound)[0]
            suspect = policies and policies._replace(weights=weights[vector : vector + 1])
            self._look_for_fault(suspect, episodes[episode], steps)
            returns[unsound] = -math.inf
        return Played(returns, lengths)

    def record(
        self, policy: Policies | None, episode: Any, steps: int, every: int = 0
    ) -> Trajectory:
        traced = self._traces[policy is None]
        loop, steps = traced.allocate(showing=True).loop, min(steps, self._steps)
        log = self._logged(loop, policy, episode, steps, traced.settings.start)
        if not np.isfinite(log[-1]).all():
            self._look_for_fault(policy, episode, steps)
        shown, states = log[:, list(traced.shown)], log[:, op.STATE : op.STATE + self._width]
        return Trajectory(shown[:, : self.inputs], shown[:, self.inputs : -1], shown[:, -1], states)

    def sketches(self, episode: Trajectory, every: int) -> list[list[Floats]]:
        states = episode.states if hasattr(self._text.world, "draw") else None
        return [] if states is None else list(map(self._text.sketch, states[::every]))

    def row(self, observation: Any) -> Floats:
        return np.array(observation, np.float64, ndmin=1)

    def action(self, outputs: Floats) -> tuple[float, ...]:
        return tuple(self.actions.chosen(outputs).tolist())

    def passes(self, policy: Policies) -> bool | None:
        def lengths(starts: Sequence[Sequence[float]], steps: int) -> Floats:
            if np.shape(starts)[1:] != (self._width,) or not 0 < steps <= MOST_EPISODE_STEPS:
                raise ValueError(f"expected whole states, and at most {MOST_EPISODE_STEPS:,} steps")
            return np.asarray(self.play(policy, np.array(starts, float), steps=steps).lengths[0])

        return bool(self._text.call("passes", lengths)) if self._tested else None

    def _cast(self, policies: Policies | None, episodes: Episodes) -> tuple[Policies, Floats]:
        """Random actions take no network, and a seed in the state."""
        if policies:
            return policies, np.ascontiguousarray(episodes)
        entropy = np.frombuffer(episodes.tobytes(), np.uint32)
        seeds = np.random.default_rng(entropy).integers(1, 2**31 - 1, len(episodes))
        nobody = Policies(NO_NETWORK, np.zeros((1, 0)), Scaling(Scale.identity(self.inputs), None))
        return nobody, np.column_stack([episodes, seeds])

    def _logged(
        self, loop: Loop, policy: Policies | None, episode: Any, steps: int, registers: int
    ) -> Floats:
        """The first registers after each step; if that is all of them, after the last alone."""
        (topology, weights, scaling), starts = self._cast(policy, episode[np.newaxis])
        log = np.zeros((steps if registers < len(loop.registers) else 1, registers))
        loop = _set(loop, self._traces[policy is None], scaling, steps)
        played = play(loop, topology, weights, starts, exact=True, log=log)
        return log[: int(played.lengths[0, 0])]

    def _look_for_fault(self, policy: Policies | None, episode: Any, steps: int) -> None:
        """Raise, unless the numbers only grew past all bounds, which a bad policy can cause."""
        traced = self._traces[policy is None]
        loop, places = traced.allocate(plain=True)
        [registers] = self._logged(loop, policy, episode, steps, len(loop.registers))
        # A register of the state has had its new value, but the old one was finite.
        value = {at: registers[place] for at, place in places.items()}
        value |= {
            at: 0
            for at, node in enumerate(traced.nodes)
            if node.code == REGISTER and node.number in traced.results
        }
        suspects, at = tuple(traced.checked), None
        while wrong := [each for each in suspects if not math.isfinite(value[each])]:
            code, suspects, _ = traced.nodes[at := wrong[0]]
            if code == op.WHERE:
                suspects = (suspects[1 if value[suspects[0]] else 2],)
        if at is None or code == REGISTER:  # the network's own output
            return
        if code in (op.LOG, op.DIVIDE) or math.isnan(value[at]):
            file, number = traced.lines[at]
            raise NgageError(
                f"the world {self._name} gives {value[at]} in step {registers[op.LENGTH]:.0f} of "
                f"an episode\n  {file}:{number}: {linecache.getline(file, number).strip()}"
            )


def _set(loop: Loop, traced: Traced, scaling: Scaling, steps: int) -> Loop:
    inputs, outputs = scaling
    registers = loop.registers.copy()
    settings = registers[traced.settings]
    factors, offsets, count = settings[1::2], settings[2::2], len(inputs.mean)
    settings[0], factors[:count] = steps, 1 / inputs.spread
    offsets[:count] = -inputs.mean / inputs.spread
    factors[count:], offsets[count:] = (outputs.spread, outputs.mean) if outputs else (1, 0)
    return loop._replace(registers=registers)
