"""Next-symbol networks built by hand from counters, steps and stacks."""

from itertools import pairwise

import numpy as np

from cfl.languages import LANGUAGES
from ngage import Network
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec


class Builder:
    """A source is a neuron, `(neuron, delay)`, or a frozenset of those for a product."""

    def __init__(self, alphabet):
        self.alphabet = list(alphabet)
        self.x = {symbol: index for index, symbol in enumerate(alphabet)}
        self.neurons, self.connections, self.weights = [Neuron()] * len(alphabet), [], []

    @property
    def itself(self):
        return len(self.neurons), 1

    def add(self, activation, terms, bias=0, initial=0.0):
        index = len(self.neurons)
        self.neurons.append(Neuron(Activation(activation), len(self.weights), initial))
        self.weights.append(bias)
        for term, weight in terms.items():
            factors = term if isinstance(term, frozenset) else [term]
            sources = sorted(Source(*f) if isinstance(f, tuple) else Source(f, 0) for f in factors)
            self.connections.append(Connection(index, tuple(sources), len(self.weights)))
            self.weights.append(weight)
        return index

    def count(self, changes, keep=1):
        return self.add("linear", {self.itself: keep} | {self.x[s]: v for s, v in changes.items()})

    def above(self, neuron, level=0):
        return self.add("step", {neuron: 1}, -level)

    def exactly(self, neuron, level):
        return self.add("step", {self.above(neuron, level - 1): 1, self.above(neuron, level): -1})

    def network(self, rules):
        """For each symbol, terms and a bias whose sum is above 0 where it is allowed."""
        gates = [self.add("step", *rules.get(symbol, ({}, 0))) for symbol in self.alphabet]
        outputs = tuple(self.add("linear", {gate: 20}) for gate in gates)
        specs = (WeightSpec(),) * len(self.weights)
        parts = tuple(self.x.values()), outputs, tuple(self.neurons), tuple(self.connections)
        return Network(Topology(*parts, specs), self.weights, {"alphabet": self.alphabet})


def blocks(name, alphabet=None, fault=None, keep=1):
    """`fault(builder)` gives a neuron that, while it is on, wrongly allows an a."""
    letters = LANGUAGES[name].alphabet[1:]
    b = Builder(alphabet or LANGUAGES[name].alphabet)
    if name == "anbmcn+m":
        owed = b.above(b.count({"a": 1, "b": 1, "c": -1}, keep))
        rules = {"b": ({b.x["a"]: 1, b.x["b"]: 1}, 0), "#": ({b.x["c"]: 1, owed: -1}, 0)}
        rules["c"] = {owed: 1, b.x["a"]: -1}, 0
    else:
        times = 2 if name == "anb2n" else 1
        owed = {s: b.above(b.count({"a": times, s: -1}, keep)) for s in letters[1:]}
        rules = {"b": ({owed["b"]: 1}, 0), "#": ({b.x[letters[-1]]: 1, owed[letters[-1]]: -1}, 0)}
        for before, letter in pairwise(letters[1:]):
            rules[letter] = {owed[letter]: 1, owed[before]: -1}, 0
    rules["a"] = {b.x["#"]: 1, b.x["a"]: 1} | ({fault(b): 1} if fault else {}), 0
    return b.network(rules)


def dyck1(keep=1):
    b = Builder("#()")
    inside = b.above(b.count({"(": 1, ")": -1}, keep), 0.5)
    return b.network({"(": ({}, 1), ")": ({inside: 1}, 0), "#": ({inside: -1}, 1)})


def dyck2():
    """The stack of stacks.ag."""
    b = Builder("#()[]")
    before, half = b.itself, (len(b.neurons) + 1, 1)
    terms = {frozenset([b.x[s], before]): v for s, v in zip("#([", (1, 2, 2), strict=True)}
    terms |= {frozenset([b.x[s], half]): 1 for s in ")]"} | {b.x["["]: 1}
    stack = b.add("linear", terms, initial=1.0)
    rest = b.add("floor", {stack: 0.5})
    filled, top = b.above(stack, 1.5), b.add("linear", {stack: 1, rest: -2})
    closers = {")": ({filled: 1, top: -1}, 0), "]": ({filled: 1, top: 1}, -1)}
    return b.network({"(": ({}, 1), "[": ({}, 1), "#": ({filled: -1}, 1)} | closers)


def tomita(name, wrong_from=None):
    """A neuron a state. From a length of `wrong_from` on, it never allows the end."""
    moves = LANGUAGES[name].moves
    b = Builder("#01")
    on = {phase: 3 + i for i, phase in enumerate(dict.fromkeys(m.phase for m in moves))}
    for phase in on:
        ways = {frozenset([b.x[m.symbol], (on[m.phase], 1)]): 1 for m in moves if m.to == phase}
        b.add("step", ways | ({b.x["#"]: 1} if phase == "A" else {}))
    rules = {s: ({on[m.phase]: 1 for m in moves if m.symbol == s}, 0) for s in "#01"}
    if wrong_from:
        rules["#"][0][b.above(b.count({"0": 1, "1": 1}), wrong_from - 1)] = -1
    return b.network(rules)


def exact(name):
    if name.startswith("tomita"):
        return tomita(name)
    return {"dyck1": dyck1, "dyck2": dyck2}.get(name, lambda: blocks(name))()


def is_right(network, language, string):
    """The definition, a step at a time."""
    alphabet, state = network.extras["alphabet"], language.start
    rows = [[symbol == other for other in alphabet] for symbol in "#" + string]
    for logits, coming in zip(network.run(rows), string + "#", strict=True):
        odds = np.exp(logits - logits.max())
        legal = language.successors(state)
        if {s for s, p in zip(alphabet, odds / odds.sum(), strict=True) if p >= 0.005} != {*legal}:
            return False
        state = legal[coming]
    return True
