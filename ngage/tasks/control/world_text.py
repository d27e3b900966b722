"""Reads a user's world: checks what its class declares, and traces one step of the closed loop."""

import inspect
import math
import operator
import threading
from annotationlib import Format
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import reduce
from itertools import product
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ngage.engine import closed_loop as op
from ngage.errors import NgageError, counted, suggestion
from ngage.network import Floats
from ngage.option_kinds import check_whole
from ngage.tasks.control.registers import Allocation, Stores, allocate
from ngage.tasks.control.simulator import Actions
from ngage.tasks.control.tracing import Graph, Node, Symbol
from ngage.tasks.user_code import Refusal, blaming, definition, finite_goal

MOST_EPISODE_STEPS, MOST_VALUES = 1_000_000, 1_000
_DECLARED = ("steps", "actions", "goal")
_CLASSES = threading.RLock()  # held while one has options set on it
_PRIME, _MULTIPLIER = 2**31 - 1, 48_271  # of Lehmer's generator, which float64 computes exactly


class Traced(NamedTuple):
    """After the network's outputs come the registers for `shown`, and then the settings."""

    nodes: list[Node]
    lines: list[tuple[str, int]]
    inputs: Stores
    results: Stores
    shown: Stores  # the observation, the action and the reward
    checked: list[int]  # the nodes that must be finite
    ended_or_unsound: int  # a node that also ends an episode when they are not
    settings: slice  # the most steps; each input's factor and offset; and each output's

    def allocate(self, *, showing: bool = False, plain: bool = False) -> Allocation:
        results = {**self.shown, **self.results} if showing else self.results
        results = {**results, op.ENDED: self.ended_or_unsound} if plain else results
        return allocate(self.nodes, self.inputs, results, self.settings.stop, plain=plain)


class _Choice(Symbol):
    """A lone choice's index, which is also the tuple that holds it."""

    def __iter__(self) -> Iterator[Symbol]:
        yield Symbol(self.graph, self.node)

    def __getitem__(self, index: Any) -> Any:
        return (*self,)[index]


