"""Tasks with a target for every input: rows that stand alone, or steps in time."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ngage.network import Activation, Floats, Network, Topology
from ngage.tasks.assessment import Assessment
from ngage.tasks.examples import Examples
from ngage.tasks.protocol import Task

if TYPE_CHECKING:
    from ngage.tasks.scorer import Scorer

_MOST_SCORED = 2_048  # rows of training that an optimiser's own estimate looks at
_LEAST_ERROR = 1e-8
_PRICE = 0.2  # of a trainable weight, in nats over all the validation rows
_DECAY = 2.0  # the precision of a Gaussian prior on each connection
_WINDOW = 64  # steps of a sequence in one episode


class Rows(NamedTuple):
    """Standardised inputs and targets. For classes, the targets are one-hot."""

    inputs: Floats
    targets: Floats


def run_apart(network: Network, inputs: Floats) -> Floats:
    """The outputs for rows that stand alone: each from the network's initial state."""
    return network.run(inputs, resets=np.arange(len(inputs)))


class Supervised(Task):
    """The first `training` rows teach the weights, and those up to `validation` judge them.

    The rest are held out: only `assess` sees them. Rows that stand alone must come shuffled.
    """

    activation = Activation.LINEAR
    optimizer = "bptt"
    patience = 30

    def __init__(
        self,
        name: str,
        rows: Rows,
        *,
        training: int,
        validation: int,
        classes: bool = False,
        sequence: bool = False,
    ) -> None:
        self.name, self.rows, self.classes, self.sequence = name, rows, classes, sequence
        self.inputs, self.outputs = rows.inputs.shape[1], rows.targets.shape[1]
        self.training, self.validation = training, validation

    def scorer(self, topology: Topology, vectors: int) -> "Scorer":
        from ngage.tasks.supervised_kernel import loss_scorer

        scored = slice(0, self.training, math.ceil(self.training / _MOST_SCORED))
        if self.sequence:
            scored = slice(max(0, self.training - _MOST_SCORED), self.training)
        inputs, targets = (part[scored] for part in self.rows)
        return loss_scorer(topology, vectors, inputs, targets, self.classes, self.sequence)

    @cached_property
    def examples(self) -> Examples:
        inputs, targets = (part[: self.training].astype(np.float32, "C") for part in self.rows)
        length = min(_WINDOW, (self.training + 1) // 2) if self.sequence else 1
        return Examples(
            inputs,
            targets,
            starts=np.arange(self.training - length + 1),
            length=length,
            episodes=math.ceil(min(2 * _MOST_SCORED, max(1_024, 4 * self.training)) / length),
            logits=self.classes,
            learners=1,
            interval=4,
            decay=_DECAY / self.training,
        )

    def for_refit(self) -> "Supervised | None":
        if self.training == self.validation:
            return None
        return Supervised(
            self.name,
            self.rows,
            training=self.validation,
            validation=self.validation,
            classes=self.classes,
            sequence=self.sequence,
        )

    def score(self, network: Network) -> float:
        """The log-likelihood of a validation row, less the network's share of a price on weights.

        Without the price, a long search finds networks that suit a few validation rows by luck.
        """
        part = slice(self.training, self.validation)
        with np.errstate(all="ignore"):
            losses = self.losses(self.predict(network, part), self.rows.targets[part])
            nats = losses.mean() if self.classes else np.log(losses.mean() + _LEAST_ERROR) / 2
        return -float(nats + _PRICE * len(network.topology.trainable) / len(losses))

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        if self.validation == len(self.rows.inputs):
            return Assessment(summary="no held-out score: the network has used every row")
        return self.assess_rows(network, self.validation, "held-out rows")

    def assess_rows(self, network: Network, first: int, called: str) -> Assessment:
        """On the rows from `first` on. The summary says what they are `called`."""
        part = slice(first, len(self.rows.inputs))
        outputs, targets = self.predict(network, part), self.rows.targets[part]
        if self.classes:
            metric, value = "accuracy", (outputs.argmax(axis=1) == targets.argmax(axis=1)).mean()
        else:
            spread = ((targets - targets.mean(axis=0)) ** 2).sum()
            if not spread:
                return Assessment(
                    summary=f"no R², as the targets do not vary on the {len(targets):,} {called}"
                )
            metric, value = "R²", 1 - ((outputs - targets) ** 2).sum() / spread
        summary = f"{metric} {value:.4f} on the {len(targets):,} {called}"
        return Assessment(summary=summary, held_out=float(value))

    def predict(self, network: Network, part: slice) -> Floats:
        """The outputs for some rows. A sequence is always run from its start."""
        if self.sequence:
            return network.run(self.rows.inputs[: part.stop])[part]
        return run_apart(network, self.rows.inputs[part])

    def losses(self, outputs: Floats, targets: Floats) -> Floats:
        """For each row, the cross-entropy in nats, or else the mean squared error."""
        if self.classes:
            return np.asarray(
                np.logaddexp.reduce(outputs, axis=1) - (outputs * targets).sum(axis=1)
            )
        return np.asarray(((outputs - targets) ** 2).mean(axis=1))
