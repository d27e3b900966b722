"""How a next-symbol network works: its counters, its other memory, and a string seen through it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from cfl.languages import END
from cfl.next_symbol import allowed, alphabet_for, alphabet_of, rows_of
from ngage.analysis.counters import Counter, Wiring
from ngage.analysis.text import first_of
from ngage.engine.transition import Transition
from ngage.errors import NgageError
from ngage.network import Network, NetworkLike

if TYPE_CHECKING:
    from ngage.report.canvas import Destination

MAX_STATES = 32
MAX_PLOTTED = 10_000  # symbols
_SHOWN = 12  # neurons in a picture or a list
_GOOD_LENGTH, _DRAWS = 20, 100


@dataclass(frozen=True)
class Memory:
    """`states[i]` maps each symbol that state i allows to the next state, or `#` to None.

    State 0 is the one after the opening `#`. There are none if they are more than MAX_STATES.
    """

    alphabet: tuple[str, ...]
    counters: tuple[Counter, ...]
    others: dict[int, str]  # the rule of each state neuron that is no exact counter
    states: tuple[dict[str, int | None], ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "alphabet": list(self.alphabet),
            "counters": [counter.to_dict() for counter in self.counters],
            "other_memory": [{"neuron": n, "rule": rule} for n, rule in self.others.items()],
            "states": list(self.states),
        }

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield "Counters:" if self.counters else "No neuron is an exact counter."
        for counter in self.counters:
            yield f"  neuron {counter.neuron}: {counter.rule}"
            yield from (f"    neuron {neuron} {role}" for neuron, role in counter.readers)
        if self.others:
            yield "Memory that is no exact counter (n4 is neuron 4, and n4' its last value):"
            yield from first_of([f"  neuron {n}: {r}" for n, r in self.others.items()], _SHOWN)
        if self.states:
            yield "On the strings that it allows, it is a finite automaton that starts in state 0:"
        for index, moves in enumerate(self.states):
            ways = ["may end" if to is None else f"{s} -> state {to}" for s, to in moves.items()]
            yield f"  state {index}: {', '.join(ways) or 'allows nothing'}"


def explain_memory(network: NetworkLike) -> Memory:
    """Raises `NgageError` if the network has no alphabet."""
    network = Network.of(network)
    alphabet = _alphabet(network)
    wiring = Wiring(network, alphabet)
    found = {n: wiring.counter(n) for n, delay in network.topology.state_slots if delay == 1}
    others = {neuron: wiring.rule(neuron) for neuron, counter in found.items() if not counter}
    return Memory(alphabet, (*filter(None, found.values()),), others, _states(network, alphabet))


def typical_string(network: Network) -> str:
    """One of a good length for a picture, among strings drawn from what the network allows."""
    alphabet, rng = _alphabet(network), np.random.default_rng(0)
    own = network.with_weights(network.weights)  # the caller's keeps its state
    drawn = [_generate(own, alphabet, rng) for _ in range(_DRAWS)]
    best = max(drawn, key=lambda s: (len(set(s)), -abs(len(s) - _GOOD_LENGTH)))
    return best.removesuffix(END)


def draw_string(network: NetworkLike, path: Destination, string: str | None = None) -> None:
    """Plot the memory along a string, and what is allowed at each step. Raises `NgageError`."""
    from ngage.report.trace import draw_trace

    network = Network.of(network)
    text = typical_string(network) if string is None else unicodedata.normalize("NFC", string)
    text = text.removeprefix(END).removesuffix(END)
    if END in text:
        raise NgageError(f"the string has a '{END}' inside it; give one string, as ab or #ab#")
    if len(text) > MAX_PLOTTED:
        raise NgageError(f"the string is past the limit of {MAX_PLOTTED:,} symbols for a plot")
    memory = explain_memory(network)
    rows = rows_of(text, alphabet_for(network, sorted(set(text)), "the string"))
    labels = {counter.neuron: f": {counter.rule}" for counter in memory.counters}
    labels |= dict.fromkeys(memory.others, "")
    for counter in memory.counters:
        for neuron, role in counter.readers:
            if neuron not in network.topology.outputs:
                labels[neuron] = " " + role.replace(" it ", f" neuron {counter.neuron} ")
    shown = sorted([*labels][:_SHOWN])
    values = list(network.observing(shown).run(rows).T) if shown else []
    series = {f"neuron {n}{labels[n]}": each for n, each in zip(shown, values, strict=True)}
    answers = allowed(network.run(rows))
    draw_trace(END + text, series, memory.alphabet, answers, path)


def _alphabet(network: Network) -> tuple[str, ...]:
    if alphabet_of(network) is None:
        raise NgageError("the network has no alphabet, so it reads no strings")
    return alphabet_for(network, (), "")


def _generate(network: Network, alphabet: Sequence[str], rng: np.random.Generator) -> str:
    """With its closing `#`, if it comes to one."""
    network.reset()
    rows, column, symbols = np.eye(len(alphabet)), alphabet.index(END), ""
    while len(symbols) < 2 * _GOOD_LENGTH and not symbols.endswith(END):
        logits = network.step(rows[column])
        if not (choices := np.flatnonzero(allowed(logits[np.newaxis]))).size:
            break
        # Flattened odds give longer strings than the corpus's, which show more.
        column = int(rng.choice(choices, p=softmax(logits[choices] / 2)))
        symbols += alphabet[column]
    return symbols


def _states(network: Network, alphabet: Sequence[str]) -> tuple[dict[str, int | None], ...]:
    """A state is the memory's values together with what is allowed there."""
    topology = network.topology
    if any(d and n in topology.inputs for c in topology.connections for n, d in c.sources):
        return ()  # past inputs are memory that a Transition does not hold
    transition = Transition(network)
    rows = dict(zip(alphabet, np.eye(len(alphabet)), strict=True))

    def after(values: Sequence[float], symbol: str) -> tuple[tuple[float, ...], tuple[bool, ...]]:
        following, logits = transition.step([values], rows[symbol])
        return tuple(following[0].tolist()), tuple(allowed(logits)[0].tolist())

    found, table = [after(transition.initial.tolist(), END)], []
    for values, answers in found:  # grows as states are found
        moves: dict[str, int | None] = {}
        for symbol in (s for s, is_allowed in zip(alphabet, answers, strict=True) if is_allowed):
            moves[symbol] = None
            if symbol != END:
                if (state := after(values, symbol)) not in found:
                    found.append(state)
                moves[symbol] = found.index(state)
        if len(found) > MAX_STATES:
            return ()
        table.append(moves)
    return tuple(table)
