import json
import re
from pathlib import Path

import numpy as np
import pytest

import ngage
from ngage.network import Activation, Connection, Network, Neuron, Source, Topology, WeightSpec
from ngage.network.scaling import Scale, Scaling
from ngage.network.table_encoding import Column, Split, TableEncoding, spans
from tests.report.samples import QUICK, words
from tests.support import command

X, Y, COLOUR = Column("x"), Column("y"), Column("colour", ("dark blue", 'r"ed'))
FUNCTIONS = {each.value: each.facts.function for each in Activation}


def network_of(columns, neurons, links, targets=(Y,), inputs=None, outputs=None, **extras):
    """Neurons are (activation, bias), outputs last; links are (target, weight, *sources)."""
    width, height = (sum(each.width for each in side) for side in (columns, targets))
    made = [Neuron()] * width + [Neuron(Activation(a), i) for i, (a, _) in enumerate(neurons)]
    weights = [bias for _, bias in neurons] + [link[1] for link in links]
    connections = tuple(
        Connection(target, tuple(Source(abs(n), int(n < 0)) for n in sources), len(neurons) + i)
        for i, (target, _, *sources) in enumerate(links)  # a negative source is delayed
    )
    ports = tuple(range(width)), tuple(range(len(made) - height, len(made)))
    topology = Topology(*ports, tuple(made), connections, (WeightSpec(),) * len(weights))
    scales = (
        Scale(*np.array(given, float).T) if given else Scale.identity(size)
        for given, size in ((inputs, width), (outputs, height))
    )
    table = TableEncoding(("x",), columns, targets, columns[-1] == Y, Split(held_out=b"0"))
    return Network(topology, weights, Scaling(*scales).to_extras() | table.to_extras() | extras)


def evaluated(text, columns):
    """What a reader would work out: the value of each line, by its left side."""
    names = FUNCTIONS | columns | {"columns": columns}
    for line in text.splitlines():
        left, right = line.split(" = ")
        if right == "the class with the highest score":
            scores = {k: v for k, v in names.items() if k.startswith(f"score({left} ==")}
            classes = np.array([json.loads(k.partition("==")[2][:-1]) for k in scores])
            names[left] = classes[np.argmax(np.broadcast_arrays(*scores.values()), axis=0)]
        else:
            names[left] = eval(re.sub("`(.*?)`", r"columns['\1']", right), names)
    return names


def test_the_scaling_is_folded_in():
    links = [(2, 3, 0), (2, -1, 1), (2, 0.5, 0, 1)]
    columns, inputs = (Column("floor area"), Column("year")), [(4, 2), (2000, 10)]
    network = network_of(columns, [("linear", 1)], links, inputs=inputs, outputs=[(100, 10)])
    assert ngage.formula(network) == (
        "y = 15*`floor area` - (year - 2000) + 0.25*(`floor area` - 4)*(year - 2000) + 50"
    )


def test_shared_values_and_awkward_names():
    columns = (Column("h1"), Column("abs"), Column("a`b"), Column("day", dates="%Y"), Y)
    links = [*((5, 1, source) for source in range(5)), (6, 2, 5, 5)]
    assert ngage.formula(network_of(columns, [("sine", 0), ("linear", 0)], links)) == (
        "h2 = sine(h1 + `abs` + `a``b` + seconds(day) + previous(y))\ny = 2*h2*h2"
    )


