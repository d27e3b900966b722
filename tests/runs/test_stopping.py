"""Signals, and what else a run meets on a real machine."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import ngage
from cfl import experiments
from cfl.experiments import trials
from ngage import Network, StoredRun, interrupts
from tests.runs.jobs import QUICK, essence
from tests.support import networks

fcntl = pytest.importorskip("fcntl", reason="needs POSIX")

NGAGE = [sys.executable, "-m", "ngage"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
TERMINATING = [signal.SIGTERM, signal.SIGHUP]
HANGING = """\
import pathlib, time

class Task:
    inputs = outputs = 1
    scores = []

    def score(self, network):
        if len(self.scores) == 40:
            pathlib.Path("top").write_text(repr(max(self.scores)))
            time.sleep(1000)
        self.scores.append(float(network.run([[1]])[0, 0]))
        return self.scores[-1]
"""
POOL = """\
import multiprocessing, os, signal, sys
from concurrent.futures import ProcessPoolExecutor
import ngage

class Task:
    inputs = outputs = 1

    def score(self, network):
        if multiprocessing.parent_process() and not os.path.exists("sent"):
            os.mkdir("sent")
            os.killpg(0, signal.SIGINT)
        return float(network.run([[1]])[0, 0])

with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
    try:
        ngage.evolve("layered", Task, seed=1, executor=pool, out="out")
    except ngage.Interrupted as stop:
        print(stop.result.network == ngage.Network.load("out"))
"""


def default_signals():
    """The tests themselves may run under nohup, or in the background."""
    for number in (signal.SIGINT, *TERMINATING):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def unhandled():
    before = {number: signal.signal(number, signal.SIG_DFL) for number in TERMINATING}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize("number", TERMINATING)
@pytest.mark.parametrize("runs", [None, 2])
def test_sigterm_and_sighup_act_as_ctrl_c_even_if_sent_twice(unhandled, monkeypatch, number, runs):
    def stop(_):
        signal.raise_signal(number)
        signal.raise_signal(number)

    monkeypatch.setattr(interrupts, "_ECHO_SECONDS", 1e9)
    options = QUICK | {"generations": 3, "runs": runs}
    with pytest.raises(ngage.Interrupted) as interruption:
        ngage.evolve("srn", out="out", on_progress=stop, **options)
    assert interruption.value.result.network == Network.load("out")
    assert signal.getsignal(number) is signal.SIG_DFL
    assert ngage.resume("out").network == ngage.evolve("srn", **options).network


def test_sigterm_ends_an_experiment_with_its_findings(unhandled, monkeypatch):
    monkeypatch.setattr(trials, "MOST_GENERATIONS", 100)
    with pytest.raises(ngage.Interrupted) as interruption:
        experiments.reproduce(
            "table1", seed=1, out="out", on_progress=lambda _: signal.raise_signal(signal.SIGTERM)
        )
    assert interruption.value.result.path.exists()


def test_nohup_is_respected(unhandled):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    result = ngage.evolve(
        "srn", generations=2, on_progress=lambda _: signal.raise_signal(signal.SIGHUP), **QUICK
    )
    assert result.generations == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_still_be_terminated(unhandled):
    with interrupts.terminating_as_ctrl_c(), interrupts.deferring_ctrl_c(threading.Event()):
        if not (child := os.fork()):
            signal.raise_signal(signal.SIGTERM)
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGTERM


def test_a_run_whose_terminal_is_gone_keeps_its_result():
    screen, terminal = os.openpty()
    arguments = [*NGAGE, "evolve", "srn", "--no-stop", "--time", "120", "--out", "out"]
    where = {"stdout": terminal, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(arguments, preexec_fn=default_signals, **where) as process:
        os.close(terminal)
        shown = b""
        while b"fitness" not in shown:
            shown += os.read(screen, 4096)
        os.close(screen)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 130
    assert StoredRun.open("out").to_result().ending == "interrupted"


def test_the_best_is_on_disk_while_a_task_hangs_and_a_second_ctrl_c_says_where():
    def saved():
        top = Path("top").read_text() if Path("top").exists() else None
        network = Network.load("out") if Path("out/best.json").exists() else None
        return top and network and network.run([[1]])[0, 0] == float(top)

    Path("hanging.py").write_text(HANGING)
    arguments = [*NGAGE, "evolve", "layered", "--task", "hanging.py:Task", "--out", "out"]
    with subprocess.Popen(arguments, preexec_fn=default_signals, **PIPES) as process:
        wait_until(saved, process)
        process.send_signal(signal.SIGTERM)
        time.sleep(0.1)  # so that the two arrive in this order
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert errors == "interrupted; the run's best network so far is in out/best.json\n"
    assert saved()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_ctrl_c_to_the_whole_process_group_gives_a_result(method):
    arguments = [sys.executable, "-c", POOL, method]
    ended = subprocess.run(arguments, start_new_session=True, preexec_fn=default_signals, **PIPES)
    assert ended.stdout == "True\n"


@pytest.mark.parametrize("arguments", [["--help"], ["grammars"]])
def test_output_that_cannot_be_written_gives_one_line(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*NGAGE, *arguments], **PIPES | {"stdout": writer})
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (2, "cannot write the output: Broken pipe\n")


def test_output_is_utf8_in_any_locale():
    networks("srn")[0].save("net.json")
    arguments = [*NGAGE, "export", "net.json", "--out", "猫.dot"]
    output = subprocess.check_output(arguments, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.decode() == "Exported to 猫.dot\n"


def test_resuming_with_other_instructions_gives_a_note():
    ngage.evolve("srn", generations=1, out="out", **QUICK)
    assert ngage.resume("out", generations=2).notes == ()
    record = json.loads(Path("out/run.json").read_text())
    assert record["versions"]["instructions"]
    record["versions"]["instructions"] = "other"
    Path("out/run.json").write_text(json.dumps(record))
    assert "begun with instructions other" in ngage.resume("out", generations=3).notes[0]


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_with_no_locks_gives_a_note(monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert "no locks" in ngage.evolve("srn", generations=1, out="out", **QUICK).notes[0]
    assert essence(ngage.resume("out", generations=2)) == essence(
        ngage.evolve("srn", generations=2, **QUICK)
    )


@pytest.mark.parametrize(("name", "runs"), [("history", None), ("runs", 2)])
def test_a_csv_that_a_spreadsheet_holds_open_gives_a_note(monkeypatch, name, runs):
    def replace(draft, path, replace=Path.replace):
        if path.name == f"{name}.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        result = ngage.evolve("srn", generations=2, runs=runs, out="out", **QUICK)
    assert f"see {name}.new.csv" in result.to_dict()["notes"][0]
    assert Path(f"out/{name}.new.csv").read_text().count("\n") == 3
    assert ngage.resume("out", generations=3).notes == ()
    assert not Path(f"out/{name}.new.csv").exists()
