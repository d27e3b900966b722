import json
from pathlib import Path

import pytest

import ngage
from cfl.analysis import explain_network
from cfl.explanation import draw_string, explain_memory
from cfl.mechanisms import draw_predictor, explain
from ngage.analysis.text import listed
from tests.support import CASES, command

PREDICTOR = CASES / "networks/scn-A2A1-R2A1_R2A1_R2R1.json"


@pytest.fixture
def reader():
    next(ngage.sample("counters", "anbn", seed=0)).save("reader.json")
    return "reader.json"


def test_the_library_gives_what_the_command_prints(capsys):
    analysis = explain_network(PREDICTOR)
    assert analysis.counting.mechanism == "oscillating"
    assert command(capsys, "analyze", PREDICTOR)[1] == f"{analysis}\n"
    assert json.loads(command(capsys, "analyze", PREDICTOR, "--json")[1]) == analysis.to_dict()


def test_given_inputs_are_not_named_as_symbols(reader):
    own, given = explain_network(reader), explain_network(reader, [[0, 0.5, 0.5]])
    assert [system["symbol"] for system in own.to_dict()["systems"]] == ["#", "a", "b"]
    assert "symbol" not in given.to_dict()["systems"][0]
    assert own.memory == given.memory == explain_memory(reader)


def test_a_path_does_for_a_network(reader):
    assert [point.code for point in ngage.fixed_points(PREDICTOR, [0])] == ["A2A1"]
    assert explain(PREDICTOR).mechanism == "oscillating"
    ngage.draw_network(PREDICTOR, "1.svg")
    ngage.draw_dynamics(PREDICTOR, ngage.analyze(PREDICTOR), "2.svg")
    draw_predictor(PREDICTOR, "3.svg")
    draw_string(reader, "4.svg", "ab")
    assert len(list(Path().glob("*.svg"))) == 4
    with pytest.raises(ngage.NgageError, match="a network's path, got 3"):
        ngage.analyze(3)


def test_a_long_list_keeps_both_ends():
    assert listed([-0.0, 1 - 2j]) == "0, 1-2i"
    assert listed(range(9), 2) == "0, 1, ..., 7, 8"
