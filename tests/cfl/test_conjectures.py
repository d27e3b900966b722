import csv
from pathlib import Path

import pytest
from scipy import stats

from cfl import experiments
from cfl.experiments import conjectures
from cfl.experiments.conjectures import BENCHMARKS, Outcome, area, shift, verdict
from ngage.analysis.statistics import student
from ngage.runs import Record


def test_area_is_the_mean_height_and_an_early_end_keeps_its_fitness():
    history = [Record(1, 0, 10, 0.5, 3, {}, {}), Record(2, 0, 40, 1.0, 3, {}, {})]
    assert area(history, 99) == pytest.approx((30 * 0.5 + 60 * 1.0) / 90)


def test_shift_is_the_late_lean_to_fine_less_the_early():
    history = [
        Record(0, 0, 0, 0, 0, {"cross:scale:coarse": 1 - fine, "cross:scale:fine": fine}, {})
        for fine in (0.5, 0.5, 0.2, 0.2, 0.9, 0.9)
    ]
    assert shift(history) == pytest.approx(0.8 + 0.6)
    assert shift(history[:3]) is None


def test_a_few_small_differences_beside_an_outlier_give_no_verdict():
    gains = [0.0] * 26 + [0.001, 0.001, 0.002, 0.3]
    assert student(gains)[1:] == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())
    assert verdict(student(gains), 30) == "no clear difference"


def test_planted_effects_are_found_through_the_noise_of_the_seeds(monkeypatch):
    def planted(task, variant, seed):
        level = seed % 1000 + {"random": -1, "no crossover": 1}.get(variant, 0)
        return Outcome(level, level + (variant == "schedule"), None, 1, None, 1, -0.1)

    monkeypatch.setattr(conjectures, "trial", planted)
    monkeypatch.setattr(conjectures, "BENCHMARKS", {"0n1n": BENCHMARKS["0n1n"]})
    cells = experiments.reproduce("ngage", runs=10, seed=0).cells
    same = "no clear difference"
    assert [(cell["area_verdict"], cell["final_verdict"]) for cell in cells[:6]] == [
        ("hurts", "hurts"),
        ("helps", "helps"),
        (same, same),
        (same, same),
        ("helps", same),
        (same, same),
    ]
    assert cells[6]["shift_verdict"] == "fine to coarse"


def test_a_small_study_keeps_to_its_budgets_whatever_the_workers(monkeypatch):
    for name, benchmark in BENCHMARKS.items():
        monkeypatch.setitem(BENCHMARKS, name, benchmark._replace(steps=benchmark.steps // 40))
    findings = experiments.reproduce("ngage", runs=1, seed=0, workers=2, out="out")
    assert findings.cells == experiments.reproduce("ngage", runs=1, seed=0, workers=1).cells
    assert "too few runs" in str(findings)
    rows = list(csv.DictReader(Path("out/ngage.csv").read_text().splitlines()))
    spent = [float(row["steps"]) / float(row["budget"]) for row in rows if row["budget"]]
    assert len(spent) == len(BENCHMARKS) * len(conjectures.VARIANTS)
    assert 0.9 < min(spent) <= max(spent) <= 1
