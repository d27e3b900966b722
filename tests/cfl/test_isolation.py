import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import z3

from cfl.proof import prove, terms
from cfl.proof.isolation import Deadline, isolated
from tests.cfl.predictors import blocks


def test_proofs_on_threads_share_no_context(monkeypatch):
    monkeypatch.delattr(z3.z3, "main_ctx")
    names = ["anbn", "anbncn"] * 2
    with ThreadPoolExecutor(4) as threads:
        proofs = list(threads.map(prove, map(blocks, names), names))
    assert [proof.verdict for proof in proofs] == ["proved"] * 4


def test_ctrl_c_stops_the_solver():
    def endless():
        x, y, z = (z3.ToInt(terms.real(name)) for name in "xyz")
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        terms.example(Deadline(1e6), x > 0, y > 0, x * x * x + y * y * y == z * z * z)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            isolated(endless)
    finally:
        signal.signal(signal.SIGINT, before)


IN_A_DESTRUCTOR = """
import signal, z3
from ngage.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)
free = z3.AstRef.__del__

def press(term):
    z3.AstRef.__del__ = free
    signal.raise_signal(signal.SIGINT)

z3.AstRef.__del__ = press
main()
"""


def test_ctrl_c_in_a_destructor_exits_130():
    blocks("anbn").save("anbn.json")
    command = [sys.executable, "-c", IN_A_DESTRUCTOR, "prove", "anbn.json", "--task", "anbn"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")