@pytest.mark.parametrize("activation", Activation)
@pytest.mark.parametrize(("mean", "spread"), [(0.3, 1), (1.7e9, 40), (5, 1e-7), (-2e-30, 1e-30)])
def test_a_formula_agrees_with_predict(activation, mean, spread):
    rng = np.random.default_rng(0)
    columns, targets = (Column("floor area"), X, COLOUR), (Y, Column("kind", ("a", "b c")))
    wiring = [(4, 0), (4, 2), (5, 4, 0), (5, 3), (6, 4), (7, 0, 1)]
    links = [(target, rng.normal(), *sources) for target, *sources in wiring]
    neurons = [(kind, rng.normal()) for kind in (activation, "linear", "linear", "linear")]
    inputs, outputs = [(mean, spread), (9, 1), (0.4, 1), (0.6, 1)], [(mean, spread), (0, 1), (0, 1)]
    network = network_of(columns, neurons, links, targets, inputs, outputs)
    area, x, red = rng.normal(mean, spread, 50), rng.normal(9, 1, 50), rng.integers(2, size=50)
    rows = np.c_[area, x, 1 - red, red]
    table = {"floor area": area, "x": x, "colour": np.array(COLOUR.categories)[red]}
    found = evaluated(ngage.formula(network), table)
    numbers, labels = zip(*ngage.predict(network, rows).outputs, strict=True)
    assert abs(found["y"] - numbers).max() < 1e-3 * spread
    assert found["kind"].tolist() == list(labels)
    scores = np.c_[found['score(kind == "a")'], found['score(kind == "b c")']]
    assert abs(scores - network.run(rows)[:, spans(targets)[1]]).max() < 1e-3


def test_digits_grow_where_terms_cancel():
    links = [(1, 1.00001, 0), (2, 1, 0), (3, 1e5, 1), (3, -1e5, 2)]
    network = network_of((X,), [("abs", 0), ("abs", 0), ("linear", 0)], links)
    assert ngage.formula(network) == "y = 100000*abs(1.00001*x) - 100000*abs(x)"


def test_only_a_path_to_an_output_is_a_use():
    columns = (*map(Column, ("zero", "dead", "past")), COLOUR, X)
    links = [(6, 1, 1), (7, 0, 0), (7, 0, 6), (7, 1, -2), (7, 1, 3), (7, 2, 4)]
    neurons = [("tanh", 0), ("linear", 0)]
    recurrent = network_of(columns, neurons, links)
    assert (ngage.used_columns(recurrent), ngage.formula(recurrent)) == (["past", "colour"], None)
    apart = network_of(columns, neurons, links, stateless=True)
    assert ngage.used_columns(apart) == ["colour"]
    assert ngage.formula(apart) == r'y = (colour == "dark blue") + 2*(colour == "r\"ed")'


def test_a_network_that_is_constant_too_large_or_overflows():
    constant = network_of((X,), [("linear", 0.5)], [], outputs=[(1e9, 1)])
    assert (ngage.used_columns(constant), ngage.formula(constant)) == ([], "y = 1000000000.5")
    assert ngage.formula(network_of((X,), [("linear", 0)], [(1, 1, 0)] * 31)) is None
    assert ngage.formula(network_of((Column("x" * 400),), [("linear", 0)], [(1, 1, 0)])) is None
    squares = [(n + 1, 1, n, n) for n in range(30)]
    assert ngage.formula(network_of((X,), [("linear", 0)] * 30, squares)) is None


def test_the_summary_its_json_and_the_report_say_the_same(capsys):
    a, b = np.random.default_rng(0).normal(1000, 5, (2, 60))
    rows = np.c_[a, b, 3 * a]
    np.savetxt("t.csv", rows, delimiter=",", header="floor area,b,y", comments="")
    start = ngage.evolve("neat", "t.csv", target="y", **QUICK).network
    ours = network_of((X, X), [("linear", 0)], [(2, 1, 0)])
    extras = {key: start.extras[key] for key in ("scaling", "table")}
    Network(ours.topology, ours.weights, extras).save("start.json")
    options = ["--task", "t.csv", "--seed", 1, "--generations", 1, "--out", "run"]
    shown = " ".join(command(capsys, "train", "start.json", *options)[1].split())
    result = json.loads(Path("run/run.json").read_text())["result"]
    assert result["uses"] == ["floor area"]
    found = evaluated(result["formula"], {"floor area": a})["y"]
    assert found == pytest.approx(ngage.predict("run", "t.csv").outputs, abs=0.015)
    for text in (shown, words(ngage.write_report("run").read_text("utf-8"))):
        assert "1 of 2 columns: floor area" in text
        assert result["formula"] in text


def test_a_network_of_no_table(solved):
    assert (solved.to_dict()["uses"], solved.to_dict()["formula"]) == (None, None)
    for explain in (ngage.formula, ngage.used_columns):
        with pytest.raises(ngage.NgageError, match="has not learned from a table"):
            explain(solved.network)
