"""From a run's options and its task to the driver of its optimiser."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from ngage.defaults import defaults_for, properties_of
from ngage.errors import NgageError, flag, suggestion
from ngage.network import Network
from ngage.optimizers.algorithm import Algorithm, Settings
from ngage.optimizers.driver import Driver
from ngage.optimizers.external import External
from ngage.options import Options, RunOptions, declared
from ngage.tasks import Task
from ngage.tasks.protocol import Cost
from ngage.tasks.user_code import blaming, find_object

ENTRY_POINT_GROUP = "ngage.optimizers"
BUILT_IN = {
    "gaussian": "ngage.optimizers.gaussian:GaussianEA",
    "cma": "ngage.optimizers.cma:Cma",
    "bptt": "ngage.optimizers.backprop:Backprop",
    "lbfgs": "ngage.optimizers.lbfgs:Lbfgs",
    "lm": "ngage.optimizers.levenberg:Levenberg",
    "kohonen": "ngage.optimizers.kohonen:Kohonen",
}
_SYNONYMS = {"backprop": "bptt", "cmaes": "cma", "cma-es": "cma"}
_AUTO, _FALLBACK = "auto", "gaussian"
_TAKERS = {name: option.of for name, option in declared(RunOptions).items() if option.of}


def make_driver(
    options: Options, task: Task, samples: Iterable[Network], vectors: int | None
) -> Driver:
    """`samples` are networks like those that it will meet, and `vectors` the user's population."""
    chosen = options["optimizer"]
    own = {name: value for name, value in options.items() if value and name in _TAKERS}
    name, kind = _find(_automatic(task, own, samples, vectors) if chosen == _AUTO else chosen)
    for option in (option for option in own if name not in _TAKERS[option]):
        takers = " or ".join(_TAKERS[option])
        raise NgageError(f"{flag(option)} is an option of --optimizer {takers}, not of {name}")

    properties = properties_of(task) | ({name, "scores only"} if kind.scores_only else {name})
    values: dict[str, Any] = defaults_for(task, properties) | own
    del values["optimizer"], values["stop_after"]
    if options["no_restarts"]:
        values["restart_after"] = math.inf
    costly = not task.noise if "episodic" in properties else task.cost is not Cost.COMPILED
    if costly and task.goal is not None and not options["no_stop"]:
        values["stop_at"] = task.goal
    values["population"] = vectors or values["population"]
    driver = Driver(name, kind, task, Settings(**values))
    if not kind.fixed_shapes:
        driver = _sized(driver, next(iter(samples)), vectors)
    kind.check(task, driver.settings)
    if (options["evaluations"] or math.inf) < driver.settings.population:
        raise NgageError(
            f"evaluations must allow one generation of {driver.settings.population} weight vectors"
        )
    return driver


def name_of(optimizer: Any) -> str:
    name = getattr(optimizer, "__name__", type(optimizer).__name__)
    return _SYNONYMS.get(optimizer, optimizer) if isinstance(optimizer, str) else name


def _automatic(
    task: Task, own: Collection[str], samples: Iterable[Network], vectors: int | None
) -> str:
    """The table's choice, unless an optimiser's own options or the networks call for another."""
    usual: str = defaults_for(task, properties_of(task))["optimizer"]
    usual = "bptt" if usual == "lbfgs" and (vectors or 1) > 1 else usual  # it has one vector
    if own:
        fitting = (each for each in (usual, *BUILT_IN) if all(each in _TAKERS[o] for o in own))
        return next(fitting, usual)
    kind = _find(usual)[1]
    stuck = not kind.scores_only and any(kind.trainable(one.topology)[1] for one in samples)
    return _FALLBACK if stuck else usual


def _find(given: Any) -> tuple[str, type[Algorithm]]:
    name = name_of(given)
    found = _load(name) if isinstance(given, str) else given
    if isinstance(found, type) and issubclass(found, Algorithm):
        return name, found
    if isinstance(found, type) or not hasattr(found, "ask"):
        with blaming(f"the optimiser {name}, called with no arguments to make it,"):
            found = found()
    for method in ("init", "ask", "tell"):
        if not callable(getattr(found, method, None)):
            raise NgageError(f"the optimiser {name} needs init, ask and tell, but has no {method}")
    return name, type(name, (External,), {"optimizer": found})


def _load(name: str) -> Any:
    if name in BUILT_IN:
        return EntryPoint(name, BUILT_IN[name], ENTRY_POINT_GROUP).load()
    if ":" in name:
        return find_object(name, "optimiser")
    offered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in offered.names:
        known = [_AUTO, *BUILT_IN, *offered.names]
        raise NgageError(f"unknown optimizer '{name}'{suggestion(name, known)}")
    return offered[name].load()


def _sized(driver: Driver, network: Network, vectors: int | None) -> Driver:
    """A user's optimiser has a population of its own choosing, which budgets need to know."""
    if vectors:
        raise NgageError(f"{driver.name} chooses its own population; leave out --population")
    known = np.ones(len(network.weights), bool)
    state = driver.start(network, known, np.random.default_rng(0)).state
    asked = driver.kind(network, driver.task, driver.settings).ask(state)
    return replace(driver, settings=replace(driver.settings, population=len(asked)))
