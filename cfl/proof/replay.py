"""Running strings through the network itself, in float64. Every refutation comes from here."""

from collections.abc import Iterable

import numpy as np

from cfl.languages import END, Language
from cfl.next_symbol import allowed
from cfl.proof.verdict import Proof, Verdict
from cfl.spelling import abbreviated, rows_of
from ngage.network import Network

_WORK = 3_000_000_000  # steps times size, for each series of strings


def refutation(
    network: Network, language: Language, alphabet: tuple[str, ...], strings: Iterable[str]
) -> Proof | None:
    """The first of these strings of the language on which the network is wrong."""
    column = {symbol: index for index, symbol in enumerate(alphabet)}
    work = 0
    for string in strings:
        work += (len(string) + 1) * network.topology.size
        if work > _WORK:
            break
        legal = np.zeros((len(string) + 1, len(alphabet)), bool)
        state = language.start
        for step, symbol in enumerate(string + END):
            successors = language.successors(state)
            for option in successors:
                legal[step, column[option]] = True
            state = successors[symbol]
        given = allowed(network.run(rows_of(string, alphabet)))
        if (wrong := np.flatnonzero((given != legal).any(axis=1))).size:
            step = int(wrong[0])
            symbols = np.array(alphabet)
            reason = (
                f"after {abbreviated(END + string[:step])} the network allows "
                f"{{{' '.join(symbols[given[step]])}}}, but the language allows "
                f"{{{' '.join(symbols[legal[step]])}}}"
            )
            return Proof(Verdict.REFUTED, reason, string)
    return None
