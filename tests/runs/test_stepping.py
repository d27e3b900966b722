"""`ngage.start`, and what `help` and `--help` show of the options."""

import inspect
import pydoc
import re

import pytest

import ngage
from ngage.errors import flag
from ngage.options import EVOLVE, TRAIN, declared
from tests.runs.jobs import essence
from tests.support import ROOT, command

JOB = {"grammar": "layered", "task": "parity5", "seed": 1, "population": 4, "no_stop": True}


def test_steps_give_the_whole_runs_result():
    with ngage.start(**JOB, generations=4) as run:
        seen = [progress.generations for progress in run]
        assert run.step() is None
        result = run.finish()
    assert seen == [1, 2, 3, 4]
    assert essence(result) == essence(ngage.evolve(**JOB, generations=4))


@pytest.mark.parametrize("finished", [True, False])
def test_a_run_that_is_left_early_can_be_resumed(finished):
    with ngage.start(**JOB, generations=5, out="run") as run:
        latest = [run.step() for _ in range(3)][-1]
        if finished:
            assert run.finish().ending == "stopped early"
    assert ngage.Network.load("run") == latest.network
    assert len(ngage.StoredRun.open("run").history) == 3
    assert essence(ngage.resume("run")) == essence(ngage.evolve(**JOB, generations=5))


@pytest.mark.parametrize(("verb", "holders"), [("evolve", EVOLVE), ("train", TRAIN)])
def test_every_option_is_in_the_signature_the_help_and_the_manual(verb, holders, capsys):
    function, printed = getattr(ngage, verb), command(capsys, verb, "--help")[1]
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs" / "reference").glob("*.md"))
    for name, option in declared(*holders).items():
        assert name in inspect.signature(function).parameters
        assert f"{name}: {option.help}" in pydoc.render_doc(function)
        assert (f"  {flag(name)} " in printed) == bool(option.kind.typed)
        assert f"`{flag(name) if option.kind.typed else name}" in manual
    assert re.findall(r"^\w.*(?=:$)", printed, re.MULTILINE)[:2] == ["Arguments", "Main options"]
