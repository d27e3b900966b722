"""Description lengths: the bits of a network, and those of a text under its predictions."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.network import Floats, Mask, Network, Topology, WeightKind

# A price list in the spirit of description length, not a code that could be decoded.
HIDDEN_NEURON_BITS, REAL_BITS, INTEGER_BITS, BITS_A_UNIT = 2, 2, 1, 2
_BREADTH, _MOST_STEPS = 0.1, 100_000


class Text(NamedTuple):
    """A corpus's distinct strings end to end, one entry a step."""

    symbols: NDArray[np.int64]
    following: NDArray[np.int64]
    counts: NDArray[np.float64]  # how often the step's string occurs
    starts: NDArray[np.int64]  # of each string, and then the end

    @classmethod
    def of(cls, strings: Iterable[Sequence[int]]) -> Text:
        """Each string has its frame: the first symbol is only read, and the last only predicted."""
        found = Counter(map(tuple, strings))
        distinct = sorted(found)
        counts = [found[string] for string in distinct]
        lengths = [len(string) - 1 for string in distinct]
        return cls(
            np.array([symbol for string in distinct for symbol in string[:-1]], np.int64),
            np.array([symbol for string in distinct for symbol in string[1:]], np.int64),
            np.repeat(np.array(counts, np.float64), lengths),
            np.cumsum([0, *lengths], dtype=np.int64),
        )

    def part(self, strings: NDArray[np.int64]) -> Text:
        lengths = np.diff(self.starts)[strings]
        starts = np.append(0, lengths.cumsum())
        steps = np.arange(starts[-1]) + np.repeat(self.starts[strings] - starts[:-1], lengths)
        return Text(self.symbols[steps], self.following[steps], self.counts[steps], starts)

    def shortest(self, steps: int) -> Text:
        """Strings with about so many steps in all."""
        order = np.argsort(lengths := np.diff(self.starts), kind="stable")
        return self.part(order[: 1 + lengths[order].cumsum().searchsorted(steps)])

    def throughout(self, holds: Mask) -> Mask:
        """For each string, whether it holds at every step."""
        return np.asarray(np.logical_and.reduceat(holds, self.starts[:-1]))

    def copies(self, strings: Mask) -> int:
        return int(self.counts[self.starts[:-1][strings]].sum())

    def by_step(self, values: Mask) -> Mask:
        """Each string's value, for each of its steps."""
        return np.repeat(values, np.diff(self.starts))


def prices(topology: Topology) -> tuple[int, NDArray[np.int64]]:
    """A network's bits when all its integers are 0, and which weights those are.

    Fixed and frozen weights are free: the grammar holds them, and the search does not choose them.
    """
    integers = [i for i, spec in enumerate(topology.specs) if spec.kind is WeightKind.INT]
    hidden = len(topology.neurons) - len({*topology.inputs, *topology.outputs})
    reals = len(topology.trainable) - len(integers)
    bits = HIDDEN_NEURON_BITS * hidden + REAL_BITS * reals + INTEGER_BITS * len(integers)
    return bits, np.array(integers, np.int64)


def network_bits(network: Network) -> float:
    bits, integers = prices(network.topology)
    return bits + BITS_A_UNIT * float(np.abs(network.weights[integers]).sum())


def error_bits(errors: int) -> float:
    """The first few cost the most: labels are either all right, or wrong here and there."""
    return 14 * errors + 40 * math.log2(1 + errors)


def breadth_bits(choices: NDArray[np.int64], counts: Floats) -> float:
    """For allowing so many symbols, at so many steps of accepted strings.

    Labels refute few of the languages that are too broad. But had one been true, its other strings
    would have been seen too.
    """
    steps = float(counts.sum())
    return _BREADTH * min(1, _MOST_STEPS / max(1, steps)) * float(counts @ np.log2(choices))


def log_losses(logits: Floats, following: NDArray[np.int64]) -> Floats:
    """For each step, the nats of the symbol that follows, under a softmax."""
    with np.errstate(all="ignore"):
        total = np.logaddexp.reduce(logits, axis=1)
        return np.asarray(total - logits[np.arange(len(logits)), following])
