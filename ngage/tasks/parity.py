"""`xor` and `parityN`: is the number of 1s odd?"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngage.errors import NgageError
from ngage.network import Activation, Floats, Network
from ngage.tasks.assessment import Assessment, Score
from ngage.tasks.examples import Examples
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised

MOST_BITS, MOST_BITS_SEARCHED = 1_000, 11
_SAMPLED_ROWS = 10_000


class Parity(Supervised):
    """Every row both teaches and judges. The one output is above 0.5 for an odd count.

    With too many bits to search, the rows are a sample that is the same every time.
    """

    activation = Activation.LOGISTIC
    goal = ceiling = 1.0

    def __init__(self, bits: int, *, searching: bool = False) -> None:
        if not 1 <= bits <= (MOST_BITS_SEARCHED if searching else MOST_BITS):
            raise NgageError(
                f"parity takes from 1 bit to the limit of {MOST_BITS_SEARCHED}, or of "
                f"{MOST_BITS:,} where a network is only tested or rebuilt; not {bits:,}"
            )
        if bits > MOST_BITS_SEARCHED:
            inputs = np.random.default_rng(bits).integers(2, size=(_SAMPLED_ROWS, bits), dtype="i1")
        else:
            inputs = (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1]) % 2
        rows = Rows(inputs.astype(float), (inputs.sum(axis=1, keepdims=True) % 2).astype(float))
        name = "xor" if bits == 2 else f"parity{bits}"
        super().__init__(name, rows, training=len(inputs), validation=len(inputs))
        self.extras = {"sequence": False}

    @cached_property
    def examples(self) -> Examples:
        inputs, targets = (part[:].astype(np.float32, "C") for part in self.rows)
        rows = len(inputs)
        return Examples(inputs, targets, np.arange(rows), 1, episodes=max(128, 4 * rows))

    def score(self, network: Network) -> float:
        """The share of rows that are right. Short of all, the squared error breaks ties."""
        outputs, right = self._answers(network)
        if right.all():
            return 1.0
        error = self.losses(outputs.clip(0, 1), self.rows.targets).mean()
        return float(right.mean() - error / len(right))

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        _, right = self._answers(network)
        if self.inputs <= MOST_BITS_SEARCHED:
            return Assessment(summary=f"right on {right.sum()} of {len(right)} rows")
        odd = self.rows.targets[:, 0] > 0
        commoner = odd == (odd.mean() > 0.5)
        own, guess = (Score(float(each.mean()), 1.0 - each) for each in (right[:, 0], commoner))
        found = Assessment(summary=f"right on {right.sum():,} of {len(right):,} random rows")
        return found.beside(own, {"majority class": guess}, ".4f")

    def decisions(self, outputs: Floats) -> NDArray[Any]:
        return outputs > 0.5

    def _answers(self, network: Network) -> tuple[Floats, np.ndarray]:
        outputs = self.predict(network, slice(None))
        return outputs, np.where(self.rows.targets > 0, outputs > 0.5, outputs <= 0.5)
