"""What every optimiser promises the driver, whether it is ours or a user's."""

import pickle
import runpy
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.metadata import entry_points
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ngage
from ngage import NgageError
from ngage.optimizers.choice import BUILT_IN, ENTRY_POINT_GROUP
from ngage.options import EVOLVE, checked, declared
from ngage.runs.plan import Plan
from ngage.search.workers import Threads
from ngage.tasks import TaskOptions, find_task
from tests.runs.jobs import essence
from tests.support import CASES, ROOT, command, load, never

EXAMPLES = [
    f"{ROOT}/examples/own_optimizer.py:Climber",
    f"{ROOT}/examples/wrapped_optimizer.py:PyCma",
]
OPTIMIZERS = [*BUILT_IN, *entry_points(group=ENTRY_POINT_GROUP).names, *EXAMPLES]
# One that cannot learn parity needs a job here.
JOBS = {"kohonen": ("kohonen", str(CASES / "tables" / "repeated-rows.csv"))}
WAVE = pl.DataFrame({"y": np.sin(np.arange(60.0)) ** 3})
JOBS["lm"] = ("series", find_task(WAVE, TaskOptions(horizon=2)))
QUICK = {"seed": 1, "population": 3, "no_stop": True}
every_optimizer = pytest.mark.parametrize(
    "name", OPTIMIZERS, ids=lambda name: name.rpartition(":")[2]
)


def job(name):
    return JOBS.get(name, ("layered", "parity3"))


def search_of(name, grammar, task):
    options = checked({"optimizer": name, "seed": 1}, *EVOLVE)
    return Plan(load(grammar), task, options).search(Threads)


@every_optimizer
def test_a_round_gains_counts_its_cost_and_leaves_its_individual_alone(name):
    search = search_of(name, *job(name))
    driver, first = search.driver, search.champion
    before = pickle.dumps(first)
    (trained, effort), (again, _) = (
        driver.train(one, 10, never) for one in (first, pickle.loads(before))
    )
    assert pickle.dumps(first.state) == pickle.dumps(pickle.loads(before).state)
    np.testing.assert_equal(tuple(trained.state), tuple(again.state))
    assert (effort.generations, effort.evaluations) == (10, 10 * driver.settings.population)
    assert effort.steps >= effort.evaluations
    assert trained.fitness == search.task.score(trained.network) > search.task.score(first.network)
    assert driver.train(first, 10, lambda: True)[1].generations >= 1


@pytest.mark.parametrize(
    ("name", "option"), [(name, key) for key, one in declared(*EVOLVE).items() for name in one.of]
)
def test_an_optimiser_heeds_each_option_that_it_takes(name, option):
    options = {"optimizer": name, "generations": 1, "set": {"units": 1}, **QUICK}
    usual, other = (
        ngage.evolve("srn", **options, **more).network
        for more in ({}, {option: True if option == "sgd" else 3})
    )
    assert usual != other


@every_optimizer
def test_stagnation_brings_a_restart(name):
    search = search_of(name, *job(name))
    state, network = search.champion.state, search.champion.network
    state.levels[:], state.flat[:] = 1e9, 5
    for restart_after, restarted in (7, False), (5, True):
        driver = replace(
            search.driver, settings=replace(search.driver.settings, restart_after=restart_after)
        )
        driver.run(own := state.copy(), network, 1, never)
        assert (own.levels < 1e9).all() == restarted


@pytest.mark.parametrize(
    "name", [name for name in OPTIMIZERS if name not in JOBS], ids=lambda n: n[-7:]
)
def test_every_weight_keeps_to_its_kind(name):
    result = ngage.evolve(load("everything.ag"), optimizer=name, generations=2, **QUICK)
    specs = result.network.topology.specs
    assert all(
        map(lambda spec, weight: spec.admits(weight), specs, result.network.weights, strict=True)
    )


@every_optimizer
def test_threads_and_a_resume_change_nothing(name):
    whole = ngage.evolve(*job(name), optimizer=name, generations=5, workers=1, **QUICK)
    ngage.evolve(*job(name), optimizer=name, generations=3, workers=2, out="run", **QUICK)
    assert essence(
        ngage.resume("run", job(name)[1] if name == "lm" else None, generations=5)
    ) == essence(whole)


