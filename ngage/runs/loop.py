"""Drives a search until something ends it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.errors import NgageError
from ngage.learning import Effort
from ngage.runs.clock import Clock
from ngage.runs.folder import RunFolder, claim
from ngage.runs.options import Options
from ngage.runs.result import Ending, Interrupted, Progress, Result

if TYPE_CHECKING:
    from ngage.search import TopologySearch, WeightSearch

    Search = TopologySearch | WeightSearch


def run(begin: Callable[[], "Search"], options: Options, seed: int, **settings: Any) -> Result:
    """Claim the folder, and only then `begin` the search. `settings` go in its record."""
    given = {field.name: getattr(options, field.name) for field in fields(options)}
    recorded = {k: v for k, v in given.items() if k not in ("out", "on_progress")}
    place = options.out is not None and claim(options.out, recorded | settings | {"seed": seed})
    with place or nullcontext() as folder:
        search = begin()
        _warm_up(search)
        result = _Run(search, options, folder).finish(seed)
        if folder:
            folder.record(result.to_dict())
    if result.ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def _warm_up(search: "Search") -> None:
    """Compile on this thread, where Ctrl-C is heard, and before the clock starts."""
    network, optimizer = search.champion.network, search.optimizer
    state = optimizer.start(network, np.zeros(len(network.weights), bool), np.random.default_rng(0))
    optimizer.advance(state, network, search.task, 0, lambda: True)
    network.run(np.zeros((1, search.task.inputs)))


class _Run:
    def __init__(self, search: "Search", options: Options, folder: RunFolder | None) -> None:
        self.search, self.options, self.folder = search, options, folder
        self.clock = Clock(options.time)
        self.spent = Effort()
        self.merit = (-math.inf, 0)
        self.flat_rounds = 0
        self.network = search.champion.network  # the champion, as the user gets it

    def finish(self, seed: int) -> Result:
        search, options = self.search, self.options
        with self.clock.hearing_ctrl_c():
            self._keep_champion()
            while not (ending := self._ending()):
                effort = search.advance(
                    self._generations_left, self._evaluations_left, self.clock.halt
                )
                self.spent = self.spent.plus(effort)
                self._keep_champion()
                if options.on_progress and search.champion.fitness > -math.inf:
                    options.on_progress(Progress(**self._progress()))
        if search.champion.fitness == -math.inf:
            raise NgageError("every network tried had weights or a score that were not finite")
        return Result(
            **self._progress(),
            seed=seed,
            optimizer=search.optimizer.name,
            ending=ending,
            assessment=search.task.assess(search.champion.network),
            invalid=search.invalid,
            notes=(*search.task.notes, *search.optimizer.remarks(self.network.topology)),
            path=self.folder.product if self.folder else None,
        )

    @property
    def _generations_left(self) -> float:
        return (self.options.generations or math.inf) - self.spent.generations

    @property
    def _evaluations_left(self) -> float:
        return (self.options.evaluations or math.inf) - self.spent.evaluations

    def _keep_champion(self) -> None:
        champion = self.search.champion
        self.flat_rounds += 1
        if champion.merit > self.merit:
            self.merit, self.flat_rounds = champion.merit, 0
            self.network = self.search.task.finish(champion.network)
            if self.folder:
                self.network.save(self.folder.product)

    def _ending(self) -> Ending | None:
        search, options = self.search, self.options
        if search.champion.fitness == -math.inf and not self.spent.evaluations:
            return None
        stagnant = self.flat_rounds >= search.patience and not options.has_budget
        reasons = {
            Ending.INTERRUPTED: self.clock.interrupted,
            Ending.SOLVED: search.task.solved(search.champion.fitness) and not options.no_stop,
            Ending.STAGNANT: stagnant and not options.no_stop,
            Ending.GENERATIONS: self._generations_left <= 0,
            Ending.EVALUATIONS: self._evaluations_left < search.optimizer.population,
            Ending.TIME: self.clock.halt(),
        }
        return next((ending for ending, holds in reasons.items() if holds), None)

    def _progress(self) -> dict[str, Any]:
        champion = self.search.champion
        return self.spent._asdict() | {
            "network": self.network,
            "fitness": champion.fitness,
            "solved": self.search.task.solved(champion.fitness),
            "seconds": self.clock.seconds,
        }
