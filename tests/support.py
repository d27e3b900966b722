"""What the tests share: grammars, random networks, and the slow, obvious simulator."""

import math
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from ngage import Grammar
from ngage.cli import main
from ngage.grammar import Sampler
from ngage.grammar.compiler.files import bundled_names
from ngage.network import Activation
from ngage.optimizers.algorithm import Settings
from ngage.optimizers.driver import Driver

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
GRAMMARS = [*bundled_names(), *sorted(path.name for path in (CASES / "grammars").glob("*.ag"))]

# The start of a grammar whose symbol B is left to the test.
HEAD = """\
Net -> body:B {
    let x = input_neurons(task.inputs)
    let o = neurons(task.outputs, task.activation)
    inputs = x
    outputs = o
    connections += full_connect(x, body.inputs) | full_connect(body.outputs, o)
}
"""


class Shape(NamedTuple):
    inputs: int = 1
    outputs: int = 1
    activation: Activation = Activation.LOGISTIC
    any_outputs: bool = False


def unit(size="1", more="", items="", symbol="B"):
    """A rule for a layer `n`, with further statements."""
    body = f"let n = neurons({size}, tanh); inputs = n; outputs = n; {more}"
    return f"{symbol} -> {items} {{ {body} }}\n"


@cache
def load(name):
    return Grammar.load(CASES / "grammars" / name if name.endswith(".ag") else name)


def networks(grammar, count=1, seed=0, shape=(1, 1), max_nodes=30, **params):
    """Random networks of a grammar, given by name or as an object."""
    grammar = load(grammar) if isinstance(grammar, str) else grammar
    sampler = Sampler(grammar.family(Shape(*shape), params), max_nodes=max_nodes)
    rng = np.random.default_rng(seed)
    return [sampler.draw(rng).network(rng) for _ in range(count)]


@cache
def of_size(grammar, units):
    """The largest of a few networks with two inputs and outputs: an scn, an lstm or a gru."""
    params = {"units" if grammar == "scn" else "cells": units}
    drawn = networks(grammar, 1 if grammar == "scn" else 8, shape=(2, 2), **params)
    return max(drawn, key=lambda network: network.topology.size)


def network_of(text, **options):
    """A network of HEAD and the given rules, as the content of its file."""
    return networks(Grammar(HEAD + text), **options)[0].to_dict()


def command(capsys, *arguments):
    """Run the command line in this process: its exit status, output and errors."""
    with (
        mock.patch.object(sys, "argv", ["ngage", *map(str, arguments)]),
        pytest.raises(SystemExit) as end,
    ):
        main()
    return end.value.code, *capsys.readouterr()


def numpy_form(activation):
    return lambda x: eval(activation.facts.numpy, {"np": np, "x": x})


# Where an activation has no second definition here, its kernel is compared with its formula.
ACTIVATIONS = {each.value: numpy_form(each) for each in Activation} | {
    "linear": lambda x: x,
    "logistic": lambda x: 1 / (1 + math.exp(-x)) if x > -700 else 0.0,
    "tanh": math.tanh,
    "relu": lambda x: max(x, 0.0),
    "step": lambda x: float(x > 0),
    "floor": lambda x: float(np.floor(x)),
    "clamp": lambda x: min(max(x, 0.0), 1.0),
    "sine": math.sin,
    "gaussian": lambda x: math.exp(-x * x),
    "abs": abs,
}


def simulate(network, rows):
    """Run a network from its file's content alone, exactly as the docs describe it."""
    content = network.to_dict()
    neurons, history = content["neurons"], []
    incoming = [[c for c in content["connections"] if c["to"] == i] for i in range(len(neurons))]

    def value(neuron, delay):
        if delay >= len(history):
            return neurons[neuron].get("initial", 0.0)
        return history[-1 - delay][neuron]

    for row in rows:
        history.append(dict(zip(content["inputs"], map(float, row), strict=True)))
        for index, neuron in enumerate(neurons):
            if neuron["activation"] != "input":
                total = neuron["bias"]
                for connection in incoming[index]:
                    product = math.prod(value(**source) for source in connection["from"])
                    total += connection["weight"] * product
                history[-1][index] = ACTIVATIONS[neuron["activation"]](total)
    return np.array([[values[i] for i in content["outputs"]] for values in history])


def finite_differences(network, loss):
    gradient = np.zeros(len(network.weights))
    for index, spec in enumerate(network.topology.specs):
        if spec.kind == "real":
            nudge = 1e-6 * (np.arange(len(gradient)) == index)
            up, down = (loss(network.with_weights(network.weights + n)) for n in (nudge, -nudge))
            gradient[index] = (up - down) / 2e-6
    return gradient


def is_derivable(family, tree):
    """Parse a tree against the grammar, independently of the code that made it."""
    expected = [family.start]
    for node in tree:
        production = family.productions[node.rule]
        if not expected or production.rule.symbol != expected.pop() or production.weight <= 0:
            return False
        for value, (kind, values) in zip(node.genes, production.domains, strict=True):
            if value not in values if kind == "choice" else not values[0] <= value <= values[1]:
                return False
            if kind == "int" and value % 1:
                return False
        below = []
        for child, (least, gene) in zip(production.rule.children, production.repeats, strict=True):
            below += [child.symbol] * (least if gene is None else int(node.genes[gene]))
        if len(below) != node.arity:
            return False
        expected += reversed(below)
    return not expected


def driver_of(kind, task, **settings):
    settings = {"population": 128, "generations": 100, "sigma": 0.5} | settings
    return Driver(kind.__name__, kind, task, Settings(**settings))


def started(driver, network, known=True):
    """A new state of the driver's optimiser."""
    known = np.full(len(network.weights), known)
    return driver.start(network, known, np.random.default_rng(0)).state


def never():
    return False
