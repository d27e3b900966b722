"""A table's held-out score is true, and stands beside simple baselines."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import ngage
from tests.data.samples import TABLES, evolve, held_out, notes, task_of, write
from tests.support import command

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1000, 3)).round(4)
COLUMNS = dict(zip("abc", X.T, strict=True))


def is_parted(task):
    """Whether no inputs are in two of the three parts."""
    parts = np.split(task.rows.inputs, [task.training, task.validation])
    distinct = [{row.tobytes() for row in part} for part in parts]
    return sum(map(len, distinct)) == len(set.union(*distinct))


@pytest.mark.parametrize(
    ("rows", "copies"),
    [
        (X[:100], 8),
        (X[:100, :1], 8),
        (X[:15], 8),
        (X[:300], 2),
        (RNG.integers(2, size=(300, 14)), 3),
        (RNG.integers(1, 6, size=(200, 6)), 4),
    ],
    ids=range(6),
)
def test_copies_stay_on_one_side(rows, copies):
    table = {f"x{n}": np.tile(each, copies) for n, each in enumerate(rows.T)}
    task = task_of(
        table
        | {"id": range(len(rows) * copies), "y": np.tile(RNG.choice([*"uv"], len(rows)), copies)}
    )
    assert is_parted(task)
    assert len(task.rows.inputs) - task.validation == pytest.approx(len(rows) * copies / 5, 0.1)


@pytest.mark.parametrize("levels", [(2, 2), (5, 4, 6), (50,), (10, 10, 10)])
def test_rows_of_a_few_categories_are_parted_as_ever(levels):
    table = {f"x{n}": RNG.integers(count, size=1000) for n, count in enumerate(levels)}
    task = task_of(table | {"y": X[:, 0]})
    assert (task.training, task.validation) == (600, 800)
    assert "repeat" not in notes(task)


@pytest.mark.parametrize("kind", ["table", "copies", "series"])
def test_shuffled_labels_score_no_more_than_chance(kind):
    scores, claims, copies = [], 0, 8 if kind == "copies" else 1
    for seed in range(20):
        labels = np.random.default_rng(seed).choice([*"uv"], 100)
        table = {n: np.tile(each[:100], copies) for n, each in (COLUMNS | {"y": labels}).items()}
        result = evolve(table, "modular", seed=seed, sequence=kind == "series", generations=2)
        scores.append(result.assessment.held_out - result.assessment.baselines["majority class"])
        claims += "'majority class'" not in result.assessment.summary
        assert not result.solved
    # Classes are split in proportion, so chance is the majority's share, which is over a half.
    assert np.mean(scores) <= 2 * np.std(scores) / len(scores) ** 0.5
    assert claims <= 1


@pytest.mark.parametrize("seed", range(3))
def test_a_small_exact_table_is_learned(seed):
    network = ngage.evolve("backprop", TABLES / "xor40.csv", target="y", seed=seed).network
    cases = write({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    assert ngage.predict(network, cases).outputs == [*"0110"]


def test_a_classifiers_baselines_and_recall(capsys):
    y = np.where(X @ [1, -1, 0] + RNG.normal(size=1000) > 1, "yes", "no")
    result = evolve(COLUMNS | {"y": y}, out="run")
    found, rows = result.assessment, held_out(result.network)
    linear = LogisticRegression().fit(np.delete(X, rows, 0), np.delete(y, rows))
    due = {
        "majority class": np.mean(y[rows] == "no"),
        "linear model": linear.score(X[rows], y[rows]),
    }
    assert found.baselines == pytest.approx(due, abs=0.006)
    answers = np.array(ngage.predict("run", write(COLUMNS, "new.csv")).outputs)[rows]
    assert found.held_out == np.mean(answers == y[rows])
    assert found.recall == pytest.approx(
        {c: np.mean(answers[y[rows] == c] == c) for c in ("no", "yes")}
    )
    assert "no better than the baseline 'linear model'" in found.summary
    assert "'majority class'" not in found.summary
    tested = json.loads(command(capsys, "test", "run", "--json")[1])
    assert tested["baselines"] == found.baselines == ngage.StoredRun.open("run").result["baselines"]
    page = ngage.write_report("run").read_text("utf-8")
    for text in ("baselines: majority class", "recall by class", "true y", "no better than"):
        assert text in page


def test_a_new_file_meets_the_baselines_of_the_training_rows():
    y = X @ [3, 0, 1] + 4 * X[:, 1] ** 2 + 50
    result = evolve(write(COLUMNS | {"y": y}, rows=slice(900)), generations=6)
    used = np.delete(np.arange(900), held_out(result.network))
    found = ngage.assess(result.network, write(COLUMNS | {"y": y}, "new.csv", slice(900, None)))
    linear = LinearRegression().fit(X[used], y[used]).score(X[900:], y[900:])
    mean = 1 - np.mean((y[900:] - y[used].mean()) ** 2) / y[900:].var()
    assert found.baselines == pytest.approx({"mean": mean, "linear model": linear}, abs=1e-3)
    assert "no better" not in found.summary


def test_rare_positives_and_noise_are_no_better_than_a_constant():
    rare = evolve(COLUMNS | {"y": (RNG.random(1000) < 0.02).astype(int)}).assessment
    assert "no better than the baseline 'majority class'" in rare.summary
    assert rare.recall["1"] == 0
    assert (
        "no better than the baseline 'mean'"
        in evolve(COLUMNS | {"y": RNG.normal(size=1000)}).assessment.summary
    )


def test_a_series_has_its_own_baselines():
    steps = np.arange(300)
    y = steps / 2 + np.tile(RNG.normal(0, 5, 12), 25) + RNG.normal(0, 0.2, 300)
    found = evolve({"y": y}, "srn", sequence=True).assessment

    def r2(lag):
        return 1 - np.mean((y[240:] - y[240 - lag : -lag]) ** 2) / y[240:].var()

    assert found.baselines["no change"] == pytest.approx(r2(1))
    assert found.baselines["last season"] == pytest.approx(r2(12))
    assert found.baselines["linear autoregression"] > 0.995
    assert "'linear autoregression'" in found.summary


def test_the_runs_of_a_series_share_their_data():
    series = evolve(COLUMNS | {"y": X[:, 0] + RNG.normal(size=1000)}, runs=3, out="series")
    assert len({tuple(held_out(one.network)) for one in series.results}) == 1
    assert len({one.fitness for one in series.results}) == 3
    again = evolve("t.csv", seed=series.best.seed, data_seed=series.seed)
    assert again.network == series.network
    assert "--data-seed 1" in ngage.StoredRun.open(Path("series/run-002")).command


def test_the_copies_in_a_real_file_are_found():
    assert is_parted(task_of(TABLES / "repeated-rows.csv"))


@pytest.mark.parametrize("digits", ["{:.15g}", "{:.9e}"])
def test_used_rows_are_known_when_saved_with_fewer_digits(digits):
    x = RNG.normal(size=(2, 200)).astype(np.float32).astype(float)
    result = evolve({"x": x[0], "y": x[1]})
    tested = ngage.assess(result.network, write({"x": map(digits.format, x[0]), "y": x[1]}))
    assert tested.held_out == pytest.approx(result.assessment.held_out)


def test_a_name_or_a_serial_number_hides_no_copies():
    labels = np.repeat(RNG.choice([*"uv"], 60), 8)
    named = {"name": np.repeat([f"c{n}" for n in range(60)], 8), "g": np.repeat([*"pq"] * 30, 8)}
    numbered = {"x": np.repeat(X[:60, 0], 8), "sample_no": range(1001, 1481)}
    for table in (named, numbered):
        assert "stay with it: 420" in notes(task_of(table | {"y": labels}))
