import math
import sys
import threading
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import ngage
from ngage.engine import program
from ngage.tasks import find_task
from ngage.tasks.candidates import Candidates
from tests.support import command, networks, simulate

ROWS = np.linspace(-1, 1, 7)[:, None]
SMALL = {"seed": 1, "population": 3, "generations": 3}
SOURCE = """\
class Mine:
    inputs = outputs = 1

    def score(self, network):
        return {}

def make():
    return Mine()

mine = Mine()
"""


class Square:
    inputs = outputs = 1

    def score(self, network):
        return -((network.run(ROWS) - ROWS**2) ** 2).mean()


class SquareInBatches:
    inputs = outputs = 1

    def score_batch(self, networks):
        return -((networks.run(ROWS) - ROWS**2) ** 2).mean(axis=(1, 2))


def task_with(**attributes):
    return type("Odd", (Square,), attributes)


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize("task", ["my_task.py:Mine", "my_task.py:make", "my_task:mine"])
def test_a_class_a_factory_and_an_instance_are_found(task):
    Path("my_task.py").write_text(SOURCE.format("7"))
    assert find_task(task).score(networks("srn")[0]) == 7


@pytest.mark.parametrize("optimizer", ["gaussian", "cma"])
@pytest.mark.parametrize("task", [Square, SquareInBatches])
def test_the_best_never_gets_worse_and_is_what_was_saved(task, optimizer):
    log = []
    result = ngage.evolve(
        "layered", task(), optimizer=optimizer, out="run", on_progress=log.append, **SMALL
    )
    fitness = [entry.fitness for entry in log]
    assert fitness == sorted(fitness)
    assert fitness[0] < fitness[-1] == Square().score(ngage.Network.load("run"))
    assert result.steps == result.evaluations * len(ROWS)
    assert result.solved is None


def test_a_goal_ends_the_run_and_the_activation_is_used():
    result = ngage.evolve("layered", task_with(goal=-0.2, activation="tanh"), seed=1)
    assert result.solved
    assert result.network.to_dict()["neurons"][-1]["activation"] == "tanh"


def test_only_one_call_runs_at_a_time_and_workers_change_nothing():
    class Jealous(Square):
        busy = False

        def score(self, network):
            assert not self.busy
            self.busy = True
            time.sleep(1e-5)
            self.busy = False
            return super().score(network)

    one, three = (ngage.evolve("srn", Jealous, workers=n, **SMALL) for n in (1, 3))
    assert one.network == three.network


def test_a_batch_steps_each_network_as_it_steps_alone():
    [network] = networks("scn", shape=(2, 3))
    rng = np.random.default_rng(0)
    weights, rows = rng.normal(size=(4, len(network.weights))), rng.normal(size=(4, 30, 2))
    batch = Candidates(network.topology, weights)
    expected = [
        simulate(network.with_weights(w), own) for w, own in zip(weights, rows, strict=True)
    ]
    for _ in range(2):
        batch.reset()
        stepped = np.stack([batch.step(rows[:, step]) for step in range(30)], axis=1)
        assert stepped == pytest.approx(np.array(expected))
        assert (batch.run(rows) == stepped).all()
    assert batch.steps == 4 * 4 * 30
    with pytest.raises(ngage.NgageError, match=r"\(4, 2\), got shape \(3, 2\)"):
        batch.step(np.zeros((3, 2)))


def test_a_population_shares_one_program():
    [network], scores = networks("srn", units=13), np.empty(50)  # a topology that no test has met
    with mock.patch.object(program, "Program", wraps=program.Program) as made:
        evaluator = find_task(Square).evaluator(network.topology, 50)
        scores = evaluator(np.tile(network.weights, (50, 1)), None).scores
    assert made.call_count == 1
    assert (scores == Square().score(network)).all()


@pytest.mark.parametrize(
    ("returned", "cause", "line"),
    [
        ("1 / 0", "raised ZeroDivisionError", "5: return 1 / 0"),
        ("network.step([1, 2])", "expected inputs of shape (1)", "5: return network.step"),
        ("None", "returned None; expected a number", "4"),
        ("'0.5'", "returned '0.5'", "4"),
        ("[1, 2]", "returned shape (2,)", "4"),
    ],
)
def test_a_faulty_task_is_named_with_its_line(capsys, returned, cause, line):
    Path("mine.py").write_text(SOURCE.format(returned))
    status, _, errors = command(capsys, "evolve", "srn", "--task", "mine.py:Mine")
    assert status == 2
    for part in ("task mine.py:Mine", cause, f"mine.py:{line}"):
        assert part in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("absent.py:Mine", "there is no file absent.py"),
        ("absent:Mine", "No module named 'absent'"),
        ("mine.py:mkae", "did you mean 'make'"),
        ("broken.py:Mine", r"SyntaxError.*broken.py, line 5"),
        ("mine.py:", "expected the task as module:name"),
        (lambda network: 0, "called with no arguments"),
        (task_with(inputs=0), "needs 'inputs'"),
        (task_with(score=None), "needs a method score"),
        (task_with(activation="tahn"), "did you mean 'tanh'"),
        (task_with(goal="high"), "goal of the task Odd must be a number"),
        (task_with(score_batch=lambda *_: [0, 0]), r"returned shape \(2,\); expected shape"),
        (task_with(score=lambda *_: math.nan), "returned NaN for all"),
    ],
)
def test_a_task_that_cannot_work_is_refused(task, message):
    Path("mine.py").write_text(SOURCE.format("0"))
    Path("broken.py").write_text(SOURCE.format("("))
    with pytest.raises(ngage.NgageError, match=message):
        ngage.evolve("srn", task, seed=1)


@pytest.mark.parametrize("optimizer", ["gaussian", "cma"])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_nan_and_infinity_never_win(bad, optimizer):
    def score(_, network):
        [output] = network.step([1])
        return output if output < 0 else bad

    result = ngage.evolve("srn", task_with(score=score), optimizer=optimizer, **SMALL)
    assert -0.1 < result.fitness < 0


@pytest.mark.parametrize("optimizer", ["gaussian", "cma"])
def test_the_clock_is_heard_between_two_scores(optimizer):
    slow = task_with(score=lambda *_: time.sleep(0.02) or 0)
    result = ngage.evolve(
        "srn", slow, seed=1, population=2, time=0.05, workers=1, optimizer=optimizer
    )
    assert 0 < result.evaluations < 8


def test_a_task_with_state_stays_on_this_thread_and_gives_one_result():
    class Noisy(Square):
        def __init__(self):
            self.rng = np.random.default_rng(0)

        def score(self, network):
            assert threading.current_thread() is threading.main_thread()
            return super().score(network) + 0.1 * self.rng.random()

    one, three = (ngage.evolve("srn", Noisy, workers=n, **SMALL) for n in (1, 3))
    assert one.network == three.network


def test_a_run_with_no_budget_ends_soon_on_a_plateau():
    result = ngage.evolve("srn", task_with(score=lambda *_: 0), seed=1, population=2)
    assert result.ending == "no longer improving"
    assert result.generations < 50
