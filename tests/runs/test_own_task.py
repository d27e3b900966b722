"""`test` and `train` take the network's own task, and never run code that a file names."""

import json
import os
import shutil
from pathlib import Path

import pytest

import ngage
from ngage import NgageError
from tests.support import CASES, ROOT, command

QUICK = {"seed": 1, "generations": 1, "population": 2}


@pytest.mark.parametrize(
    ("grammar", "task", "options"),
    [
        ("layered", "parity3", {}),
        ("counters", "anbn", {"strings": 30}),
        ("layered", "gym:CartPole-v1", {}),
        ("layered", "t.csv", {"target": "y"}),
    ],
)
def test_a_network_alone_knows_its_task(grammar, task, options, capsys):
    shutil.copy(CASES / "tables" / "xor40.csv", "t.csv")
    result = ngage.evolve(grammar, task, **QUICK, **options)
    due = ngage.assess(result.network, task)
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    result.network.save("n.json")
    tested = json.loads(command(capsys, "test", "n.json", "--json")[1])
    assert tested["summary"].splitlines()[0] == due.summary.splitlines()[0]
    assert (
        ngage.train("n.json", generations=1).network.extras["task"] == result.network.extras["task"]
    )


def test_an_older_folder_tells_the_task(capsys):
    folder = ROOT / "tests" / "stored" / "run-2-integer"
    assert "anbn" in command(capsys, "test", folder)[1]
    with pytest.raises(NgageError, match="give it with --task"):
        ngage.assess(ngage.Network.load(folder))


@pytest.mark.parametrize("name", ["loud.py:Task", "loud:Task", "gym:loud:Env-v0"])
@pytest.mark.parametrize("verb", ["test", "train"])
def test_code_runs_only_when_the_user_names_it(name, verb, capsys):
    Path("loud.py").write_text("open('ran', 'w').close()")
    [network] = ngage.sample("layered", "xor")
    ngage.Network(network.topology, network.weights, {"task": {"name": name}}).save("n.json")
    status, _, errors = command(capsys, verb, "n.json")
    assert (status, Path("ran").exists()) == (2, False)
    assert f"--task {name}" in errors


def test_a_task_that_was_an_object_is_asked_for():
    class Task:
        inputs, outputs = 2, 1

        def score(self, network):
            return 0

    [network] = ngage.sample("layered", "xor")
    with pytest.raises(NgageError, match="give it with --task"):
        ngage.assess(ngage.train(network, Task(), generations=1).network)
