"""A tree as text, `evolve --from`, `rebuild`, `prune`, and the shrinking of a solution."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ngage
from ngage import Network, NgageError, StoredRun
from ngage.designs import text
from ngage.designs.building import build
from tests.runs.jobs import essence
from tests.support import CASES, GRAMMARS, ROOT, Shape, command, load, networks

RNG = np.random.default_rng(0)
STORED = ROOT / "tests" / "stored"
TABLE = str(CASES / "tables" / "xor40.csv")


def built(content, grammar, shape=(2, 2)):
    return build(text.read(content, "t.txt"), load(grammar).family(Shape(*shape)), RNG)


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_tree_to_text_to_tree_changes_nothing(grammar):
    for network in networks(grammar, 5, shape=(2, 2), max_nodes=15):
        again = built(written := ngage.tree(network), grammar)
        assert again.phenotype.network(again.weights) == network
        assert again.notes == []
        assert text.write(text.read(written, "t.txt")) == written


def test_a_deep_tree_has_a_short_text():
    [network] = networks("../recursion-on-a-count.ag", shape=(500, 1), max_nodes=None)
    written = ngage.tree(network)
    again = built(written, "../recursion-on-a-count.ag", (500, 1))
    assert again.phenotype.network(again.weights) == network
    assert max(map(len, written.splitlines())) < 120


def test_a_module_that_is_added_by_hand_leaves_the_behaviour_as_it_was():
    [network] = networks("backprop", shape=(2, 2), widest=1)
    grown = built(ngage.tree(network).replace("n=1", "n=3  # wider"), "backprop")
    rows = RNG.normal(size=(4, 2))
    assert grown.phenotype.network(grown.weights).run(rows) == pytest.approx(network.run(rows))
    assert grown.notes == ["the design has no value for 10 weights, still to be trained"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Network\n  ¡Blok n=1 f=tanh", "did you mean 'Block'"),
        ("¡Block n=1 f=tanh", "must be the start symbol"),
        ("Network Shortcut\n  ¡Block Dens n=1 f=tanh", "did you mean 'Dense'"),
        ("Network Shortcut\n  Block ¡n=99 f=tanh", "n=99 is not in int(1, 12)"),
        ("Network Shortcut\n  Block n=1 ¡f=step", "is not in choice(tanh, relu, linear)"),
        ("Network Shortcut\n  ¡Block Dense n=1", "needs its gene 'f'"),
        ("Network Shortcut\n  Block Dense n=1 f=tanh ¡g=2", "has no gene 'g'"),
        ("Network Shortcut\n  Block n=1 ¡n=2", "given twice"),
        ("Network Shortcut\n  Block n=¡", "expected the gene's value"),
        ("¡Network Shortcut", "needs 1 of 'Block' below it, not 0"),
        (
            "¡Network\n  Block n=1 f=tanh",
            "say which rule of 'Network' this is: (line 5) or Shortcut",
        ),
        ("Network Shortcut\n¡Block n=1 f=tanh", "one root"),
        ("Network\n    Block\n  ¡Block", "not indented as far"),
        ("Network\n1.h[0] bias = ¡fast", "expected a number"),
        ("Network\n1.h[0] <- ¡x = 1", "a label and a name"),
        ('Network\ndata ¡{"inputs": 2}', "damaged"),
        ("¡# nothing", "holds no tree"),
    ],
)
def test_a_fault_in_a_text_is_pointed_at(content, cause):
    before = content.partition("¡")[0].split("\n")
    with pytest.raises(NgageError) as refusal:
        built(content.replace("¡", ""), "modular")
    first, _, caret = str(refusal.value).split("\n")
    assert first.startswith(f"t.txt:{len(before)}:{len(before[-1]) + 1}: ")
    assert cause in first
    assert caret == " " * len(before[-1]) + "^"


@pytest.mark.parametrize("source", ["run", "run/best.json", "tree.txt"])
def test_evolve_starts_from_a_design_with_its_weights(source, capsys):
    first = ngage.evolve("layered", "parity4", seed=1, out="run")
    Path("tree.txt").write_bytes(
        command(capsys, "tree", "run")[1].replace("\n", "\r\n").encode("utf-8-sig")
    )
    words = "evolve", "layered", "--task", "parity4", "--from", source, "--from", "run"
    result = json.loads(command(capsys, *words, "--evaluations", 128, "--json")[1])
    assert first.solved
    assert (result["solved"], result["weights"]) == (True, len(first.network.topology.trainable))


def test_a_run_keeps_the_designs_that_it_started_from():
    ngage.evolve("srn", seed=1, generations=1, population=2, out="first")
    options = {"from_": "first", "seed": 2, "population": 4, "no_stop": True}
    whole = ngage.evolve("srn", generations=5, **options)
    ngage.evolve("srn", generations=2, out="second", **options)
    shutil.rmtree("first")
    Path("second/checkpoint.zip").unlink()
    assert essence(ngage.resume("second", generations=5)) == essence(whole)
    assert "--from first" in StoredRun.open("second").command


def test_rows_that_a_design_has_learned_are_never_held_out():
    quick = {"population": 2, "generations": 1}
    first = ngage.evolve("backprop", TABLE, target="y", seed=1, **quick).network
    Path("tree.txt").write_text(ngage.tree(first))
    second = ngage.evolve("backprop", TABLE, from_="tree.txt", seed=2, **quick).network
    assert second.extras["table"] == first.extras["table"]
    other = ngage.evolve("backprop", TABLE, target="y", seed=3, **quick).network
    with pytest.raises(NgageError, match="learned from different rows"):
        ngage.evolve("backprop", TABLE, from_=[first, other])


@pytest.mark.parametrize("folder", sorted(path.name for path in STORED.glob("run-[23]-*")))
def test_a_stored_run_is_rebuilt_as_it_was(folder):
    old, new = Network.load(STORED / folder), ngage.rebuild(STORED / folder)
    rows = RNG.normal(size=(9, len(old.topology.inputs)))
    resets = range(9) if new.stateless else ()
    assert new.run(rows) == pytest.approx(old.run(rows, resets=list(resets)))


def test_parity_of_five_bits_is_rebuilt_for_hundreds(capsys):
    ngage.evolve("cellular", "parity5", seed=1, out="run")
    for bits in 100, 301:
        assert (
            command(capsys, "rebuild", "run", "--task", f"parity{bits}", "--out", "n.json")[0] == 0
        )
        rows = RNG.integers(2, size=(200, bits))
        assert (Network.load("n.json").run(rows)[:, 0] == rows.sum(axis=1) % 2).all()
    assert ngage.assess("n.json").held_out == 1
    with pytest.raises(NgageError, match="only tested or rebuilt"):
        ngage.train("n.json")


@pytest.mark.parametrize("bits", [2, 6])
def test_a_recursion_is_cut_or_carried_on(bits):
    ngage.evolve(load("../recursion-on-a-count.ag"), "parity4", seed=1, generations=1, out="run")
    with pytest.warns(UserWarning, match="adapted|no value"):
        network = ngage.rebuild("run", f"parity{bits}")
    assert len(network.extras["derivation"]["nodes"]) == bits + 1


def test_a_table_with_more_columns_gives_a_wider_network():
    for width in 5, 9:
        rows = np.random.default_rng(0).normal(size=(60, width + 1))
        names = ",".join([*(f"x{i}" for i in range(width)), "y"])
        np.savetxt(f"{width}.csv", rows, "%.3f", ",", header=names, comments="")
    # With one window, the sum over the windows is a relay.
    Path("t").write_text("Network\n Filter k=5 s=1\n  Window f=tanh")
    options = {"target": "y", "seed": 1, "evaluations": 1, "population": 2, "from_": "t"}
    old = ngage.evolve("convolution", "5.csv", out="run", **options).network
    wide = ngage.rebuild("run", "9.csv")
    assert (len(wide.topology.inputs), len(wide.topology.trainable)) == (
        9,
        len(old.topology.trainable),
    )
    assert ngage.rebuild("run", "5.csv") == old


def test_rebuild_sets_params():
    old = ngage.evolve("srn", set={"units": 2}, seed=1, generations=1, out="run").network
    with pytest.warns(UserWarning, match="no value for 8 weights"):
        new = ngage.rebuild("run", set={"units": 3})
    assert new.run([[0], [0], [1]]) == pytest.approx(old.run([[0], [0], [1]]))


def test_prune_removes_what_is_not_needed_and_replaces_no_other_file(capsys):
    options = {"set": {"units": 6}, "seed": 1, "no_stop": True, "generations": 2, "population": 2}
    before = ngage.evolve("srn", "xor", out="run", **options).network
    for _ in range(2):
        result = json.loads(command(capsys, "prune", "run", "--out", "small.json", "--json")[1])
    after = Network.load("small.json")
    assert (after.run([[0, 0], [0, 1], [1, 0], [1, 1]])[:, 0] > 0.5).tolist() == [0, 1, 1, 0]
    assert result["connections"] <= 9 < result["before"]["connections"]
    assert ngage.evolve("srn", "xor", from_=after, **options | {"generations": 1}).solved
    Path("small.json").write_text(
        Path("small.json").read_text().replace('"delay": 0', '"delay": 1')
    )
    for out in "small.json", "run/best.json":
        assert command(capsys, "prune", "run", "--out", out)[0] == 2
    assert Network.load("run") == before


@pytest.mark.parametrize("grammar", ["mirrored", "ctrnn", "convolution", "../parallel-relays.ag"])
def test_a_design_is_the_same_after_pruning_and_rebuilding(grammar):
    rows = np.random.default_rng(0).normal(size=(200, 4))
    table = np.c_[rows, np.tanh(2 * rows[:, 0]) + rows[:, 1]]
    np.savetxt("t.csv", table, "%.3f", ",", header="a,b,c,d,y", comments="")
    ngage.evolve(load(grammar), "t.csv", target="y", seed=1, generations=1, out="run")
    for path in "run/best.json", "run/once.json", "run/twice.json":
        source = {"run/once.json": "run", "run/twice.json": "run/once.json"}.get(path)
        network = ngage.prune(source, out=path) if source else Network.load(path)
        assert ngage.rebuild(path).run(rows) == pytest.approx(network.run(rows))


def test_a_solution_is_shrunk_within_the_budget():
    sizes = []
    for seed in range(4):
        steps = []
        result = ngage.evolve("layered", "parity4", seed=seed, on_progress=steps.append)
        *_, first, last = steps
        assert [step.solved for step in steps].count(True) == 2
        sizes.append(first.network.topology.size - last.network.topology.size)
        budget = first.evaluations + 1_000
        cut = ngage.evolve("layered", "parity4", seed=seed, evaluations=budget)
        assert (cut.ending, result.ending) == ("solved", "solved")
        assert first.evaluations <= cut.evaluations <= budget
    assert min(sizes) >= 0 < max(sizes)
