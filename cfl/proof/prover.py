"""The order of attack: short strings, then deduction, then long strings."""

import math
from collections.abc import Iterable
from functools import partial

from cfl.evaluation import evaluate, first_mistake
from cfl.languages import END, LANGUAGES, CounterLanguage, Language
from cfl.next_symbol import abbreviated, alphabet_for, tokens_of
from cfl.proof.isolation import Deadline, isolated
from cfl.proof.product import prove_regular
from cfl.proof.strings import short_strings
from cfl.proof.verdict import Proof, UndecidedError, Verdict
from cfl.recognition.regular import automaton_of
from ngage.errors import NgageError, require, suggestion
from ngage.network import Network, NetworkLike
from ngage.tasks.lookup import PATTERN

SECONDS = 20.0
_LONGEST_TESTED, _TEST_WORK = 10_000, 5_000_000_000  # the work is size times the bound squared
_REPLAY_WORK = 3_000_000_000  # steps times size, for each series of strings


def prove(network: NetworkLike, task: str, *, seconds: float = SECONDS) -> Proof:
    """Decide whether a network is right on every string of a named language, or of `regex:PATTERN`.

    `seconds` bounds the search for a proof. Raises `NgageError` if z3 is missing, the language is
    unknown, or the network does not have its alphabet.
    """
    if not seconds > 0:
        raise NgageError(f"the time for a proof must be above 0 seconds, not {seconds}")
    if str(task).startswith(PATTERN):
        loaded = Network.of(network)
        automaton = automaton_of(task.removeprefix(PATTERN), tokens_of(loaded))
        return prove_regular(loaded, automaton, seconds)
    require("z3", "prove", "proofs")
    if task not in LANGUAGES:
        hint = suggestion(str(task), LANGUAGES) or f", and nor is it {PATTERN}PATTERN"
        raise NgageError(f"'{task}' is not a named language{hint}")
    loaded, language = Network.of(network), LANGUAGES[task]
    alphabet = alphabet_for(loaded, language.alphabet, task)
    replay = partial(_refutation, loaded, language)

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
    up_to = min(_LONGEST_TESTED, math.isqrt(_TEST_WORK // loaded.topology.size))
    failure = evaluate(loaded, language, up_to).first_failure
    return replay([] if failure is None else [failure]) or proof


def _refutation(network: Network, language: Language, strings: Iterable[str]) -> Proof | None:
    """Every refutation comes from here: the first string that the network fails in float64."""
    work = 0
    for string in strings:
        work += (len(string) + 1) * network.topology.size
        if work > _REPLAY_WORK:
            break
        if found := first_mistake(network, language, string):
            reason = (
                f"after {abbreviated(END + string[: found.read])} the network allows "
                f"{{{' '.join(found.allowed)}}}, but the language allows "
                f"{{{' '.join(found.legal)}}}"
            )
            return Proof(Verdict.REFUTED, reason, string)
    return None
