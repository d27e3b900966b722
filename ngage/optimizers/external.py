"""An optimiser that is three methods on the trainable weights, as a user writes one."""

from typing import Any, ClassVar, Protocol

import numpy as np

from ngage.engine.randomness import generator_from
from ngage.engine.simd import Float32s
from ngage.errors import NgageError
from ngage.network import Floats, Mask
from ngage.optimizers.algorithm import Algorithm, Arrays, State
from ngage.optimizers.weights import initialise, kinds_of
from ngage.tasks.user_code import blaming


class Optimizer(Protocol):
    """It keeps nothing itself: all that changes is in the state, a dict of arrays or numbers."""

    def init(self, weights: Floats, rng: np.random.Generator) -> Arrays:
        """From the trainable weights to start at."""

    def ask(self, state: Arrays, rng: np.random.Generator) -> Floats:
        """(any number, weights)."""

    def tell(self, state: Arrays, population: Floats, scores: Floats) -> Arrays:
        """Higher is better. A vector that has no score has minus infinity."""


class External(Algorithm):
    optimizer: Optimizer
    fixed_shapes: ClassVar[bool] = False

    def init(self, known: Mask, rng: np.random.Generator) -> Arrays:
        weights = initialise(self.network, known, 1, 0, rng)[0, self._trainable].astype(float)
        return self._state_from("init", weights, rng) if len(weights) else {}

    def ask(self, state: State) -> Float32s:
        if not self._trainable:
            return np.tile(self.network.weights.astype(np.float32), (self.settings.population, 1))
        rng, width = generator_from(state.stream), len(self._trainable)
        with blaming(self._culprit("ask")):
            self._asked = asked = np.asarray(self.optimizer.ask(state.arrays, rng), float)
        if asked.shape[1:] != (width,) or not len(asked):
            raise NgageError(
                f"{self._culprit('ask')} returned shape {asked.shape}; "
                f"expected (any number, {width})"
            )
        vectors = np.tile(self.network.weights, (len(asked), 1))
        vectors[:, self._trainable] = asked
        if (integers := (kinds := kinds_of(self.network.topology)).integer).any():
            # Rounding at random lets an integer move under a step of any size.
            moved = vectors[:, integers] + rng.random((len(asked), np.count_nonzero(integers)))
            vectors[:, integers] = np.floor(moved).clip(kinds.low[integers], kinds.high[integers])
        with np.errstate(over="ignore"):
            return vectors.astype(np.float32)

    def tell(self, state: State, population: Float32s, scores: Floats) -> None:
        if self._trainable:
            arrays = self._state_from("tell", state.arrays, self._asked, scores)
            state.arrays.clear()
            state.arrays.update(arrays)

    @property
    def _trainable(self) -> list[int]:
        return list(self.network.topology.trainable)

    def _state_from(self, method: str, *arguments: Any) -> Arrays:
        with blaming(self._culprit(method)):
            given = getattr(self.optimizer, method)(*arguments)
            is_dict = isinstance(given, dict)
            arrays = {name: np.asarray(part) for name, part in given.items()} if is_dict else {}
        storable = all(type(name) is str and arrays[name].dtype.kind in "biuf" for name in arrays)
        if not (is_dict and storable):
            raise NgageError(
                f"{self._culprit(method)} returned {given!r:.80}; expected the state, as a dict "
                "from names to arrays of numbers"
            )
        return arrays

    def _culprit(self, method: str) -> str:
        return f"{method}() of the optimiser {type(self.optimizer).__name__}"
