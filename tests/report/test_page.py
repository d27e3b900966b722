import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ngage
from ngage.report import charts
from ngage.runs import StoredRun
from tests.report.samples import QUICK, words
from tests.support import ROOT, command


def report(folder):
    return words(ngage.write_report(folder, "page.html").read_text(encoding="utf-8"))


def test_the_command_gives_every_section_and_one_page_for_one_run(counter, capsys):
    status, output, _ = command(capsys, "report", counter, "--json")
    assert (status, json.loads(output)) == (0, {"report": str(counter / "report.html")})
    run, text = StoredRun.open(counter), report(counter)
    assert (counter / "report.html").read_bytes() == Path("page.html").read_bytes()
    for expected in (
        "Solved",
        *run.result["summary"].splitlines(),
        str(run.network.topology),
        "strings with no mistake",
        "Counting mechanism",
        "The trade-off front: the run saw no network",
        "uses in a tree",
        "coarse medium fine",
        "Grow: State -> a:State b:State",
        run.command,
    ):
        assert expected in text
    assert "never changed" not in text


def test_a_folder_of_version_1():
    text = report(ROOT / "tests" / "stored" / "run-1")
    for expected in ("does not record the use of rules", "no copy of the grammar", "ngage evolve"):
        assert expected in text


def test_a_trained_network_whose_python_task_is_not_run(solved):
    Path("mine.py").write_text(
        "from pathlib import Path\nPath('ran').touch()\n"
        "class Task:\n inputs = outputs = 1\n def score(self, network): return 1.0\n"
    )
    ngage.train(solved.network, "mine.py:Task", seed=1, generations=1, out="run")
    Path("ran").unlink()
    text = report("run")
    assert not Path("ran").exists()
    assert "One network trained on mine.py:Task" in text
    assert "input 0" in text
    assert not any(part in text for part in ("Rule use", "Grammar", "Generalisation", "Operator"))


def test_a_corpus_that_is_gone():
    Path("own.txt").write_text("<$\n<<$$\n")
    ngage.evolve("counters", "own.txt", out="run", **QUICK)
    Path("own.txt").unlink()
    text = report("run")
    assert "memory along a string" in text
    assert "Generalisation" not in text


def test_a_run_that_is_still_going():
    pages = []
    look = {"on_progress": lambda _: pages.append(report("run"))}
    ngage.evolve("layered", "xor", out="run", **QUICK, **look)
    assert "Unfinished" in pages[0]
    assert "no recurrence" in report("run")


def test_a_run_that_was_killed_before_it_saved_anything(counter):
    shutil.copytree(counter / "grammar", "run/grammar")
    manifest = json.loads((counter / "run.json").read_text()) | {"result": None}
    Path("run/run.json").write_text(json.dumps(manifest))
    assert all(part in report("run") for part in ("Unfinished", "No network", "ngage evolve scn"))

    manifest["settings"]["command"] = "reproduce table1"
    Path("run/run.json").write_text(json.dumps(manifest))
    with pytest.raises(ngage.NgageError, match="only those of evolve and train"):
        report("run")


def test_too_much_state_for_fixed_points():
    ngage.evolve("srn", "xor", set={"units": 13}, out="run", **QUICK)
    assert "a state of 13 values" in report("run")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere"),
        (["run", "--out", "run"], "is a folder"),
        (["run", "--out", "run/best.json"], "exists and is no page"),
        (["run", "--out", "missing/page.html"], "cannot write"),
    ],
)
def test_bad_input(hostile, capsys, arguments, message):
    shutil.copytree(hostile, "run")
    status, _, errors = command(capsys, "report", *arguments)
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors


@pytest.mark.parametrize("out", [None, "run/report.html"])
def test_someone_elses_page_is_kept(hostile, out):
    shutil.copytree(hostile, "run")
    Path("run/report.html").write_text(mine := "<!doctype html><title>My ngage notes</title>")
    with pytest.raises(ngage.NgageError, match="exists and is no page"):
        ngage.write_report(folder="run", out=out)
    assert Path("run/report.html").read_text() == mine


def test_an_earlier_page_or_an_empty_file_is_replaced(hostile):
    path = ngage.write_report(hostile, "page.html")
    page = path.read_bytes()
    for earlier in (page[:-50], b""):
        path.write_bytes(earlier)
        assert ngage.write_report(hostile, path).read_bytes() == page


def test_charts_of_a_long_history_stay_small():
    generations, rng = np.arange(1, 100_001), np.random.default_rng(0)
    history = {"generation": generations, "evaluations": 50 * generations, "size": generations}
    history["fitness"] = np.append([-np.inf, -1e308], np.log(generations[2:]))
    history |= {f"rule:R{index}": rng.random(100_000) * index for index in range(21)}
    uses = charts.rule_use(history)
    assert [label for _, label in uses.key] == [*(f"R{i}" for i in range(13, 21)), "12 others"]
    assert sum(len(chart.svg) for chart in (*charts.progress(history), uses)) < 400_000


def test_a_series_shows_its_fittest_run_among_the_others(series):
    runs, text = StoredRun.open(series).runs, report(series)
    fittest = max(runs, key=lambda run: run.result["fitness"])
    assert f"with seed {fittest.settings['seed']} " in text
    assert all(f"{run.result['fitness']:.6g}" in text for run in runs)
    assert all(part in text for part in ("fittest of 6 runs", "the other runs", "--runs 6"))
