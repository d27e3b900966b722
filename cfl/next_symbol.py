"""What it means for a network to predict the next symbol. Its outputs are logits."""

import numpy as np
from numpy.typing import NDArray

from cfl.languages import END
from ngage.errors import NgageError
from ngage.network import Floats, Network

ALLOWED = 0.005  # a network allows a symbol whose probability is at least this


def alphabet_of(network: Network) -> tuple[str, ...] | None:
    """The symbols of the inputs and of the outputs, in order, if the network has any."""
    symbols = network.extras.get("alphabet")
    if symbols is None:
        return None
    topology = network.topology
    letters = isinstance(symbols, list) and all(isinstance(s, str) and s for s in symbols)
    if (
        not letters
        or END not in symbols
        or not (len(symbols) == len(set(symbols)) == len(topology.inputs) == len(topology.outputs))
    ):
        raise NgageError(
            f'the network\'s "alphabet" must list one distinct symbol for each input and each '
            f"output, '{END}' among them"
        )
    return tuple(symbols)


def allowed(logits: Floats) -> NDArray[np.bool_]:
    """(steps, symbols) -> which symbols each step allows. Logits that are not finite allow none."""
    with np.errstate(all="ignore"):
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds >= ALLOWED * odds.sum(axis=1, keepdims=True))
