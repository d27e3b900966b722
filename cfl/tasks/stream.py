"""The task of Bodén et al.: predict the next symbol in an unbroken stream of 0^n1^n strings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.errors import NgageError
from ngage.network import Activation, Floats, Network, Topology
from ngage.tasks import Assessment, Task
from ngage.tasks.assessment import Score
from ngage.tasks.examples import Examples

if TYPE_CHECKING:
    from ngage.report.exhibits import Exhibits, Subject
    from ngage.tasks.evaluator import Evaluator

LENGTHS = range(1, 11)
DEFAULT_UP_TO = 1_000
MAX_UP_TO = 10_000
_SHORT_BIAS, _TRAINING_STRINGS = 0.35, 50_000


class Strings(NamedTuple):
    """Strings end to end, ready to be run."""

    lengths: NDArray[np.int64]
    symbols: Floats  # (steps + 1, width): each row is an input, and the target of the one before
    ones: NDArray[np.int64]  # the steps whose input is 1; only there is the next symbol certain
    owners: NDArray[np.int64]  # the string to which each of those belongs
    resets: NDArray[np.int64]  # the steps at which a new stream begins


def write_strings(width: int, *streams: Sequence[int]) -> Strings:
    """Each stream is given by its strings' lengths, and is run from the initial state."""
    counts = np.concatenate(streams)
    symbols = np.append(np.repeat(np.tile([0.0, 1.0], len(counts)), np.repeat(counts, 2)), 0.0)
    rows = np.column_stack([1 - symbols, symbols][-width:])
    owners = np.repeat(np.arange(len(counts)), counts)
    resets = np.cumsum([2 * sum(stream) for stream in streams])[:-1]
    return Strings(counts, rows, np.flatnonzero(symbols), owners, resets)


def payoffs(network: Network, strings: Strings) -> Floats:
    """For each string, the share of its certain symbols that the network predicts (equation 5)."""
    outputs = network.run(strings.symbols[:-1], resets=strings.resets)
    errors = outputs[strings.ones] - strings.symbols[strings.ones + 1]
    right = (np.abs(errors) < 0.5).all(axis=1)
    return np.bincount(strings.owners, right) / strings.lengths


def every_triple() -> list[int]:
    """Lengths in an order that has every triple once: a de Bruijn sequence, 1,002 long."""
    order = [LENGTHS[0]] * 2
    unused = {pair: list(LENGTHS) for pair in product(LENGTHS, repeat=2)}
    # Always taking the largest unused successor never gets stuck early (Martin, 1934).
    while successors := unused[order[-2], order[-1]]:
        order.append(successors.pop())
    return order


@cache
def _fitness_strings(width: int) -> Strings:
    return write_strings(width, every_triple(), *product(LENGTHS, repeat=2))


class ZerosOnes(Task):
    """n = 1..10, with no reset between strings. One input and one output hold the symbol."""

    name = "0n1n"
    inputs = outputs = 1
    activation = Activation.LOGISTIC
    goal = ceiling = 1.0
    takes = ("up_to",)

    def __init__(self, *, rounds: int = 3, episode_steps: int = 330) -> None:
        """It scores `rounds` strings of each length, after any `episode_steps` of training."""
        self.rounds, self.episode_steps = rounds, episode_steps

    @cached_property
    def examples(self) -> Examples:
        """Mostly short strings, without which gradient descent rarely finds a counter."""
        drawn = np.random.default_rng(0).geometric(_SHORT_BIAS, _TRAINING_STRINGS)
        lengths = np.minimum(drawn, LENGTHS[-1])
        symbols = write_strings(self.inputs, lengths.tolist()).symbols.astype(np.float32)
        starts = 2 * (lengths.cumsum() - lengths)
        starts = starts[starts + self.episode_steps < len(symbols)]
        return Examples(symbols[:-1], symbols[1:], starts, self.episode_steps, episodes=1)

    def draw_examples(self, stream: object) -> Examples:
        return self.examples

    def evaluator(self, topology: Topology, vectors: int) -> Evaluator:
        from cfl.tasks.stream_kernel import stream_evaluator

        return stream_evaluator(topology, vectors, self.rounds)

    def score(self, network: Network) -> float:
        """Equation 6 over every triple of lengths in one stream, and every pair from the start.

        A perfect score on one random order is often luck; here it means solved.
        """
        return float(payoffs(network, _fitness_strings(self.inputs)).mean())

    def assess(self, network: Network, up_to: int | None = None) -> Assessment:
        """The baseline is on the fitness's own strings, so nothing is called held out."""
        found, strings = self._reach(network, up_to), _fitness_strings(self.inputs)
        # To repeat the last symbol is to miss only the end of each string.
        own, repeating = (
            Score(float(shares.mean()), -shares)
            for shares in (payoffs(network, strings), 1 - 1 / strings.lengths)
        )
        line = f"predicts {own.value:.4f} of the certain symbols for n up to {LENGTHS[-1]}"
        found = replace(found, summary=f"{found.summary}\n{line}")
        return replace(found.beside(own, {"no change": repeating}), held_out=None)

    def own_inputs(self, network: Network, most: int) -> Floats:
        return np.array([self.examples.inputs[:most]], np.float64)

    def decisions(self, outputs: Floats) -> NDArray[Any]:
        return outputs > 0.5

    def _reach(self, network: Network, up_to: int | None) -> Assessment:
        """A length is right if it is right both on its own and in a stream of 1, 2, 3, ..."""
        up_to = DEFAULT_UP_TO if up_to is None else up_to
        if up_to > MAX_UP_TO:
            raise NgageError(f"up-to is {up_to:,}, past the limit of {MAX_UP_TO:,}")
        for n, right_in_stream in enumerate(self.ascending(network, up_to), start=1):
            right_alone = payoffs(network, write_strings(self.inputs, [n]))[0] == 1
            if not (right_alone and right_in_stream):
                context = "after the shorter strings" if right_alone else "from the initial state"
                reach = f"right for every n up to {n - 1}; " if n > 1 else ""
                summary, failure = f"{reach}fails at n = {n} {context}", "0" * n + "1" * n
                return Assessment(summary=summary, correct_up_to=n - 1, first_failure=failure)
        return Assessment(
            summary=f"right for every n up to {up_to:,}, the largest tried", correct_up_to=up_to
        )

    @classmethod
    def exhibits(cls, subject: Subject) -> Exhibits:
        from cfl.report_sections import stream_sections

        def shares(*streams: Sequence[int]) -> Floats:
            return payoffs(subject.network, write_strings(cls.inputs, *streams))

        return stream_sections(subject, cls(), LENGTHS[-1], shares)

    def ascending(self, network: Network, up_to: int) -> Iterator[bool]:
        """Whether each string is predicted rightly in the stream n = 1, 2, 3, ..."""
        done = 0
        while done < up_to:  # most networks fail early, so start short
            reach = min(up_to, max(32, 2 * done))
            strings = write_strings(self.inputs, range(1, reach + 1))
            yield from payoffs(network, strings)[done:] == 1
            done = reach


class ZerosOnesOneHot(ZerosOnes):
    """The same with an input and an output for each symbol, as the paper used for BPTT."""

    name = "0n1n-onehot"
    inputs = outputs = 2
