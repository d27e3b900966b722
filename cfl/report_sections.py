"""What a run's report shows for a language: accuracy by length, and how the network counts."""

from collections.abc import Callable, Sequence

import numpy as np

from cfl.counting import PREDICTOR_SCORE, Explanation, classify
from cfl.evaluation import replay
from cfl.evaluation_sets import evaluation_set, expanded
from cfl.explanation import draw_string, explain_memory
from cfl.languages import Language
from cfl.machines.explanation import explain_machine
from cfl.next_symbol import alphabet_of
from ngage.network import Floats, Network
from ngage.report.exhibits import ByLength, Dynamics, Exhibits, Subject, obstacle
from ngage.report.inline import Inline
from ngage.tasks import Task

_DENSE, _SPARSE = 30, 12  # sizes: each of the first, and so many beyond them
_LARGEST = 1_000
_STRINGS = 8  # of one size


def stream_sections(
    subject: Subject, task: Task, trained: int, payoffs: Callable[..., Floats]
) -> Exhibits:
    """`payoffs` takes streams, each as its strings' lengths, and scores each string."""
    network, sizes = subject.network, _sizes(subject.correct_up_to, trained)
    alone, in_stream = payoffs(*([n] for n in sizes)), payoffs(range(1, sizes[-1] + 1))
    shares = np.array([alone, in_stream[np.subtract(sizes, 1)]])
    method = (
        "Each length is tried twice: from the initial state, and in the stream n = 1, 2, 3, ... "
        "Only the steps after a 1 count, as only they are certain."
    )
    curve = _curve("n", dict(zip(sizes, shares.T, strict=True)), trained, method)
    if obstacle(network) or task.score(network) < PREDICTOR_SCORE:
        return Exhibits(curve)
    return Exhibits(curve, _mechanism(classify(network, alone[:trained])))


def corpus_sections(subject: Subject, language: Language | None, corpus: Sequence[str]) -> Exhibits:
    """The corpus is the one drawn from the language, unless the strings were the user's own."""
    curve = _by_length(subject, language, corpus) if language else None
    return Exhibits(curve, _memory(subject.network))


def _memory(network: Network) -> Dynamics | None:
    if machine := explain_machine(network):
        machine.draw(picture := Inline("The machine's states, and the arrows between them"))
        text = f"The network is {machine.outline}. A string may end in a double circle."
        return Dynamics(text, picture, listing=str(machine))
    if not alphabet_of(network):
        return None
    picture = Inline("The network's memory along a string, and the symbols that it allows")
    draw_string(network, picture)
    text = "The network's memory along a string that it generates, and what it allows next."
    return Dynamics(text, picture, listing=str(explain_memory(network)))


def _sizes(correct_up_to: int | None, trained: int) -> list[int]:
    """To twice as far as the network is right or was trained, with both sides of its limit."""
    reach = min(correct_up_to or 0, _LARGEST)
    largest = np.clip(2 * max(reach, trained), _DENSE, _LARGEST)
    beyond = np.geomspace(_DENSE, largest, _SPARSE + 1).round().astype(int).tolist()
    return sorted({*range(1, _DENSE), *beyond, max(1, reach), min(reach + 1, _LARGEST)})


def _mechanism(found: Explanation) -> Dynamics:
    picture = Inline("A string's trajectory among the fixed points of G0 and G1")
    found.draw(picture, title="")
    text = (
        f"Counting mechanism: {found.mechanism}. G0 is the network while it reads 0, and G1 while "
        f"it reads 1. Shown: the string with n = {found.n}."
    )
    return Dynamics(text, picture, [("G0", found.g0.system), ("G1", found.g1.system)])


def _by_length(subject: Subject, language: Language, corpus: Sequence[str]) -> ByLength:
    tests, rng = evaluation_set(language), np.random.default_rng(0)
    trained = max(map(tests.size, set(corpus)))
    sizes, shares = _sizes(subject.correct_up_to, trained), {}
    for size in sizes:
        offered = list(tests.strings(size, _LARGEST + 1, sampled=True))
        chosen = [expanded(offered[i]) for i in rng.permutation(len(offered))[:_STRINGS]]
        if strings := [string for string in chosen if tests.size(string) == size]:
            right = (np.equal(*replay(subject.network, language, s)).all(axis=1) for s in strings)
            shares[size] = np.array([steps.mean() for steps in right])
    method = (
        f"Up to {_STRINGS} strings are tried at each point, so the run's own test is the stricter. "
        "A step is right if the network allows exactly the symbols that can come next."
    )
    return _curve(tests.measure.split()[0], shares, trained, method)


def _curve(measure: str, shares: dict[int, Floats], trained: int, method: str) -> ByLength:
    """`shares` has, for each string of each size, the share of its steps that are right."""
    strings = [float((each == 1).mean()) for each in shares.values()]
    steps = [float(each.mean()) for each in shares.values()]
    return ByLength(measure, list(shares), strings, steps, trained, method)