def test_the_fused_loop_takes_the_drivers_steps():
    search = search_of("gaussian", "scn", "0n1n")
    fused = replace(search.driver, settings=replace(search.driver.settings, restart_after=4))
    stepwise = replace(fused, kind=type("Stepwise", (fused.kind,), {"fused": lambda *_: None}))
    (quick, cost), (slow, same_cost) = (
        each.train(search.champion, 60, never) for each in (fused, stepwise)
    )
    assert (quick.network, quick.estimate, cost) == (slow.network, slow.estimate, same_cost)
    np.testing.assert_equal(tuple(quick.state), tuple(slow.state))


def climber():
    return runpy.run_path(EXAMPLES[0].rpartition(":")[0])["Climber"]()


def test_an_object_goes_to_other_processes_and_is_given_again_to_resume():
    whole = ngage.evolve("layered", "parity3", optimizer=climber(), generations=4, **QUICK)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ngage.evolve(
            "layered",
            "parity3",
            optimizer=climber(),
            generations=2,
            executor=pool,
            out="run",
            **QUICK,
        )
    with pytest.raises(NgageError, match="Python object Climber; give it again as optimizer"):
        ngage.resume("run", generations=4)
    assert essence(ngage.resume("run", optimizer=climber(), generations=4)) == essence(whole)


def test_a_state_may_grow_and_a_budget_holds_for_any_population():
    class Growing:
        def init(self, weights, rng):
            return {"seen": weights[np.newaxis], "fresh": True}

        def ask(self, state, rng):
            return state["seen"][-1] + rng.normal(
                size=(len(state["seen"]) + 2, state["seen"].shape[1])
            )

        def tell(self, state, population, scores):
            return {"seen": np.vstack([state["seen"], population[scores.argmax()]]), "fresh": False}

    options = {"optimizer": Growing(), **QUICK}
    assert 900 < ngage.evolve("layered", "xor", evaluations=1_000, **options).evaluations < 1_050
    ngage.evolve("layered", "xor", generations=2, out="run", **options)
    resumed = ngage.resume("run", optimizer=Growing(), generations=3)
    assert essence(resumed) == essence(ngage.evolve("layered", "xor", generations=3, **options))


@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        (
            "init",
            "return [1]",
            r"init\(\) of the optimiser Mine returned \[1\]; expected the state",
        ),
        ("init", "return {'a': 'text'}", "arrays of numbers"),
        ("ask", "return np.zeros(3)", r"returned shape \(3,\); expected \(any number,"),
        ("tell", "pass", r"tell\(\) of the optimiser Mine returned None"),
        ("tell", "return 1 / 0", r"(?s)ZeroDivisionError.*mine.py:5"),
    ],
)
def test_a_users_mistake_is_named(method, body, message):
    Path("mine.py").write_text(
        "import runpy, numpy as np\n"
        f"Base = runpy.run_path({EXAMPLES[0].rpartition(':')[0]!r})['Climber']\n"
        f"class Mine(Base):\n    def {method}(self, *_):\n        {body}\n"
    )
    with pytest.raises(NgageError, match=message):
        ngage.evolve("layered", "xor", optimizer="mine.py:Mine")


def test_the_command_line_takes_a_file(capsys):
    status, printed, _ = command(
        capsys, "evolve", "layered", "--task", "xor", "--seed", 1, "--optimizer", EXAMPLES[0]
    )
    assert (status, printed.split()[0]) == (0, "Solved")


def test_a_run_resumes_when_its_optimisers_file_has_moved(capsys):
    Path("old.py").write_text(Path(EXAMPLES[0].rpartition(":")[0]).read_text())
    whole = ngage.evolve("layered", "xor", optimizer="old.py:Climber", generations=3, **QUICK)
    ngage.evolve("layered", "xor", optimizer="old.py:Climber", generations=2, out="run", **QUICK)
    Path("old.py").rename("new.py")
    status, _, error = command(capsys, "resume", "run", "--generations", 3)
    assert (status, "old.py" in error) == (2, True)
    command(capsys, "resume", "run", "--generations", 3, "--optimizer", "new.py:Climber")
    assert essence(ngage.StoredRun.open("run").to_result()) == essence(whole)
