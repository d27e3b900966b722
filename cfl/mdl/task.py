"""Next-symbol prediction, scored by description length: bits for the network and for the corpus."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cfl.mdl.lengths import Text, log_losses, network_bits
from ngage.errors import NgageError
from ngage.network import Activation, Network, Topology
from ngage.tasks.protocol import Task

if TYPE_CHECKING:
    from cfl.mdl.evaluator import MdlEvaluator

MAX_CELLS = 5_000_000


class MdlTask(Task):
    """Inputs are one-hot and outputs are logits. Each string starts from the initial state."""

    activation = Activation.LINEAR

    def __init__(self, name: str, strings: Iterable[Sequence[int]], symbols: int) -> None:
        self.name, self.text = name, Text.of(strings)
        self.inputs = self.outputs = symbols
        if len(self.text.symbols) * symbols > MAX_CELLS:
            raise NgageError(
                f"{name} has {len(self.text.symbols):,} symbols in distinct strings and an "
                f"alphabet of {symbols}, whose product is past the limit of {MAX_CELLS:,}"
            )

    def evaluator(self, topology: Topology, vectors: int) -> "MdlEvaluator":
        from cfl.mdl.evaluator import MdlEvaluator

        return MdlEvaluator(topology, self.text)

    def fitted_weights(self, topology: Topology) -> set[int]:
        from cfl.mdl.evaluator import split_read_out

        return set(split_read_out(topology)[1].indices.ravel().tolist())

    def score(self, network: Network) -> float:
        return -(network_bits(network) + self.corpus_bits(network))

    def corpus_bits(self, network: Network) -> float:
        symbols, following, counts, starts = self.text
        logits = network.run(np.eye(self.inputs)[symbols], resets=starts)
        with np.errstate(all="ignore"):
            return float((log_losses(logits, following) * counts).sum()) / math.log(2)
