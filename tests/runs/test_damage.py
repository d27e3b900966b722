"""A small case of each kind of fault that fuzzing has found in a run's folder."""

import json
import math
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import ngage
from cfl import experiments
from ngage import NgageError, StoredRun
from ngage.runs import checkpoint
from ngage.runs.manifest import Manifest
from tests.runs.jobs import QUICK, essence

FIRST = ("search", "population", 0)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    options = {"optimizer": "cma", "adaptation": "learned", "max_nodes": 5}
    ngage.evolve("layered", "xor", generations=2, out=folder, **options | QUICK)
    return folder


@pytest.fixture
def run(original):
    return shutil.copytree(original, Path("run"))


def put(content, place, value):
    holder = reduce(getitem, place[:-1], content)
    old = holder[place[-1]]
    holder[place[-1]] = np.full_like(old, value) if isinstance(old, np.ndarray) else value
    return content


def edit_checkpoint(run, place, value):
    with checkpoint.reading(run / "checkpoint.zip") as packed:
        content = checkpoint.encode(put(packed, place, value))
    (run / "checkpoint.zip").write_bytes(content)


def edit_manifest(run, place, value):
    path = run / "run.json"
    path.write_text(json.dumps(put(json.loads(path.read_text()), place, value)))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ((*FIRST, "weights"), math.nan),
        ((*FIRST, "weights"), math.inf),
        ((*FIRST, "state", "arrays", "covariance"), math.nan),
        ((*FIRST, "state", "arrays", "covariance_path"), 1e308),
        ((*FIRST, "state", "arrays", "sigma"), 0.0),
        ((*FIRST, "state", "arrays", "age"), -1),
        (("search", "generation"), -1),
        (("search", "fitness"), math.nan),
        (("search", "qualities"), [[["insert", "scale", "fine"], 1e4]]),
        (("spent", "steps"), 0.5),
    ],
)
def test_a_checkpoint_with_an_impossible_value_is_refused(run, place, value):
    edit_checkpoint(run, place, value)
    with pytest.raises(NgageError, match=r"checkpoint\.zip is cut off, damaged.*delete it"):
        ngage.resume(run, generations=4)


def test_a_covariance_that_has_collapsed_brings_a_restart(run):
    edit_checkpoint(run, (*FIRST, "state", "arrays", "covariance"), 0)
    assert ngage.resume(run, generations=3).generations == 3


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("settings", "sigma"), 10**400, "sigma must be a finite"),
        (("settings", "sequence"), [1], "sequence must be True or False"),
        (("settings", "set"), json.loads("[" * 200 + "]" * 200), "nested"),
        (("result", "front"), [], "front.*length >= 1"),
        (("result", "held_out"), 10**400, "held_out"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_record_with_an_impossible_value_is_refused(run, place, value, cause):
    edit_manifest(run, place, value)
    with pytest.raises(NgageError, match=cause):
        ngage.resume(run)


@pytest.mark.parametrize("seed", [1.0, 2**1001], ids=["with a point", "huge"])
def test_any_whole_seed_is_read_back(run, seed):
    edit_manifest(run, ("settings", "seed"), seed)
    assert repr(StoredRun.open(run).to_result().seed) == repr(int(seed))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text + "3", "line 4 does not have"),
        (lambda text: text.replace("\n2,", "\nn/a,"), "line 3: .*'n/a'"),
        (lambda text: text.replace(",", ";"), "do not begin generation,"),
        (lambda text: text.replace("size,", "size,size,"), "one name"),
        (lambda text: "", "do not begin"),
    ],
)
def test_a_changed_history_is_named_and_does_not_bar_a_resume(run, damage, cause):
    whole = ngage.resume(shutil.copytree(run, "whole"), generations=3)
    (run / "history.csv").write_text(damage((run / "history.csv").read_text()))
    with pytest.raises(NgageError, match=rf"history\.csv.*{cause}"):
        ngage.compare(run)
    assert essence(ngage.resume(run, generations=3)) == essence(whole)
    assert StoredRun.open(run).history == whole.history


def test_a_history_as_a_spreadsheet_saves_it_is_the_same(run):
    history, text = StoredRun.open(run).history, (run / "history.csv").read_text()
    (run / "history.csv").write_text(text + " \n,,\n", encoding="utf-8-sig", newline="\r\n")
    assert StoredRun.open(run).history == history


@pytest.mark.parametrize("cost", [10**400, 1e308, math.nan], ids=["whole", "real", "nan"])
def test_an_outcome_out_of_range_is_refused(cost):
    entry = {"jobs": "6 runs", "number": 0, "seconds": 1, "outcome": [[None, cost]]}
    Path("outcomes.jsonl").write_text(json.dumps(entry) + "\n")
    settings = {"command": "reproduce table1", "runs": 1, "seed": 1}
    Path("run.json").write_text(str(Manifest(settings)))
    with pytest.raises(NgageError, match=r"outcomes\.jsonl is damaged.*out of range"):
        experiments.resume(".")
