"""A network reads a text."""

from collections.abc import Iterator

import numpy as np

from cfl.mdl.lengths import Text
from cfl.next_symbol import allowed
from ngage.network import Floats, Mask, Network
from ngage.network.weights import Integers

_STEPS_AT_ONCE = 20_000


def predictions(network: Network, text: Text) -> Iterator[tuple[Text, Floats]]:
    """Some whole strings at a time, with the logits at each of their steps."""
    strings, one_hot = np.arange(len(text.starts) - 1), np.eye(len(network.topology.inputs))
    for some in np.split(strings, 1 + np.flatnonzero(np.diff(text.starts[:-1] // _STEPS_AT_ONCE))):
        part = text.part(some)
        yield part, network.run(one_hot[part.symbols], resets=part.starts)


def read(network: Network, text: Text) -> tuple[Mask, Integers]:
    """Whether it allows each string's symbols and then its end; and how many, at each step."""
    foreseen, choices = [], []
    for part, logits in predictions(network, text):
        allows = allowed(logits)
        foreseen.append(allows[np.arange(len(logits)), part.following])
        choices.append(allows.sum(axis=1))
    return text.throughout(np.concatenate(foreseen)), np.concatenate(choices)
