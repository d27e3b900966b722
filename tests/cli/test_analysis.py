import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.dynamics.handmade import exact_counter
from tests.support import CASES, command, networks

PREDICTOR = CASES / "networks/scn-A2A1-R2A1_R2A1_R2R1.json"


def analysis(capsys, *arguments):
    status, out, err = command(capsys, "analyze", *arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


def test_a_predictor_is_explained(capsys):
    found = analysis(capsys, PREDICTOR, "--plot", "plot.png")
    assert [system["input"] for system in found["systems"]] == [[0], [1]]
    assert [p["code"] for p in found["systems"][1]["fixed_points"]] == ["R2A1", "R2R1", "R2A1"]
    assert (found["counting"]["mechanism"], found["counting"]["main"]) == ("oscillating", [0, 2])
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    out = command(capsys, "analyze", PREDICTOR)[1]
    assert "R2A1  at (0.511138, 0.180013), the main one" in out


def test_other_networks_get_one_hot_inputs_and_no_mechanism(capsys):
    networks("srn", shape=(3, 2))[0].save("wide.json")
    found = analysis(capsys, "wide.json", "--plot", "plot.pdf")
    assert [system["input"] for system in found["systems"]] == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert found["counting"] is None
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")
    assert analysis(capsys, "wide.json", "--input", "-1, 2,.5")["systems"][0]["input"] == [
        -1,
        2,
        0.5,
    ]


def test_lines_and_drift_are_named(capsys):
    exact_counter().save("counter.json")
    out = command(capsys, "analyze", "counter.json", "--input", 1, "--input", 0.5)[1]
    assert "Input 1: no fixed point; the state drifts by (-1) a step" in out
    assert "on a line of fixed points" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "layered.json"], "no recurrence"),
        (["analyze", "cut.json"], "cut off"),
        (["analyze", PREDICTOR, "--input", "0,1"], "the input has 2 values"),
        (["analyze", PREDICTOR, "--input", "one"], "--input takes numbers"),
        (["analyze", PREDICTOR, "--input", ""], "--input takes numbers"),
        (["analyze", PREDICTOR, "--input", "nan"], "finite"),
        (["analyze", PREDICTOR, "--starts", "0"], "starts must be"),
        (["analyze", PREDICTOR, "--plot", "plot.doc"], ".png, .svg, .pdf"),
        (["analyze", PREDICTOR, "--plot", "missing/plot.png"], "cannot write"),
        (["draw", "cut.json", "--out", "plot.png"], "cut off"),
        (["draw", PREDICTOR, "--out", "plot"], ".png, .svg, .pdf"),
    ],
)
def test_bad_input_gets_one_clear_line(capsys, arguments, cause):
    networks("layered")[0].save("layered.json")
    Path("cut.json").write_text(PREDICTOR.read_text()[:200])
    status, out, err = command(capsys, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize("arguments", [["analyze", "--help"], ["check", "scn"]])
def test_quick_commands_load_no_heavy_library(arguments):
    traced = [sys.executable, "-X", "importtime", "-m", "ngage", *arguments]
    imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    assert "ngage.cli.analysis" in imports
    assert not any(name in imports for name in ("numba", "scipy", "matplotlib"))
