"""A step of an exported header beside emlearn's, and its size on a Cortex-M0.

python benchmarks/c_export.py

It needs gcc, `pip install emlearn`, and for the sizes arm-none-eabi-gcc with newlib.
"""

import subprocess
import tempfile
import time
import warnings
from contextlib import chdir
from pathlib import Path

import emlearn
import numpy as np
from sklearn.neural_network import MLPRegressor

import ngage
from figures import Row, show, verdict
from timing import pin_to_one_core, spread, with_hidden

MLP = """Net -> {{
    inputs = input_neurons({0}); let h = neurons({1}, {2}); outputs = neurons(1, linear)
    connections += full_connect(inputs, h) | full_connect(h, outputs)
}}"""
TIMED = """#include <stdio.h>
#include <time.h>
#include "{name}.h"
int main(void) {{
    static volatile float given[{inputs}];
    float x[{inputs}], y[1], total = 0;
    {start}
    for (int n = 0; n < {steps}; n++) {{
        given[n % {inputs}] = (float)(n % 13) / 6 - 1;
        for (int i = 0; i < {inputs}; i++) x[i] = given[i];
        {step};
        total += y[0];
    }}
    printf("%f %f", 1e9 * (double)clock() / CLOCKS_PER_SEC / {steps}, (double)total / {steps});
}}
"""
CALLS = {
    "ours": ("ours_state state; ours_reset(&state);", "ours_step(&state, x, y)"),
    "theirs": ("", "y[0] = theirs_regress1(x, {inputs})"),
}
BARE = """#include "net.h"
net_state state;
float x[NET_INPUTS], y[NET_OUTPUTS];
void start(void) {
    net_reset(&state);
    for (;;) { net_step(&state, x, y); __asm__ volatile("" ::: "memory"); }
}
"""


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def mlp(inputs, hidden, activation):
    """The same weights go to both."""
    grammar = ngage.Grammar(MLP.format(inputs, hidden, activation))
    network, model = (
        next(ngage.sample(grammar, f"parity{inputs}", seed=0)),
        MLPRegressor(hidden_layer_sizes=hidden, activation=activation, max_iter=1),
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(np.eye(inputs), np.arange(inputs))
    content = network.to_dict()
    for connection in content["connections"]:
        source, target = connection["from"][0]["neuron"], connection["to"] - inputs
        layer, place = (0, (source, target)) if source < inputs else (1, (source - inputs, 0))
        model.coefs_[layer][place] = connection["weight"]
    biases = np.array([neuron["bias"] for neuron in content["neurons"][inputs:]])
    model.intercepts_ = [biases[:-1], biases[-1:]]
    ngage.export(network, out="ours.h")
    emlearn.convert(model, method="loadable").save(name="theirs", file="theirs.h")
    seconds = {}
    for name, (start, step) in CALLS.items():
        steps, step = 200_000_000 // (inputs * hidden + 500), step.format(inputs=inputs)
        Path(f"{name}.c").write_text(
            TIMED.format(name=name, inputs=inputs, start=start, steps=steps, step=step)
        )
        started = time.perf_counter()
        run("gcc", "-O2", f"-I{emlearn.includedir}", f"{name}.c", "-o", name, "-lm")
        seconds[name] = time.perf_counter() - started
    turns = np.array([[run(f"./{name}").split() for name in CALLS] for _ in range(5)], float)
    assert np.allclose(turns[:, 0, 1], turns[:, 1, 1], rtol=1e-3)
    ours, theirs = turns[..., 0].T
    work = f"{inputs}-{hidden}-1 {activation}, ns; it compiles in {seconds['ours']:.1f} s"
    lead = verdict(np.median(theirs) / np.median(ours), 1)
    return Row(work, spread(ours), f"emlearn: {spread(theirs)}", *lead)


def on_cortex_m0():
    network = with_hidden("srn", "units", 9, "0n1n")
    ngage.export(network, out="net.h")
    Path("bare.c").write_text(BARE)
    compile_ = "arm-none-eabi-gcc", "-O2", "-mcpu=cortex-m0", "-mthumb", "bare.c"
    linking = "-nostartfiles", "--specs=nano.specs", "-Wl,-e,start,--gc-sections", "-lm"
    for what, options in (
        ("its own code and data", ["-c"]),
        ("with float arithmetic and expf", linking),
    ):
        run(*compile_, *options, "-o", "bare")
        size = int(run("arm-none-eabi-size", "bare").splitlines()[1].split()[3])
        work = f"an SRN of {len(network.topology.trainable)} weights on a Cortex-M0, {what}, bytes"
        yield Row(work, f"{size:,}", goal="2,000" + " **missed**" * (size > 2_000))


if __name__ == "__main__":
    pin_to_one_core()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        show(mlp(*each) for each in [(4, 8, "relu"), (10, 32, "tanh"), (100, 100, "relu")])
        show(on_cortex_m0())
