"""The library's verbs: one for each command."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from typing import Any

import numpy as np

from ngage.errors import NgageError
from ngage.grammar import Grammar, Sampler
from ngage.grammar.grammar import Params
from ngage.grammar.limits import MAX_NODES
from ngage.network import Network
from ngage.network.limits import MAX_CONNECTIONS, MAX_NEURONS
from ngage.runs.loop import run
from ngage.runs.optimizers import make_optimizer
from ngage.runs.options import (
    EvolveOptions,
    Options,
    TrainOptions,
    check_whole,
    choose_seed,
    choose_threads,
)
from ngage.runs.result import Result
from ngage.runs.strategies import choose_strategy
from ngage.tasks import Assessment, Task, TaskOptions, check_fit, find_task

GrammarLike = Grammar | str | PathLike[str]
NetworkLike = Network | str | PathLike[str]


def evolve(grammar: GrammarLike, task: object = "0n1n", **options: Any) -> Result:
    """Search a grammar's topologies, and their weights, for a network that does the task.

    The options are those of `ngage evolve`, with `_` for `-`; `set` is a dict of params, and
    `on_progress` is called with a `Progress` after each generation. Nothing is written unless
    `out` names a folder. Raises `NgageError` for bad input, and `Interrupted` after Ctrl-C.
    """
    chosen = EvolveOptions.of(options)
    grammar, seed = _grammar(grammar, chosen.set), choose_seed(chosen.seed)
    task = _task(task, chosen, seed)
    sampler = Sampler(
        grammar.family(task, chosen.set),
        max_nodes=chosen.max_nodes,
        max_neurons=chosen.max_neurons,
        max_connections=chosen.max_connections,
    )
    from ngage.search import TopologySearch

    strategy = choose_strategy(chosen)
    executor = ThreadPoolExecutor(choose_threads(chosen.workers), "ngage")

    def begin() -> TopologySearch:
        optimizer = make_optimizer(chosen, task, sampler.typical.topology)
        return TopologySearch(
            sampler,
            task,
            optimizer,
            seed,
            size=chosen.population,
            executor=executor,
            strategy=strategy,
        )

    try:
        return run(begin, chosen, seed, command="evolve", grammar=grammar.path, task=task.name)
    finally:
        executor.shutdown(cancel_futures=True)


def train(network: NetworkLike, task: object = "0n1n", **options: Any) -> Result:
    """Search the weights of one network, going on from its own unless `fresh` is true.

    The network is left unchanged. Options and errors are as for `evolve`.
    """
    chosen = TrainOptions.of(options)
    network, seed = _network(network), choose_seed(chosen.seed)
    task = _task(task, chosen, seed, network)
    check_fit(network, task)
    if network.scaling and "scaling" not in task.extras:
        task.notes = (*task.notes, "the network's scaling of a table's columns is dropped")
    network = task.adopt(network)
    from ngage.search import WeightSearch

    def begin() -> WeightSearch:
        optimizer = make_optimizer(chosen, task, network.topology, chosen.population)
        if not optimizer.can_train(network.topology):
            reasons = optimizer.remarks(network.topology) or ["all are fixed or frozen"]
            raise NgageError(f"{optimizer.name} can train none of the weights; {reasons[0]}")
        return WeightSearch(network, task, optimizer, seed, fresh=chosen.fresh)

    return run(begin, chosen, seed, command="train", task=task.name)


def sample(
    grammar: GrammarLike,
    task: object = "0n1n",
    *,
    target: str | None = None,
    sequence: bool = False,
    count: int = 1,
    seed: int | None = None,
    set: Params | None = None,
    max_nodes: int | None = None,
) -> Iterator[Network]:
    """Random valid networks of a grammar, with their starting weights."""
    check_whole("count", count or 0, 1)
    check_whole("max-nodes", max_nodes, 1, MAX_NODES)
    rng = np.random.default_rng(choose_seed(seed))
    found = find_task(task, TaskOptions(target=target, sequence=sequence))
    family = _grammar(grammar, set).family(found, set)
    sampler = Sampler(
        family, max_nodes=max_nodes, max_neurons=MAX_NEURONS, max_connections=MAX_CONNECTIONS
    )
    return (found.finish(sampler.draw(rng).network(rng)) for _ in range(count))


def assess(
    network: NetworkLike,
    task: object = "0n1n",
    *,
    target: str | None = None,
    up_to: int | None = None,
) -> Assessment:
    """How far a network generalises: what `ngage test` prints."""
    check_whole("up-to", up_to, 1)
    network = _network(network)
    task = find_task(task, TaskOptions(target=target, network=network, testing=True))
    check_fit(network, task)
    if network.scaling and "scaling" not in task.extras:
        raise NgageError(f"the network scales the columns of a table, which {task.name} is not")
    return task.assess(task.adopt(network), up_to)


def _task(task: object, chosen: Options, seed: int, network: Network | None = None) -> Task:
    options = TaskOptions(
        seed=seed,
        target=chosen.target,
        sequence=chosen.sequence,
        strings=chosen.strings,
        network=network,
    )
    return find_task(task, options)


def _grammar(grammar: GrammarLike, params: Params | None) -> Grammar:
    return grammar if isinstance(grammar, Grammar) else Grammar.load(grammar, set=params)


def _network(network: NetworkLike) -> Network:
    return network if isinstance(network, Network) else Network.load(network)
