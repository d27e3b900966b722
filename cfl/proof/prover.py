"""The order of attack: short strings, then deduction, then long strings."""

import math
from functools import partial
from os import PathLike

from cfl.languages import LANGUAGES, CounterLanguage
from cfl.proof.isolation import isolated
from cfl.proof.replay import refutation
from cfl.proof.strings import short_strings
from cfl.proof.verdict import Deadline, Proof, UndecidedError, Verdict
from cfl.spelling import alphabet_for
from ngage.errors import NgageError, require, suggestion
from ngage.network import Network

SECONDS = 20.0
_LONGEST_TESTED, _TEST_WORK = 10_000, 5_000_000_000  # the work is size times the bound squared


def prove(network: Network | str | PathLike[str], task: str, *, seconds: float = SECONDS) -> Proof:
    """Decide whether a network is right on every string of a named language.

    `seconds` bounds the search for a proof. Raises `NgageError` if z3 is missing, the language is
    unknown, or the network does not have its alphabet.
    """
    require("z3", "prove", "proofs")
    if task not in LANGUAGES:
        raise NgageError(f"'{task}' is not a named language{suggestion(str(task), LANGUAGES)}")
    if not seconds > 0:
        raise NgageError(f"the time for a proof must be above 0 seconds, not {seconds}")
    loaded, language = Network.of(network), LANGUAGES[task]
    alphabet = alphabet_for(loaded, language.alphabet, task)
    replay = partial(refutation, loaded, language, alphabet)

    def attempt() -> Proof:
        from cfl.proof.circuit import Circuit
        from cfl.proof.deduction import deduce

        if refuted := replay(short_strings(language)):
            return refuted
        try:
            if not isinstance(language, CounterLanguage):
                raise UndecidedError(f"{task} needs a stack, and a proof covers only counters")
            return deduce(Circuit(loaded, alphabet), language, replay, Deadline(seconds))
        except UndecidedError as error:
            return Proof(Verdict.UNKNOWN, str(error))

    proof = isolated(attempt)
    if proof.verdict is not Verdict.UNKNOWN:
        return proof

    from cfl.examination import examine

    up_to = min(_LONGEST_TESTED, math.isqrt(_TEST_WORK // loaded.topology.size))
    failure = examine(loaded, language, up_to).first_failure
    return replay([] if failure is None else [failure]) or proof