class WorldText:
    """`source` is the user's class, or an object of it."""

    def __init__(self, source: Any, name: str, options: Mapping[str, Any]) -> None:
        taken = _parameters(source) if isinstance(source, type) else []
        arguments = {key: value for key, value in options.items() if key in taken}
        options = {key: value for key, value in options.items() if key not in taken}
        self.name, self.options, self.world = name, options, source
        if isinstance(source, type):
            with self._calling("the constructor"):  # it may work something out from an attribute
                self.world = source(**arguments)
        for method in ("start", "observe", "step"):
            if not callable(getattr(self.world, method, None)):
                raise NgageError(f"the world {name} needs a method {method}")
        known = [n for n in dir(self.world) if n[0] != "_" and not callable(getattr(self.world, n))]
        known += taken
        for option, value in options.items():
            if option not in (*known, "goal"):
                hint = suggestion(option, known)
                raise NgageError(f"the world {name} has no attribute '{option}'{hint}")
            if isinstance(value, str) and not isinstance(getattr(self.world, option, 0), str):
                raise NgageError(f"'{option}' of the world {name} cannot be the text '{value}'")
        with self._calling("'steps', 'actions' or 'goal'"):
            steps, actions, goal = (getattr(self.world, n, None) for n in _DECLARED)
        check_whole(
            f"'steps' of the world {name}", 0 if steps is None else steps, 1, MOST_EPISODE_STEPS
        )
        self.steps, self.actions = int(steps or 0), self._actions(actions)
        self.goal = finite_goal(goal, f"the world {name}")

    def call(self, method: str, *arguments: Any) -> Any:
        with self._calling(f"{method}()"):
            return getattr(self.world, method)(*arguments)

    @contextmanager
    def _calling(self, what: str) -> Iterator[None]:
        """With the options set. A static method can only read them from the class."""
        holders = [self.world] * hasattr(self.world, "__dict__")
        holders += [type(self.world)] * (not isinstance(self.world, type))
        with _CLASSES, blaming(f"{what} of the world {self.name}"), ExitStack() as undo:
            for holder, (name, value) in product(holders, self.options.items()):
                own = vars(holder)
                kind: Any = (
                    type if isinstance(holder, type) else object
                )  # a dataclass may be frozen
                put, drop = kind.__setattr__, kind.__delattr__
                restore = (put, holder, name, own[name]) if name in own else (drop, holder, name)
                put(holder, name, value)
                undo.callback(*restore)
            yield

    def draw_starts(self, count: int, rng: np.random.Generator) -> Floats:
        with self._calling("start()"):
            drawn = [self.world.start(rng) for _ in range(count)]
        self._state = getattr(drawn[0], "_make", tuple)  # a named tuple stays one
        try:
            starts = np.array(drawn, np.float64).reshape(count, -1)
        except TypeError, ValueError:
            raise self._error("start", "must always give a tuple of as many numbers") from None
        if not np.isfinite(starts).all():
            wrong = drawn[np.isfinite(starts).all(axis=1).argmin()]
            raise self._error("start", f"gave {wrong!r:.60}; expected finite numbers")
        if not 0 < starts.shape[1] <= MOST_VALUES:
            raise self._error("start", f"must give from 1 to {MOST_VALUES:,} numbers")
        return starts

    def sketch(self, state: Floats) -> list[Floats]:
        with self._calling("draw()"):
            lines = [
                np.array(line, np.float64) for line in self.world.draw(self._state(state.tolist()))
            ]
        if not lines or any(line.shape[1:] != (2,) for line in lines):
            raise self._error("draw", "must give lines, each as a list of points (x, y)")
        return lines

    def trace(self, width: int, *, at_random: bool = False) -> Traced:
        """For a state of so many numbers. Random actions need one more, their seed."""
        first, _, second = (
            self._trace(width, at_random),
            self.draw_starts(8, np.random.default_rng(at_random)),
            self._trace(width, at_random),
        )
        if repr(first.nodes) != repr(second.nodes):
            cure = "draw what is random in start(), and keep it and all that changes in the state"
            raise self._error("step", f"or its observe() does not repeat itself; {cure}")
        return first

    def _trace(self, width: int, at_random: bool) -> Traced:
        graph, used = Graph(), op.STATE

        def take(count: int) -> list[Symbol]:
            nonlocal used
            used += count
            return [graph.register(place) for place in range(used - count, used)]

        def stores(registers: list[Symbol], values: list[Any]) -> Stores:
            places = (int(graph.nodes[each.node].number) for each in registers)
            return {at: graph.symbol(one).node for at, one in zip(places, values, strict=True)}

        state, seed = take(width), take(at_random)
        seen = self._values(
            graph, "observe", self.call("observe", self._state(state)), "the observation"
        )
        count = self.actions.outputs
        inputs, outputs = take(len(seen)), take(count)
        shown = take(len(seen) + len(self.actions.choices or self.actions.ends) + 1)
        start, (limit,), inward, outward = used, take(1), take(2 * len(seen)), take(2 * count)
        action, seeded = _random(self.actions, *seed) if at_random else (None, [])
        action = action or _chosen(self.actions, _scaled(outputs, outward))
        lone = len(self.actions.choices) == 1
        given = self.call(
            "step", self._state(state), _Choice(graph, action[0].node) if lone else (*action,)
        )
        if not (isinstance(given, tuple | list) and len(given) == 3):
            raise self._error("step", f"gave {given!r:.60}; expected (state, reward, over)")
        after = self._values(graph, "step", given[0], "the state", width)
        [reward] = self._values(graph, "step", given[1], "the reward", 1)
        [over] = self._values(graph, "step", given[2], "whether it is over", 1)

        playing, total, length = map(graph.register, (op.PLAYING, op.RETURN, op.LENGTH))
        total, length = total + reward, length + 1
        for value in seen:
            total = value * 0 + total  # NaN, unless it is finite
        ended = (length >= limit) | (over if over.truth else over != 0)
        checked = [*seen, reward, *after]
        unsound = ~(reduce(operator.add, checked) * 0 <= 0)
        own = [*map(graph.register, (op.ENDED, op.RETURN, op.LENGTH)), *state, *seed]
        return Traced(
            graph.nodes,
            graph.lines,
            stores(inputs, _scaled(seen, inward)),
            stores(own, [ended * playing, total, length, *after, *seeded]),
            stores(shown, [*seen, *action, reward]),
            [one.node for one in checked],
            ((ended | unsound) * playing).node,
            slice(start, used),
        )

    def _values(
        self, graph: Graph, method: str, given: Any, what: str, count: int | None = None
    ) -> list[Symbol]:
        try:
            many = isinstance(given, tuple | list) or (isinstance(given, np.ndarray) and given.ndim)
            values = [graph.symbol(each) for each in (given if many else [given])]
        except Refusal as refusal:
            raise self._error(method, f"is wrong in {what}: {refusal}") from None
        if len(values) != (count or len(values)) or not 0 < len(values) <= MOST_VALUES:
            wanted = count or f"from 1 to {MOST_VALUES:,}"
            got = counted(len(values), "number")
            raise self._error(method, f"gave {got} for {what}; expected {wanted}")
        return values

    def _actions(self, given: Any) -> Actions:
        parts = list(given) if isinstance(given, tuple | list | np.ndarray) else [given]
        actions = Actions()
        if all(isinstance(part, Integral) and int(part) > 1 for part in parts):
            actions = Actions(choices=tuple(map(int, parts)))
        elif all(map(_is_bounds, parts)):
            ends = tuple((float(low), float(high)) for low, high in parts)
            actions = Actions(ends=ends) if all(low < high for low, high in ends) else actions
        if not 0 < actions.outputs <= MOST_VALUES:
            raise NgageError(
                f"the world {self.name} needs 'actions': a list of bounds such as [(-1, 1)], or a "
                f"number of choices from 2 to {MOST_VALUES:,}; got {given!r:.60}"
            )
        return actions

    def _error(self, method: str, fault: str) -> NgageError:
        where = definition(getattr(self.world, method))
        return NgageError(f"{method}() of the world {self.name} {fault}{where}")


