"""Headers are compiled strictly, and run."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ngage
from tests.support import GRAMMARS, command, networks

pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and shutil.which("c++")), reason="no compiler"
)
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror", "-O2"]
C, CPP = ["cc", "-std=c99"], ["c++", "-std=c++11", "-x", "c++"]
PART = """{{
    {0}_state state; {2} inputs[{1}_INPUTS], outputs[{1}_OUTPUTS]; double number;
    {0}_reset(&state);
    if (sizeof state != {1}_STATE_BYTES) return 1;
    for (int step = 0; step < {3}; step++) {{
        for (int i = 0; i < {1}_INPUTS; i++) {{
            if (scanf("%lf", &number) != 1) return 2;
            inputs[i] = ({2})number;
        }}
        {0}_step(&state, inputs, outputs);
        for (int i = 0; i < {1}_OUTPUTS; i++) printf("%.17g ", (double)outputs[i]);
    }}
    puts("");
}}
"""


def outputs_of(headers, rows, real="float", compiler=C):
    """Of one program that holds them all; `headers` has each file with the start of its names."""
    includes = "".join(f'#include "{file}"\n' for file in headers)
    parts = "".join(PART.format(name, name.upper(), real, len(rows)) for name in headers.values())
    Path("main.c").write_text(
        f"#include <stdio.h>\n{includes}int main(void) {{\n{parts}return 0; }}\n"
    )
    subprocess.run([*compiler, *STRICT, "main.c", "-o", "main", "-lm"], check=True)
    given = " ".join(map(repr, np.ravel(rows).tolist() * len(headers)))
    lines = subprocess.run("./main", input=given, capture_output=True, text=True, check=True).stdout
    return [np.array(line.split(), float).reshape(len(rows), -1) for line in lines.splitlines()]


@pytest.mark.parametrize("compiler", [C, CPP], ids=["C", "C++"])
def test_networks_of_every_grammar_give_their_outputs_in_one_program(compiler):
    drawn = [networks(name, seed=len(compiler), shape=(3, 3), max_nodes=12)[0] for name in GRAMMARS]
    headers = {
        ngage.export(one, out=f"n{at}.h", double=True): f"n{at}" for at, one in enumerate(drawn)
    }
    rows = np.random.default_rng(0).integers(-8, 9, (12, 3)) / 8
    for network, outputs in zip(drawn, outputs_of(headers, rows, "double", compiler), strict=True):
        assert outputs == pytest.approx(network.run(rows), rel=1e-7, abs=1e-9)


def test_a_table_in_float_has_its_units_and_its_names_stay_text(capsys):
    rows = np.random.default_rng(0).normal((500, 0), (20, 0.01), (80, 2))
    lines = (f"{a},{b},{a + 900 * b}\n" for a, b in rows)
    Path("t.csv").write_text("*/ #error ??/,größe\\,y\n" + "".join(lines), encoding="utf-8")
    network = ngage.evolve(
        "backprop", "t.csv", target="y", seed=1, generations=2, out="run"
    ).network
    assert command(capsys, "export", "run", "--out", "1 my-net;.h")[0] == 0
    [outputs] = outputs_of({"1 my-net;.h": "net_1_my_net"}, rows)
    assert outputs == pytest.approx(network.run(rows), rel=1e-5)
    assert re.findall("#include.*", Path("1 my-net;.h").read_text("ascii")) == ["#include <math.h>"]


def test_a_controller_chooses_as_it_did():
    result = ngage.evolve("policy", "acrobot", seed=1)
    episode = result.assessment.episode
    [outputs] = outputs_of({ngage.export(result.network, out="arm.h"): "arm"}, episode.observations)
    assert outputs.argmax(axis=1).tolist() == episode.actions[:, 0].tolist()


def test_float_is_refused_where_it_changes_answers():
    values = 1.7e9 + np.random.default_rng(0).permutation(100)
    Path("t.csv").write_text(
        "x,y\n" + "".join(f"{x + 0.5},{'ab'[int(x > 1.7e9 + 20)]}\n" for x in values)
    )
    ngage.evolve("backprop", "t.csv", target="y", keep="x", seed=1, generations=2, out="table")
    with pytest.raises(
        ngage.NgageError, match=r"otherwise at \d+ of 100 steps of its task.*--double"
    ):
        ngage.export("table", out="net.h")
    Path("t.csv").unlink()
    with pytest.raises(ngage.NgageError, match=r"random inputs.*--double"):
        ngage.export("table", out="net.h")
    lines = (f"{x / 20},{1e6 + x / 10}\n" for x in range(20))
    Path("far.csv").write_text("x,y\n" + "".join(lines))
    ngage.evolve("backprop", "far.csv", target="y", keep="x", seed=1, generations=1, out="far")
    with pytest.raises(ngage.NgageError, match="answers otherwise"):
        ngage.export("far", out="net.h")
    stack = ngage.evolve("machines", "dyck2", seed=1, generations=2).network
    with pytest.raises(ngage.NgageError, match="float cannot hold; export it with --double"):
        ngage.export(stack, out="net.h")
    assert not Path("net.h").exists()
    rows = np.eye(5)[[stack.extras["alphabet"].index(s) for s in "#" + "([[" * 99 + "]])" * 99]]
    [outputs] = outputs_of({ngage.export(stack, out="net.h", double=True): "net"}, rows, "double")
    assert outputs == pytest.approx(stack.run(rows))
    with pytest.raises(ngage.NgageError, match="--double is for C"):
        ngage.export(stack, out="net.py", double=True)
