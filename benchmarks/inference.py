"""A finished network at work: ngage beside onnxruntime on ngage's own export, both in float64.

`run` is one long sequence through an SRN. `predict` is 100,000 rows through a classifier with one
hidden layer, from an array or a CSV file to labels; the peer reads the file with numpy.

python benchmarks/inference.py [--hidden 4 32 256] [--seconds 0.1]
"""
# ruff: noqa: E402

import argparse
import statistics
import tempfile
from functools import partial
from pathlib import Path

from figures import Row, show, verdict
from timing import pin_to_one_core, race, spread

pin_to_one_core()  # before any library starts its threads

import numpy as np
import onnxruntime

import ngage
from ngage.network import Activation, Connection, Neuron, Source, Topology, WeightSpec
from ngage.network.scaling import Scale, Scaling
from ngage.network.table_encoding import Column, Split, TableEncoding

ROWS, STEPS, INPUTS = 100_000, 10_000, 8
NAMES = tuple(f"x{index}" for index in range(INPUTS))
LABELS = ("red", "green", "blue")
BATCHES = (256, 4096, ROWS)  # onnxruntime gets the best of these


def network(hidden, *, recurrent):
    units = range(INPUTS, INPUTS + hidden)
    outputs = range(units.stop, units.stop + len(LABELS))
    sources = [Source(n, 0) for n in range(INPUTS)] + [Source(n, 1) for n in units] * recurrent
    links = [(unit, source) for unit in units for source in sources]
    links += [(output, Source(unit, 0)) for output in outputs for unit in units]
    activations = [Activation.TANH] * hidden + [Activation.LINEAR] * len(LABELS)
    neurons = [Neuron()] * INPUTS + [Neuron(kind, bias) for bias, kind in enumerate(activations)]
    connections = [Connection(t, (s,), i) for i, (t, s) in enumerate(links, len(activations))]
    specs = (WeightSpec(),) * (len(activations) + len(links))
    topology = Topology(
        tuple(range(INPUTS)), tuple(outputs), tuple(neurons), tuple(connections), specs
    )
    weights = np.random.default_rng(0).uniform(-1, 1, len(specs)) / np.sqrt(len(sources))
    if recurrent:
        return ngage.Network(topology, weights)
    columns, target = tuple(map(Column, NAMES)), Column("colour", LABELS)
    table = TableEncoding(NAMES, columns, (target,), False, Split(held_out=b"0"))
    scaling = Scaling(Scale(np.full(INPUTS, 0.1), np.full(INPUTS, 0.9)), None)
    return ngage.Network(topology, weights, table.to_extras() | scaling.to_extras())


def exported(network, folder):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(ngage.export(network, out=folder / "net.onnx"), options)
    return lambda rows: session.run(["outputs"], {"inputs": rows})[0]


def jobs(hidden, rows, file):
    """Each job's name, ngage's way of doing it, and onnxruntime's ways."""
    srn, classifier = network(hidden, recurrent=True), network(hidden, recurrent=False)
    run, logits = exported(srn, file.parent), exported(classifier, file.parent)
    read = partial(np.loadtxt, file, delimiter=",", skiprows=1)

    def classify(source, batch):
        table = source()
        winners = [logits(table[at : at + batch]).argmax(axis=1) for at in range(0, ROWS, batch)]
        return np.array(LABELS, object)[np.concatenate(winners)].tolist()

    def predict(source):
        return ngage.predict(classifier, source).outputs

    np.testing.assert_allclose(run(rows[:STEPS]), srn.run(rows[:STEPS]), atol=1e-9)
    assert predict(rows) == classify(read, BATCHES[0])
    yield "run", partial(srn.run, rows[:STEPS]), [partial(run, rows[:STEPS])]
    for name, ours, theirs in ("array", rows, lambda: rows), ("file", file, read):
        peers = [partial(classify, theirs, batch) for batch in BATCHES]
        yield f"predict, {name}", partial(predict, ours), peers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", type=int, nargs="+", default=[4, 32, 256])
    parser.add_argument("--seconds", type=float, default=0.1, help="for each turn")
    arguments = parser.parse_args()
    rows = np.random.default_rng(1).normal(size=(ROWS, INPUTS)).round(5)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.csv"
        np.savetxt(file, rows, "%.5f", ",", header=",".join(NAMES), comments="")
        for hidden in arguments.hidden:
            for name, ours, peers in jobs(hidden, rows, file):
                contenders = {way: lambda way=way: len(way()) for way in [ours, *peers]}
                own, *others = race(contenders, arguments.seconds).values()
                best = max(others, key=statistics.median)
                lead = statistics.median(own) / statistics.median(best)
                work, goal = f"{name}, {hidden} hidden units", 2 if name == "run" else 1
                theirs = f"onnxruntime: {spread(best, 1e3)}"
                show([Row(work, spread(own, 1e3), theirs, *verdict(lead, goal))])


if __name__ == "__main__":
    main()
