"""Small tables for the tests, and short runs on them."""

import csv
import runpy
from pathlib import Path

import numpy as np

import ngage
from ngage.tasks import TaskOptions, find_task
from tests.support import CASES

TABLES = CASES / "tables"


def write(columns, name="t.csv", rows=slice(None), encoding="utf-8", delimiter=","):
    body = np.array([list(map(str, cells)) for cells in columns.values()], object).T[rows]
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows([columns, *body])
    return name


def task_of(source, target="y", seed=1, **options):
    source = write(source) if isinstance(source, dict) else source
    return find_task(source, TaskOptions(target=target, seed=seed, **options))


def evolve(source, grammar="backprop", **options):
    source = write(source) if isinstance(source, dict) else source
    defaults = {"target": "y", "seed": 1, "generations": 3, "population": 4, "workers": 1}
    return ngage.evolve(grammar, source, **defaults | options)


def notes(task):
    return "\n".join(task.notes)


def held_out(network):
    """The places of the held-out rows, from the network's file."""
    from ngage.network.table_encoding import TableEncoding

    split = TableEncoding.of(network.extras, network.topology).split
    return np.flatnonzero(np.unpackbits(np.frombuffer(split.held_out, np.uint8)))


def exported_answers(network, file):
    predict = runpy.run_path(str(ngage.export(network, out="exported.py")))["predict"]
    with Path(file).open(newline="", encoding="utf-8") as lines:
        return predict(csv.DictReader(lines))
