"""`xor` and `parityN`: is the number of 1s odd?"""

from functools import cached_property

import numpy as np

from ngage.errors import NgageError
from ngage.network import Activation, Floats, Network
from ngage.tasks.assessment import Assessment
from ngage.tasks.examples import Examples
from ngage.tasks.rows import Rows
from ngage.tasks.supervised import Supervised

MOST_BITS = 11


class Parity(Supervised):
    """Every row both teaches and judges. The one output is above 0.5 for an odd count."""

    activation = Activation.LOGISTIC
    goal = ceiling = 1.0

    def __init__(self, bits: int) -> None:
        if not 1 <= bits <= MOST_BITS:
            raise NgageError(f"parity takes from 1 bit to the limit of {MOST_BITS}, not {bits}")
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
        return Assessment(summary=f"right on {right.sum()} of {len(right)} rows")

    def _answers(self, network: Network) -> tuple[Floats, np.ndarray]:
        outputs = self.predict(network, slice(None))
        return outputs, np.where(self.rows.targets > 0, outputs > 0.5, outputs <= 0.5)
