"""The baseline of next-symbol prediction: n-grams with Witten-Bell interpolation."""

from collections.abc import Iterator

import numpy as np

from cfl.mdl.task import Text
from ngage.network import Floats

LONGEST = 5


def ngram_bits(text: Text, weights: Floats, symbols: int) -> Iterator[Floats]:
    """For n from 1 to LONGEST, each string's bits under an n-gram.

    It is fitted on the same text, in which each string counts as often as its weight says.
    """
    lengths, steps = np.diff(text.starts), np.arange(len(text.symbols))
    counts, openings = np.repeat(weights, lengths), np.repeat(text.starts[:-1], lengths)
    contexts, probabilities = np.zeros_like(steps), np.full(len(steps), 1 / symbols)
    for back in range(LONGEST):
        grams, gram_of = np.unique(contexts * symbols + text.following, return_inverse=True)
        seen = np.bincount(gram_of, counts)
        total = np.bincount(contexts, counts)[contexts]
        # A context that was never seen keeps the shorter one's probabilities.
        kinds = np.maximum(1, np.bincount(grams // symbols, seen > 0)[contexts])
        probabilities = (seen[gram_of] + kinds * probabilities) / (total + kinds)
        yield np.add.reduceat(-np.log2(probabilities), text.starts[:-1])
        earlier = text.symbols[np.maximum(steps - back, openings)]
        contexts = np.unique(contexts * symbols + earlier, return_inverse=True)[1]
