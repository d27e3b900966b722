"""Next-symbol prediction, scored by description length: bits for the network and for the corpus."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cfl.mdl.lengths import Text, breadth_bits, error_bits, log_losses, network_bits
from cfl.mdl.reading import predictions, read
from cfl.next_symbol import allowed
from ngage.errors import NgageError
from ngage.network import Activation, Floats, Network, Topology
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
        self.rejected = Text.of(())  # strings that are known not to be of the language
        if len(self.text.symbols) * symbols > MAX_CELLS:
            raise NgageError(
                f"{name} has {len(self.text.symbols):,} symbols in distinct strings and an "
                f"alphabet of {symbols}, whose product is past the limit of {MAX_CELLS:,}"
            )

    def evaluator(self, topology: Topology, vectors: int) -> MdlEvaluator:
        from cfl.mdl.evaluator import MdlEvaluator

        return MdlEvaluator(topology, self.text)

    def fitted_weights(self, topology: Topology) -> set[int]:
        from cfl.mdl.evaluator import split_read_out

        return set(split_read_out(topology)[1].indices.ravel().tolist())

    def network_bits(self, network: Network) -> float:
        return network_bits(network)

    def score(self, network: Network) -> float:
        own = self.network_bits(network)
        if not len(self.rejected.symbols):
            return -(own + self.corpus_bits(network))
        (good, choices), bad = read(network, self.text), read(network, self.rejected)[0]
        steps, errors = self.text.by_step(good), self.text.copies(~good) + self.rejected.copies(bad)
        breadth = breadth_bits(np.where(steps, choices, self.inputs), self.text.counts)
        return -(own + error_bits(errors) + breadth)

    def own_inputs(self, network: Network, most: int) -> Floats | None:
        """The longest strings, cut to one length."""
        lengths = np.diff(self.text.starts)
        longest = np.argsort(-lengths)[: 1 + most // lengths.max(initial=1) // 10]
        steps = self.text.starts[longest, np.newaxis] + np.arange(
            lengths[longest].min(initial=most)
        )
        return np.eye(self.inputs)[self.text.symbols[steps]] if len(longest) else None

    def decisions(self, outputs: Floats) -> NDArray[Any]:
        return allowed(outputs)

    def corpus_bits(self, network: Network) -> float:
        parts = predictions(network, self.text)
        with np.errstate(all="ignore"):
            nats = sum((log_losses(z, part.following) * part.counts).sum() for part, z in parts)
        return float(nats) / math.log(2)
