"""The library's verbs: one for each command."""

import os
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np

from ngage.errors import NgageError, as_path
from ngage.grammar import Grammar, Sampler
from ngage.grammar.files import bundled_names
from ngage.grammar.grammar import Params
from ngage.grammar.limits import MAX_NODES
from ngage.network import Network, NetworkLike
from ngage.network.limits import MAX_CONNECTIONS, MAX_NEURONS
from ngage.options import MOST_STRINGS, EvolveOptions, TrainOptions, check_whole, choose_seed
from ngage.runs.conduct import conduct, start
from ngage.runs.folder import reopen
from ngage.runs.manifest import MANIFEST
from ngage.runs.own_task import own_task
from ngage.runs.plan import Plan
from ngage.runs.result import Result
from ngage.runs.resuming import grammar_of, plan_to_resume
from ngage.runs.series import Series
from ngage.runs.stored import StoredRun
from ngage.tasks import Assessment, TaskOptions, check_fit, find_task
from ngage.tasks.protocol import Names

GrammarLike = Grammar | str | PathLike[str]


@overload
def evolve(grammar: GrammarLike, task: object = ..., *, runs: int, **options: Any) -> Series: ...
@overload
def evolve(grammar: GrammarLike, task: object = ..., **options: Any) -> Result: ...
def evolve(grammar: GrammarLike, task: object = "0n1n", **options: Any) -> Result | Series:
    """Search a grammar's topologies, and their weights, for a network that does the task.

    The options are those of `ngage evolve`, with `_` for `-`; `set` is a dict of params, and
    `executor` any `concurrent.futures.Executor`. After each generation `on_progress` and
    `stop_when` are called with a `Progress`, and a true answer from the second ends the run.
    With `runs`, it gives a `Series`. Nothing is written unless `out` names a folder.
    Raises `NgageError` for bad input, and `Interrupted` after Ctrl-C.
    """
    chosen = EvolveOptions.of(options)
    return start(Plan(_grammar(grammar, chosen.set), task, chosen))


@overload
def train(network: NetworkLike, task: object = ..., *, runs: int, **options: Any) -> Series: ...
@overload
def train(network: NetworkLike, task: object = ..., **options: Any) -> Result: ...
def train(network: NetworkLike, task: object = None, **options: Any) -> Result | Series:
    """Search the weights of one network, going on from its own unless `fresh` is true.

    The task is by default the network's own, and the network is left unchanged. Options and errors
    are as for `evolve`.
    """
    if task is None:
        task, strings = own_task(network)
        options["strings"] = options.get("strings") or strings
    chosen = TrainOptions.of(options)
    return start(Plan(Network.of(network), task, chosen))


def resume(folder: str | PathLike[str], task: object = None, **changes: Any) -> Result | Series:
    """Go on with a run of `evolve` or `train`, to the end that it would have had unbroken.

    `generations`, `evaluations`, `steps` and `runs` are new totals, and `time` is so many seconds
    more. `task` is only for data that has moved, or a task that was an object.
    """
    StoredRun.open(folder).check_is_search("resumed here; for others see cfl.experiments.resume")
    with reopen(Path(folder)) as held:
        return conduct(plan_to_resume(StoredRun(held.path, held.manifest), task, changes), held)


def sample(
    grammar: GrammarLike,
    task: object = "0n1n",
    *,
    target: Names = None,
    exclude: Names = None,
    keep: Names = None,
    job: str | None = None,
    sequence: bool = False,
    strings: int | None = None,
    count: int = 1,
    seed: int | None = None,
    set: Params | None = None,
    max_nodes: int | None = None,
) -> Iterator[Network]:
    """Random valid networks of a grammar, with their starting weights."""
    check_whole("count", count or 0, 1)
    check_whole("max-nodes", max_nodes, 1, MAX_NODES)
    check_whole("strings", strings, 1, MOST_STRINGS)
    rng = np.random.default_rng(choose_seed(seed))
    found = find_task(
        task,
        TaskOptions(
            target=target, exclude=exclude, keep=keep, job=job, sequence=sequence, strings=strings
        ),
    )
    family = _grammar(grammar, set).family(found, set)
    sampler = Sampler(
        family, max_nodes=max_nodes, max_neurons=MAX_NEURONS, max_connections=MAX_CONNECTIONS
    )
    return (found.finish(sampler.draw(rng).network(rng)) for _ in range(count))


def assess(
    network: NetworkLike,
    task: object = None,
    *,
    target: Names = None,
    up_to: int | None = None,
) -> Assessment:
    """How far a network generalises: what `ngage test` prints. The task is by default its own."""
    check_whole("up-to", up_to, 1)
    task, strings = own_task(network) if task is None else (task, None)
    network = Network.of(network)
    task = find_task(
        task, TaskOptions(target=target, strings=strings, network=network, testing=True)
    )
    if up_to is not None and "up_to" not in task.takes:
        raise NgageError(f"--up-to is for a named language, which {task.name} is not")
    check_fit(network, task)
    adopted = task.adopt(network)
    if network.scaling and "scaling" not in task.extras:
        raise NgageError(f"the network scales the columns of a table, which {task.name} is not")
    return task.assess(adopted, up_to)


def _grammar(grammar: GrammarLike, params: Params | None) -> Grammar:
    """A run's folder stands for its copy of the grammar."""
    if isinstance(grammar, Grammar):
        return grammar
    path = as_path(grammar, "a grammar's path or name")
    if os.path.isfile(path / MANIFEST) and os.fspath(grammar) not in bundled_names():
        return grammar_of(StoredRun.open(path), params)
    return Grammar.load(grammar, set=params)
