"""What a run is asked to do, and the search that does it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngage.data.sources import MAX_FILE_BYTES  # the largest that any task takes
from ngage.errors import NgageError
from ngage.grammar import Grammar, Sampler
from ngage.network import Network
from ngage.options import LIVE_OPTIONS, EvolveOptions, Options, TrainOptions
from ngage.runs.manifest import GRAMMAR, Data, Manifest, as_json, copies_of, digest
from ngage.runs.optimizers import make_optimizer
from ngage.runs.strategies import choose_strategy
from ngage.tasks import Task, TaskOptions, check_fit, find_task
from ngage.tasks.lookup import anchored, file_of

if TYPE_CHECKING:
    from ngage.optimizers import Optimizer
    from ngage.optimizers.workers import Workers
    from ngage.search import Search

    Hire = Callable[[Optimizer, Task], Workers]

START = "start.json"  # the network that `train` was given
NOT_OPTIONS = ("command", "grammar", "task_is_object")  # among the settings


@dataclass(frozen=True)
class Plan:
    subject: Grammar | Network  # to evolve, or to train
    task: object  # as the user gave it
    options: Options
    earlier: Network | None = None  # of a run that another version began: it says how data was read

    def search(self, hire: "Hire") -> "Search":
        subject, options = self.subject, self.options
        if isinstance(subject, Grammar) and isinstance(options, EvolveOptions):
            return _evolution(subject, self._task(self.earlier), options, hire)
        assert isinstance(subject, Network)
        assert isinstance(options, TrainOptions)
        return _training(subject, self._task(self.earlier or subject), options, hire)

    def settings(self) -> dict[str, Any]:
        given = {field.name: getattr(self.options, field.name) for field in fields(self.options)}
        settings: dict[str, Any] = {"command": "train"}
        if isinstance(self.subject, Grammar):
            given["set"] = self.subject.set | dict(given["set"] or {})
            settings = {"command": "evolve", "grammar": str(self.subject.path)}
        if isinstance(self.task, str | os.PathLike):
            settings["task"] = os.fspath(self.task)
        else:
            name = getattr(self.task, "__name__", type(self.task).__name__)
            settings["task"] = self.task.name if isinstance(self.task, Task) else name
            settings["task_is_object"] = True
        return as_json(settings | {k: v for k, v in given.items() if k not in LIVE_OPTIONS})

    def manifest(self) -> Manifest:
        sources = self.subject.sources if isinstance(self.subject, Grammar) else ()
        return Manifest(self.settings(), copies_of(sources), data_of(self.task))

    def files(self) -> dict[str, str]:
        """What the run's folder must hold, so that it can go on when the originals have changed."""
        if isinstance(self.subject, Network):
            return {START: self.subject.to_json()}
        pairs = zip(copies_of(self.subject.sources), self.subject.sources, strict=True)
        return {f"{GRAMMAR}/{copy.file}": source.text for copy, source in pairs}

    def _task(self, network: Network | None) -> Task:
        own = self.options
        options = TaskOptions(
            seed=own.task_seed,
            target=own.target,
            exclude=own.exclude,
            keep=own.keep,
            job=own.job,
            sequence=own.sequence,
            strings=own.strings,
            network=network,
        )
        return find_task(self.task, options)


def data_of(task: object) -> Data | None:
    """None for a task that has no file, or one that is refused when the task is made."""
    if not (file := file_of(task)) or not os.path.isfile(file):
        return None
    try:
        if Path(file).stat().st_size > MAX_FILE_BYTES:
            return None
        text = Path(file).read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError:
        return None
    return Data(anchored(os.fspath(task)), digest(text))  # type: ignore[call-overload]


def _evolution(grammar: Grammar, task: Task, options: EvolveOptions, hire: "Hire") -> "Search":
    sampler = Sampler(
        grammar.family(task, options.set),
        max_nodes=options.max_nodes,
        max_neurons=options.max_neurons,
        max_connections=options.max_connections,
    )
    from ngage.search import TopologySearch

    strategy = choose_strategy(options)
    optimizer = make_optimizer(options, task, (one.topology for one in sampler.samples()))
    return TopologySearch(
        sampler,
        task,
        optimizer,
        options.seed,
        size=options.population,
        workers=hire(optimizer, task),
        strategy=strategy,
    )


def _training(network: Network, task: Task, options: TrainOptions, hire: "Hire") -> "Search":
    check_fit(network, task)
    scaled, network = network.scaling, task.adopt(network)
    if scaled and "scaling" not in task.extras:
        task.notes = (*task.notes, "the network's scaling of a table's columns is dropped")
    from ngage.search import WeightSearch

    optimizer = make_optimizer(options, task, [network.topology], options.population)
    if not optimizer.can_train(network.topology):
        reasons = optimizer.notes(network.topology) or ["all are fixed or frozen"]
        raise NgageError(f"{optimizer.name} can train none of the weights; {reasons[0]}")
    workers = hire(optimizer, task)
    return WeightSearch(
        network, task, optimizer, options.seed, workers=workers, fresh=options.fresh
    )
