import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import ngage
from ngage import NgageError
from ngage.runs import executors, remote
from ngage.runs.clock import Clock
from tests.runs.jobs import JOBS, QUICK, essence
from tests.support import ROOT, command, networks


def local_cluster(workers, threads=1):
    """A real scheduler and worker processes, all on loopback."""
    pages = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    return LocalCluster(
        n_workers=workers, threads_per_worker=threads, host="127.0.0.1", silence_logs=50, **pages
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running:
        yield running


@pytest.fixture(scope="module")
def spawned():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize("job", JOBS)
def test_one_worker_two_threads_and_a_cluster_agree(job, data, cluster):
    grammar, task, options = JOBS[job]
    alone, *others = (
        essence(ngage.evolve(grammar, task, generations=4, **QUICK | options, **where))
        for where in ({"workers": 1}, {"workers": 2}, {"scheduler": cluster.scheduler_address})
    )
    assert others == [alone, alone]


def test_train_takes_a_scheduler_on_the_command_line(cluster, capsys):
    networks("srn")[0].save("mine.json")
    for out, where in (("here", []), ("there", ["--scheduler", cluster.scheduler_address])):
        options = ["--seed", 1, "--generations", 250, "--out", out, *where]
        assert command(capsys, "train", "mine.json", "--task", "0n1n", *options)[0] == 0
    assert ngage.Network.load("here") == ngage.Network.load("there")


def test_a_worker_that_is_killed_changes_nothing(cluster):
    victim = next(iter(cluster.workers.values())).pid

    def kill(now):
        if now.generations == 2:
            threading.Timer(0.005, os.kill, (victim, signal.SIGKILL)).start()

    options = QUICK | {"generations": 12, "population": 12}
    result = ngage.evolve("scn", scheduler=cluster.scheduler_address, on_progress=kill, **options)
    assert essence(result) == essence(ngage.evolve("scn", **options))
    assert victim not in [worker.pid for worker in cluster.workers.values()]


def test_even_the_shortest_time_gives_a_network_on_a_cluster(cluster):
    result = ngage.evolve("srn", time=1e-9, scheduler=cluster.scheduler_address, **QUICK)
    assert (result.ending, result.generations) == ("out of time", 1)


def test_spawned_workers_take_a_task_that_they_cannot_import(spawned):
    class Local:  # as in a notebook
        inputs = outputs = 1

        def score(self, network):
            return -abs(network.run([[1]])[0, 0] - 3)

    options = QUICK | {"generations": 3}
    result = ngage.evolve("layered", Local, executor=spawned, **options)
    assert essence(result) == essence(ngage.evolve("layered", Local, **options))


def test_a_task_that_cannot_travel_or_fails_on_a_worker_is_named(spawned):
    class Fussy:
        inputs = outputs = 1
        home = os.getpid()

        def score(self, network):
            return 1 / (os.getpid() == self.home)

    with pytest.raises(NgageError, match=r"score\(\) of the task Fussy raised ZeroDivisionError"):
        ngage.evolve("layered", Fussy, executor=spawned, **QUICK)
    Fussy.lock = threading.Lock()
    with pytest.raises(NgageError, match=r"Fussy cannot be sent to workers.*lock"):
        ngage.evolve("layered", Fussy, executor=spawned, **QUICK)


def test_an_executor_that_is_broken_is_named():
    executor = ProcessPoolExecutor(1)
    executor.shutdown()
    with pytest.raises(NgageError, match=r"were lost \(RuntimeError"):
        ngage.evolve("srn", executor=executor, **QUICK)


def test_a_cluster_with_no_workers_is_not_awaited_for_ever(monkeypatch):
    monkeypatch.setattr(remote, "_SECONDS_FOR_A_WORKER", 0.5)
    monkeypatch.setattr(executors, "_SECONDS_BETWEEN_COUNTS", 0.1)
    with local_cluster(1) as cluster:

        def dismiss(_):
            cluster.scale(0)
            cluster.sync(cluster._correct_state)

        where = {"scheduler": cluster.scheduler_address, "out": "out"}
        with pytest.raises(NgageError, match=r"no workers .* ngage resume out$"):
            ngage.evolve("srn", generations=3, on_progress=dismiss, **where | QUICK)
    assert ngage.resume("out").generations == 3


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:abc", "127.0.0.1:99999"])
def test_an_address_needs_a_port(address):
    with pytest.raises(NgageError, match="is not an address like"):
        ngage.evolve("srn", scheduler=address)


def test_a_scheduler_that_is_not_there_is_named(monkeypatch, capsys):
    monkeypatch.setattr(executors, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        status, _, error = command(capsys, "evolve", "srn", "--scheduler", address)
    assert status == 2
    assert error.startswith(f"cannot reach a Dask scheduler at {address}")
    assert not os.listdir()  # noqa: PTH208


def test_a_task_that_seeds_numpy_gives_one_result_on_two_threads_of_a_worker():
    class Seeding:
        inputs = outputs = 1

        def score(self, network):
            np.random.seed(0)
            time.sleep(1e-5)  # the other thread may run
            return -abs(network.run([[1]])[0, 0] - np.random.rand())

    options = QUICK | {"generations": 2}
    with local_cluster(1, threads=2) as cluster:
        there = ngage.evolve("layered", Seeding, scheduler=cluster.scheduler_address, **options)
    assert essence(there) == essence(ngage.evolve("layered", Seeding, **options))


def test_jobs_that_end_after_each_spell_change_nothing(cluster):
    options, where = QUICK | {"generations": 3}, cluster.scheduler_address
    with Client(where, set_as_default=False) as client:
        setting = "import ngage.runs.remote as r; r._LONGEST_JOB_SECONDS = {}"
        client.run(exec, setting.format(0), {})
        there = ngage.evolve("srn", scheduler=where, **options)
        client.run(exec, setting.format(remote._LONGEST_JOB_SECONDS), {})
    assert essence(there) == essence(ngage.evolve("srn", **options))


def test_a_worker_that_lacks_the_tasks_module_says_so(cluster, data, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("task.py").rename("only_here.py")
    with pytest.raises(NgageError, match=r"cannot load the task .*No module named 'only_here'"):
        ngage.evolve("srn", "only_here:Ramp", scheduler=cluster.scheduler_address, **QUICK)


SCHEDULER = """\
import sys
from tests.runs.test_workers import local_cluster

if __name__ == "__main__":
    with local_cluster(1) as cluster:
        print(cluster.scheduler_address, flush=True)
        sys.stdin.read()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGSTOP")
def test_a_scheduler_that_stops_answering_ends_the_run_resumably(monkeypatch):
    def freeze(_):
        scheduler.send_signal(signal.SIGSTOP)

    arguments, pipe = [sys.executable, "-c", SCHEDULER], subprocess.PIPE
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, text=True, cwd=ROOT) as scheduler:
        options = QUICK | {"generations": 3, "scheduler": scheduler.stdout.readline().strip()}
        try:
            with monkeypatch.context() as patch:
                patch.setattr(executors, "_SECONDS_TO_ANSWER", 1)
                with pytest.raises(NgageError, match=r"has not answered .* ngage resume out$"):
                    ngage.evolve("srn", out="out", on_progress=freeze, **options)
            scheduler.send_signal(signal.SIGCONT)
            with monkeypatch.context() as patch:
                # The time runs out while the run waits for its second generation.
                timer = threading.Timer(0.3, patch.setattr, (Clock, "seconds", 1e9))
                options["on_progress"] = lambda now: now.generations > 1 or freeze(timer.start())
                assert ngage.evolve("srn", time=1e6, **options).ending == "out of time"
        finally:
            scheduler.send_signal(signal.SIGCONT)
    assert essence(ngage.resume("out")) == essence(ngage.evolve("srn", generations=3, **QUICK))
