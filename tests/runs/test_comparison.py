import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ngage
from ngage import NgageError
from ngage.analysis.significance import holm, paired, unpaired
from ngage.report.curves import Curve
from ngage.runs import History
from tests.report.samples import HOSTILE, QUICK, words
from tests.support import command

BASE = [5.0, 1.0, 3.0, 6.0, 2.0, 4.0]
GAINS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
BETTER = np.add(BASE, GAINS).tolist()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    out = tmp_path_factory.mktemp("series")
    ngage.evolve("layered", "parity4", runs=6, out=out, **QUICK)
    return out


@pytest.fixture
def series(made):
    """Copies the one series, with these fitnesses and settings."""

    def copy(name, fitnesses=BASE, shift=0, **settings):
        shutil.copytree(made, name)
        top, *members = [Path(name, "run.json"), *sorted(Path(name).glob("run-*/run.json"))]
        for path, fitness in zip([top, *members], [0, *fitnesses], strict=False):
            record = json.loads(path.read_text())
            record["settings"] |= {"seed": record["settings"]["seed"] + shift} | settings
            record["result"]["fitness"] = fitness
            path.write_text(json.dumps(record))
        for path in members[len(fitnesses) :]:
            shutil.rmtree(path.parent)
        return name

    return copy


def of_fitness(comparison):
    return [test for test in comparison.tests if test["measure"] == "fitness"]


def test_the_tests_give_the_textbook_values():
    _, mean, effect, p = paired(BASE, BETTER)
    assert (*mean, effect, p) == pytest.approx((0.35, 0.15367, 0.54633, 1, 2 / 64), abs=1e-5)
    assert paired([0] * 6, [-1, 2, 3, 4, 5, 6])[2:] == pytest.approx((19 / 21, 4 / 64))
    assert paired([0] * 6, [0, 0, 0, 0, 0, 1])[2:] == pytest.approx((6 / 21, 1))
    assert paired([0.1, 0.3], [0.2, 0.2]).effect == 0
    _, mean, effect, p = unpaired(np.add(BASE, 10), BASE)
    assert (*mean, effect, p) == pytest.approx((-10, -12.40667, -7.59333, -1, 2 / 924), abs=1e-5)
    for test in (paired, unpaired):
        assert test([3] * 6, [3] * 6)[1:] == ((0, 0, 0), 0, 1)
    assert unpaired([0.1] * 6, BASE).mean.value == pytest.approx(3.4)
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_runs_pair_by_seed_and_folders_are_corrected_for(series):
    series("b", BETTER)
    Path("b/run-001").rename("b/run-007")
    found = ngage.compare(series("a"), "b", series("c"))
    better, same = of_fitness(found)
    assert (better["folder"], better["test"], better["effect"]) == ("b", "Wilcoxon", 1)
    assert (better["difference"], better["p"], better["p_holm"]) == pytest.approx(
        (0.35, 1 / 32, 1 / 16)
    )
    assert (same["difference"], same["p_holm"], found.notes) == (0, 1, [])
    assert "0.35 (0.1537 to 0.5463) | 1.00 | 0.0625" in " ".join(str(found).split())


def test_what_cannot_be_paired_or_tested_is_said(series):
    others = series("seeds", BETTER, shift=1), series("few", BASE[:5]), series("xor", task="xor")
    found = ngage.compare(series("a"), *others)
    [test] = of_fitness(found)
    assert (test["folder"], test["test"], test["p_holm"]) == ("seeds", "Mann-Whitney", test["p"])
    assert test["effect"] == pytest.approx(1 / 6)
    for note in (
        "seeds against a: the seeds do not",
        "few against a: no test",
        "xor against a: no",
    ):
        assert note in str(found)


def test_a_curve_is_the_median_of_steps():
    def history(*points):
        return History(table=[(0, spent, 0, fitness, 1) for spent, fitness in points])

    curve = Curve.of([history((10, 1), (30, 5)), history((20, 2)), history((20, 3), (40, 9))])
    np.testing.assert_array_equal(curve[:2], [[10, 20, 30, 40], [np.nan, 2, 3, 5]])
    assert np.isnan(curve.low).all()
    assert np.ravel(Curve.of([history((1, value)) for value in BASE])).tolist() == [1, 3.5, 1, 6]


def test_files_hold_the_figures_and_keep_names_as_text(series, capsys):
    folders = series("a"), series("=b_&%$\\", BETTER)
    files = ["--csv", "t.csv", "--latex", "t.tex", "--plot", "t.svg"]
    status, output, _ = command(capsys, "compare", *folders, *files, "--json")
    printed = json.loads(output)
    assert (status, printed["plot"], printed["tests"]) == (
        0,
        "t.svg",
        ngage.compare(*folders).tests,
    )
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    first, second = (row for row in rows if row["measure"] == "fitness")
    assert (first["value"], first["low"], first["p"]) == ("3.5", "1.0", "")
    assert (second["folder"], second["p"]) == ("'" + folders[1], "0.03125")
    assert r"=b\_\&\%\$\textbackslash{} & fitness & 0.35 (" in Path("t.tex").read_text()


@pytest.mark.parametrize(
    ("kind", "name"),
    [("csv", "t"), ("latex", "t"), ("plot", "t.png"), ("plot", "t.svg"), ("plot", "t.pdf")],
)
def test_only_an_earlier_output_is_replaced(made, kind, name):
    for _ in range(2):
        ngage.compare(made, made, **{kind: name})
    own = Path(name).read_bytes()
    for content in [b"mine", b"a paper with " + own, *[own + b"my text"] * (kind == "latex")]:
        Path(name).write_bytes(content)
        with pytest.raises(NgageError, match=f"is no output of compare --{kind}"):
            ngage.compare(made, **{kind: name})
        assert Path(name).read_bytes() == content


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"csv": "t", "latex": "./t"}, "a file of its own"),
        ({"csv": "t", "plot": "t.jpg"}, "must end in"),
        ({"csv": "."}, "is a folder"),
        ({"latex": 3}, "expected a file for --latex"),
        ({"csv": "missing/t"}, "cannot write"),
    ],
)
def test_bad_files(made, files, message):
    with pytest.raises(NgageError, match=message):
        ngage.compare(made, **files)
    assert not list(Path().iterdir())


def test_a_report_of_several_folders(series, capsys):
    folders = series("a"), series(HOSTILE.replace("/", ""), BETTER, sigma=2)
    assert command(capsys, "report", *folders)[:2] == (0, "Wrote comparison.html\n")
    page = Path("comparison.html").read_text(encoding="utf-8")
    for part in ("--sigma", "0.35 (0.1537 to 0.5463)", "a (6 runs)", "<script>alert"):
        assert part in words(page)
    assert ("<script" in page, "<img" in page) == (False, False)
    assert ngage.write_report(folders).read_text(encoding="utf-8") == page
    with pytest.raises(NgageError, match="at least one"):
        ngage.write_report([])


def test_folders_with_no_ended_run(series):
    folders = series("a", []), series("b", [])
    assert "No run has ended" in ngage.write_report(folders).read_text(encoding="utf-8")
    with pytest.raises(NgageError, match="no run has ended"):
        ngage.compare(*folders, plot="t.png")
