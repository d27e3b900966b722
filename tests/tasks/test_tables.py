"""Tables as people save them, their split, and predictions in their own units."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import ngage
from ngage import Network, NgageError
from ngage.engine.transition import Transition
from ngage.tasks import TaskOptions, find_task
from tests.support import CASES, command, networks

RNG = np.random.default_rng(0)
SIZES, PRICES = RNG.normal(0, 2, 60).round(2), RNG.uniform(1000, 9000, 60).round(1)
COLOURS = RNG.choice(["red", "dark green", "blue"], 60)
HEADER = ["size", "price", "colour", "y"]
ROWS = [
    [f"{size}", f"{price}", str(colour), f"{500 + 30 * size:.1f}"]
    for size, price, colour in zip(SIZES, PRICES, COLOURS, strict=True)
]
ONE_HOT = COLOURS[:, None] == np.array(["blue", "dark green", "red"])
INPUTS = np.column_stack([SIZES, PRICES, ONE_HOT])


def lines(rows=ROWS, header=HEADER, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows])


def save(text, name="t.csv"):
    Path(name).write_bytes(text.encode())
    return name


def task_of(text, target="y", seed=1, **options):
    return find_task(save(text), TaskOptions(target=target, seed=seed, **options))


def changed(row, column, cell):
    rows = [list(each) for each in ROWS]
    rows[row][column] = cell
    return rows


def with_column(name, cells):
    return lines([[str(c), *row] for c, row in zip(cells, ROWS, strict=True)], [name, *HEADER])


def labelled(labels):
    return lines([[*row[:3], label] for row, label in zip(ROWS, labels, strict=True)])


def evolve(text, grammar="layered", generations=3, **options):
    return ngage.evolve(grammar, save(text), generations=generations, seed=1, workers=1, **options)


def finished(task, grammar="layered"):
    shape = (task.inputs, task.outputs, task.activation)
    return task.finish(networks(grammar, shape=shape)[0])


def held_out(task):
    return {row.tobytes() for row in task.rows.inputs[task.validation :]}


CLEAN = lines()
EUROPEAN = lines(delimiter=";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": EUROPEAN,
    "tabs": lines(delimiter="\t"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "titles": "Prices, as sold\nExported,2024\n\n" + CLEAN,
    "a padded title": "Prices;;;\n" + EUROPEAN,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spaces": lines(delimiter=" , "),
    "letter case": CLEAN.replace(",y", ",Y").replace("red", "Red", 1),
    "thousands": lines([[r[0], f'"${float(r[1]):,}"', *r[2:]] for r in ROWS]),
    "totals": CLEAN + "Total,1,,2\nSource: the shop\n",
    "pandas' index": with_column("", range(60)),
    "ids": with_column("customer_id", RNG.permutation(60) + 900),
    "dates": with_column("when", [f"{day % 2 + 1}.3.2024" for day in range(60)]),
    "a constant": with_column("same", [7] * 60),
    "free text": with_column("remark", [f"note {row}" for row in range(60)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_rows(form):
    np.testing.assert_equal(tuple(task_of(SAVED[form]).rows), tuple(task_of(CLEAN).rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (lines([]), "no rows of data"),
        (lines(ROWS[:1]), "only 1 row of data"),
        (lines(changed(3, 0, "about 5")), "row 5, column 'size': 'about 5' is not a number"),
        (lines(changed(3, 3, "oops")), "row 5, column 'y'"),
        (lines(changed(3, 1, "-inf")), "row 5, column 'price'"),
        (lines(changed(3, 1, "5%")), "row 5, column 'price'.*unit"),
        (lines(changed(3, 1, "1,5")), "row 5 has 5 cells"),
        (lines(changed(3, 2, '"red')), "row 5.*quotation"),
        (CLEAN + "1,2\n", "row 62 has 2 cells"),
        (CLEAN.replace("price", "size"), "columns 1 and 2"),
        (CLEAN.replace(",y", ",yy"), "did you mean 'yy'"),
        ("x;y\n" + "1,234;5\n2;7\n3;9\n" * 3, "row 2, column 'x'.*1.234 or 1234"),
        (labelled(["a"] * 60), "nothing to learn"),
        (labelled([f"n{row}" for row in range(60)]), "too many to be classes"),
    ],
    ids=lambda value: value[:30],
)
def test_what_would_need_a_guess_is_refused(text, message):
    with pytest.raises(NgageError, match=message):
        task_of(text)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (lines(changed(3, 0, "n/a")), "'size' has no value in row 5"),
        (lines(changed(3, 3, "")), "left out row 5"),
        (SAVED["a constant"], "left out 'same'"),
        (SAVED["totals"], "rows 62, 63"),
        (labelled(["0", "1", "2.0", "2"] * 15), "classification of 'y' into 0, 1, 2"),
        (labelled([str(25 + row) for row in range(60)]), "regression"),
        (labelled(["a", "b"] * 29 + ["a", "c"]), "'c' is only in row 61"),
    ],
    ids=lambda value: value[:30],
)
def test_a_treatment_is_stated(text, note):
    task = task_of(text)
    assert note in "\n".join(task.notes)
    assert np.isfinite(task.rows.inputs).all()


def test_a_table_with_no_header_keeps_its_first_row():
    task = task_of(CLEAN.partition("\n")[2], "column 4")
    np.testing.assert_equal(tuple(task.rows), tuple(task_of(CLEAN).rows))


def test_classes_are_shared_out_in_proportion():
    task = task_of(labelled(["a"] * 55 + ["b"] * 5))
    rare = task.rows.targets[:, 1]
    assert [part.sum() for part in np.split(rare, [task.training, task.validation])] == [3, 1, 1]


def test_held_out_rows_change_nothing_that_the_search_sees():
    before = task_of(CLEAN, sequence=True)
    after = task_of(lines([*ROWS[:-1], ["99", "1.5", "pink", "0"]]), sequence=True)
    assert after.extras["scaling"] == before.extras["scaling"]
    np.testing.assert_equal(after.rows.inputs[:-1], before.rows.inputs[:-1])
    assert "never saw in row 61 ('pink')" in "\n".join(after.notes)


def test_used_rows_are_never_held_out():
    first = task_of(lines(ROWS[:50]))
    network = finished(first)
    used = {row.tobytes() for row in first.rows.inputs[: first.validation]}
    for text in (lines(ROWS[:50]), lines(ROWS[49::-1])):
        assert held_out(task_of(text, seed=2, network=network)) == held_out(first)
    grown = task_of(CLEAN, seed=2, network=network)
    assert len(held_out(grown)) == 12
    assert not held_out(grown) & used
    assert held_out(task_of(CLEAN, network=finished(grown), testing=True)) == held_out(grown)
    assert "on the 10 held-out" in ngage.assess(network, save(lines(ROWS[50:]))).summary
    assert "on the 60 rows, of which the network has used 40" in (
        ngage.assess(network, save(CLEAN)).summary
    )


def test_regression_comes_back_in_the_users_units():
    result = evolve(CLEAN, generations=10, target="y")
    result.network.save("n.json")
    outputs = ngage.predict("n.json", "t.csv").outputs
    assert np.abs(outputs - (500 + 30 * SIZES)).mean() < 15  # the mean alone is off by 44
    assert ngage.assess("n.json", save(EUROPEAN)).held_out == result.assessment.held_out
    network = pickle.loads(pickle.dumps(Network.load("n.json")))
    np.testing.assert_allclose(network.run(INPUTS)[:, 0], outputs)
    np.testing.assert_allclose(network.step(INPUTS[0]), outputs[0])
    one_row = save(lines([[*ROWS[0][2::-1], "x"]], ["COLOUR", "Price", "size", "other"]))
    assert ngage.predict(network, one_row).outputs == outputs[:1]
    with pytest.raises(NgageError, match="no column 'price'"):
        ngage.predict(network, save("size,colour\n1,red\n"))
    with pytest.raises(NgageError, match="predicts 'y'"):
        ngage.train(network, save(CLEAN), target="size")


def test_labels_come_back_as_written_and_stay_text(capsys):
    labels = ["=Big" if size > 0 else "-1" for size in SIZES]
    evolve(labelled(labels), generations=10, target="y", out="run")
    outputs = json.loads(command(capsys, "predict", "run", "t.csv", "--json")[1])["outputs"]
    assert np.mean(np.array(outputs) == labels) > 0.85
    assert set(command(capsys, "predict", "run", "t.csv")[1].split()) == {"y", "'=Big", "-1"}
    with pytest.raises(NgageError, match="row 61, column 'y': 'new'"):
        ngage.assess("run", save(labelled([*labels[:-1], "new"])))


def test_a_series_is_predicted_from_its_past_alone():
    text = "level\n" + "".join(f"{size}\n".replace(".", ",") for size in SIZES)
    task = task_of(text, None, sequence=True)
    np.testing.assert_allclose(task.rows.inputs[1:], task.rows.targets[:-1], atol=0.1)
    network = finished(task, "srn")
    outputs = ngage.predict(network, save(text + "NA\nNA\n")).outputs
    past = [network.scaling.inputs.mean[0], *SIZES, outputs[-2]]
    np.testing.assert_allclose(network.run(np.c_[past])[:, 0], outputs)


def test_the_dynamics_are_in_the_users_units():
    network = finished(task_of(CLEAN), "srn")
    transition = Transition(network)
    states, outputs = transition.step([transition.initial], INPUTS[0])
    np.testing.assert_allclose(outputs, network.run(INPUTS[:1]))
    np.testing.assert_allclose(states, transition.trajectory(INPUTS[:1]))


def test_a_map_gives_its_winning_unit():
    task = task_of(lines([row[:3] for row in ROWS], HEADER[:3]), None)
    network = finished(task)
    assert ngage.predict(network, "t.csv").outputs == network.run(INPUTS).argmax(axis=1).tolist()


def test_a_network_with_no_encoding_takes_plain_columns():
    network = Network.load(CASES / "networks" / "srn-A2A1-R2A1.json")
    for text in ("0\n0\n1\n", "symbol\n0\n0\n1\n"):
        outputs = ngage.predict(network, save(text)).outputs
        assert outputs == network.run([[0], [0], [1]])[:, 0].tolist()
    with pytest.raises(NgageError, match=r"2 columns.*1 input"):
        ngage.predict(network, save("0,1\n1,1\n"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.pop("scaling"),
        lambda file: file.update(table=3),
        lambda file: file["scaling"]["inputs"]["mean"].pop(),
        lambda file: file["scaling"]["outputs"].update(spread=[0]),
        lambda file: file["table"]["columns"].pop(),
        lambda file: file["table"].update(sequence=True),
        lambda file: file["table"]["split"].update(seen="é"),
    ],
)
def test_a_damaged_encoding_gives_one_line(damage):
    content = finished(task_of(CLEAN)).to_dict()
    damage(content)
    with pytest.raises(NgageError, match=r'^n.json: .*"(table|scaling)".*$'):
        Network.load(save(json.dumps(content), "n.json"))
