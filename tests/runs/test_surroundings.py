"""A run in the places where users put one: another process, a notebook, a server with no screen."""

import errno
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import ngage
from ngage import NgageError, StoredRun
from tests.runs.jobs import QUICK, essence

NOTEBOOK = """\
import asyncio, multiprocessing
from concurrent.futures import ProcessPoolExecutor
import ngage

class Mine:
    inputs = outputs = 1

    def score(self, network):
        return -abs(network.run([[1]])[0, 0] - 3)

async def cell():
    options = {"seed": 1, "population": 2, "generations": 2}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        there = ngage.evolve("layered", Mine, executor=pool, **options)
    assert there.network == ngage.evolve("layered", Mine, workers=2, **options).network

asyncio.run(cell())
"""


def python(*arguments, **environment):
    subprocess.run([sys.executable, *arguments], env=os.environ | environment, check=True)


def test_ten_generations_are_four_a_new_process_and_six_more():
    ngage.evolve("srn", generations=4, out="out", **QUICK)
    python("-m", "ngage", "resume", "out", "--generations", "10", PYTHONHASHSEED="7")
    whole = ngage.evolve("srn", generations=10, **QUICK)
    assert essence(StoredRun.open("out").to_result()) == essence(whole)


def test_checkpoints_and_plots_change_nothing(monkeypatch):
    def plot(now):
        now.network.step([1])
        if now.generations == 2:
            ngage.draw_network(now.network, "now.svg")

    plain = ngage.evolve("srn", generations=4, **QUICK)
    monkeypatch.setattr("ngage.runs.checkpointer._SHARE", 1e9)
    monkeypatch.setattr("ngage.runs.checkpointer._FIRST_WAIT", 0)
    watched = ngage.evolve("srn", generations=4, out="out", on_progress=plot, **QUICK)
    assert Path("now.svg").exists()
    assert essence(watched) == essence(plain)


def test_a_folder_that_holds_a_run_is_refused_and_left_alone():
    ngage.evolve("srn", generations=1, out="out", **QUICK)
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*")}
    with pytest.raises(NgageError, match="already holds a run"):
        ngage.evolve("scn", out="out", on_progress=pytest.fail)
    assert {path: path.read_bytes() for path in Path("out").rglob("*.*")} == before


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(monkeypatch):
    def refuse(*_, **__):  # permissions would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    Path("out").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(NgageError, match=r"cannot use out .*Read-only"):
            ngage.evolve("scn", out="out", on_progress=pytest.fail)
    assert not list(Path("out").iterdir())


def test_workers_work_from_a_notebook():
    """As there: an event loop runs, and the task is in a `__main__` that has no file."""
    python("-c", NOTEBOOK)


def test_no_worker_outlives_a_run_that_fails():
    before, during = set(threading.enumerate()), set()

    def fail(_):
        during.update(threading.enumerate())
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        ngage.evolve("srn", workers=3, on_progress=fail, **QUICK)
    assert during > before
    assert not any(thread.is_alive() for thread in during - before)


def test_plots_need_no_screen_and_no_other_program(solved):
    solved.network.save("best.json")
    bare = {"PATH": "", "DISPLAY": "", "WAYLAND_DISPLAY": "", "MPLBACKEND": "TkAgg"}
    python("-m", "ngage", "draw", "best.json", "--out", "net.png", **bare)
    assert Path("net.png").read_bytes().startswith(b"\x89PNG")