def _parameters(kind: type) -> list[str]:
    return [*inspect.signature(kind, annotation_format=Format.STRING).parameters]


def _is_bounds(given: Any) -> bool:
    pair = isinstance(given, tuple | list | np.ndarray) and len(given) == 2
    return pair and all(isinstance(end, Real) for end in given)


def _scaled(values: list[Symbol], settings: list[Symbol]) -> list[Symbol]:
    return [x * a + b for x, a, b in zip(values, settings[::2], settings[1::2], strict=True)]


def _chosen(actions: Actions, outputs: list[Any]) -> list[Any]:
    """Of equal outputs the first wins."""
    chosen = [np.clip(x, *ends) for x, ends in zip(outputs, actions.ends, strict=False)]
    for best, *others in map(outputs.__getitem__, actions.spans):
        index: Any = 0
        for at, other in enumerate(others, 1):
            index, best = np.where(other > best, at, index), np.where(other > best, other, best)
        chosen.append(index)
    return chosen


def _random(actions: Actions, seed: Any) -> tuple[list[Any], list[Symbol]]:
    """Uniform actions, and the next seed. An open side reaches 2 past the other, or to 1."""

    def uniform() -> Any:
        nonlocal seed
        seed = seed * _MULTIPLIER % _PRIME
        return seed / _PRIME

    drawn = [np.floor(uniform() * count) for count in actions.choices]
    for low, high in actions.ends:
        low = low if math.isfinite(low) else min(-1, high - 2)
        high = high if math.isfinite(high) else max(1, low + 2)
        drawn.append(low + uniform() * (high - low))
    return drawn, [seed]
