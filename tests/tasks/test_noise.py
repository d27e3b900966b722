from types import SimpleNamespace

import numpy as np
import pytest

import ngage
from ngage.runs import clock

ROWS = np.linspace(-1, 1, 7)[:, None]
NOISES = {
    "normal": (lambda rng: rng.normal(), 0.3),
    "won or lost": (lambda rng: rng.random() < 0.5, 0.9),
    "mostly won": (lambda rng: rng.random() < 0.8, 1),
    "a rare jackpot": (lambda rng: 100 * (rng.random() < 0.01), 10),
}


def error(network):
    return ((network.run(ROWS) - ROWS**2) ** 2).mean()


class Task:
    inputs = outputs = 1

    def __init__(self, score, goal=None, seed=0):
        self.rng, self.goal, self._score, self.calls = np.random.default_rng(seed), goal, score, 0

    def score(self, network):
        self.calls += 1
        return self._score(network, self.rng)


@pytest.mark.parametrize(("noise", "goal"), NOISES.values(), ids=list(NOISES))
def test_pure_noise_is_never_solved(noise, goal):
    for seed in range(20):
        task = Task(lambda _, rng: noise(rng), goal, seed)
        result = ngage.evolve("srn", task, seed=seed, population=2, generations=3)
        assert (result.solved, result.ending) == (False, "out of generations")
        assert result.fitness < goal


def test_what_is_reported_is_not_the_luckiest_score():
    options = {"population": 4, "generations": 3}
    results = [
        ngage.evolve("srn", Task(lambda _, rng: rng.normal(), seed=seed), seed=seed, **options)
        for seed in range(8)
    ]
    assert abs(np.mean([result.fitness for result in results])) < 0.1
    for result in results:
        assert result.fitness == result.assessment.held_out == result.front[-1].fitness
        assert "noise: the mean of 100 fresh repeats" in result.assessment.summary


def test_a_noisy_task_that_can_be_solved_is():
    task = Task(lambda network, rng: rng.normal(0, 0.02) - error(network), goal=-0.05)
    result = ngage.evolve("layered", task, seed=1)
    assert result.solved
    assert error(result.network) < 0.05
    assert result.fitness == pytest.approx(-error(result.network), abs=0.008)


def test_a_task_with_no_noise_costs_little_more_than_its_evaluations():
    task = Task(lambda network, _: -error(network), goal=-0.05)
    result = ngage.evolve("layered", task, seed=1)
    assert (result.solved, result.fitness) == (True, -error(result.network))
    assert task.calls < 1.02 * result.evaluations + 330


def test_noise_that_only_the_test_meets_takes_solved_back():
    task = Task(lambda *_: task.calls < 340 or task.calls % 2, goal=1)
    result = ngage.evolve("srn", task, seed=1, population=2)
    assert (result.solved, result.ending) == (False, "stopped early")
    assert "does not bear that out" in result.notes[0]


def test_a_resumed_run_remembers_the_noise():
    ngage.evolve("srn", Task(lambda _, rng: rng.normal()), population=2, generations=1, out="out")
    assert ngage.resume("out", Task(lambda *_: 7), generations=2).fitness == 7


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("cost", [0.01, 0.25])
def test_time_bounds_the_whole_job_and_too_few_repeats_solve_nothing(monkeypatch, spread, cost):
    task = Task(lambda _, rng: 9 + spread * rng.normal(), goal=0)
    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: task.calls * cost))
    result = ngage.evolve("srn", task, seed=1, time=5, out="out")
    assert result.seconds <= 5
    assert result.solved is (cost == 0.01)
    assert result.fitness == pytest.approx(9, abs=2 * spread)
    assert result.network == ngage.Network.load("out")
    assert ("too few trials" in "".join(result.notes)) is not result.solved


def test_rare_failures_are_noticed_before_a_claim():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        task = Task(lambda *_, rng=rng: 1 if rng.random() > 0.03 else -100, goal=0)
        assert not ngage.evolve("layered", task, seed=seed, generations=1, population=2).solved
