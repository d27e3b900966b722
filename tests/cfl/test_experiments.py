import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest

import ngage
from cfl.experiments import published, reproduce, trials
from cfl.mechanisms import explain
from ngage.analysis.statistics import bootstrap, percentage
from tests.support import command


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(trials, "MOST_GENERATIONS", 700)


def test_table1(capsys):
    arguments = ("reproduce", "table1", "--runs", 6, "--seed", 0, "--json")
    status, out, _ = command(capsys, *arguments, "--out", "out", "--workers", 1)
    cells = json.loads(out)["cells"]
    assert status == 0
    assert [(cell["network"], cell["sigma"]) for cell in cells] == list(published.TABLE_1)
    assert 0 < np.mean([cell["reliability"] for cell in cells]) < 100
    for cell in cells:
        successes = round(cell["reliability"] * cell["runs"] / 100)
        total = successes * (cell["efficiency"] or 0) + (6 - successes) * 700
        assert cell["generations"] == pytest.approx(total)
        if successes:
            assert cell["no_gap"] <= cell["generalization"] <= cell["best_generalization"]
    with Path("out/table1.csv").open() as file:
        assert [float(row["reliability"]) for row in csv.DictReader(file)] == [
            cell["reliability"] for cell in cells
        ]
    assert json.loads(command(capsys, *arguments, "--workers", 3)[1])["cells"] == cells
    assert json.loads(command(capsys, *arguments, "--single-round")[1])["cells"] != cells


def test_bptt_succeeds_sometimes_and_within_its_strings():
    findings = reproduce("bptt", runs=70, seed=0)
    for cell in findings.cells:
        assert cell["runs"] == 70
        assert 0 < cell["reliability"] < 100
        assert 0 < cell["efficiency"] < 10_000
    assert "/ 3,000" in str(findings)


@pytest.mark.parametrize("name", ["table3", "table4"])
def test_the_shares_of_behaviours_add_up(name):
    cells = reproduce(name, runs=3, seed=0).cells
    for group in published.GROUPS:
        for measure in ("main", "all", "mechanism"):
            own = [
                c
                for c in cells
                if (c["optimizer"], c["network"], c["measure"]) == (*group, measure)
            ]
            assert sum(cell["percent"] for cell in own) == pytest.approx(100)
            assert own[0]["among"] >= 3


def test_figures_draws_what_it_finds_and_names_what_it_does_not():
    findings = reproduce("figures", runs=2, seed=0, out="out")
    drawn = [cell for cell in findings.cells if cell["found"]]
    assert 0 < len(drawn) == 6 - str(findings).count("not found")
    for cell in drawn:
        picture = Path("out", cell["file"])
        assert picture.read_bytes().startswith(b"\x89PNG")
        assert cell["kind"] in explain(ngage.Network.load(picture.with_suffix(".json"))).kinds


def test_ctrl_c_keeps_the_runs_that_were_done():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(ngage.Interrupted) as interruption:
        reproduce("table1", out="out", on_progress=lambda _: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, previous)
    assert [cell["runs"] for cell in interruption.value.result.cells] == [1, 0, 0, 0, 0, 0]
    assert len(Path("out/table1.csv").read_text().splitlines()) == 7


@pytest.mark.parametrize(
    ("name", "runs", "cause"), [("tabel1", 1, "'table1'"), ("bptt", 0, "runs")]
)
def test_bad_requests(name, runs, cause):
    with pytest.raises(ngage.NgageError, match=cause):
        reproduce(name, runs=runs)


def test_intervals():
    assert percentage([True] * 87 + [False] * 13) == pytest.approx((87, 79.02, 92.24), abs=0.01)
    values = np.random.default_rng(0).normal(10, 2, 400)
    mean, low, high = bootstrap(values.tolist())
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / 20] * 2, rel=0.1)
    assert (bootstrap([]), bootstrap([3])) == ((None, None, None), (3, None, None))
