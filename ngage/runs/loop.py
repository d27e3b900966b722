"""Drives a search until something ends it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from ngage.errors import NgageError
from ngage.learning import Effort
from ngage.learning.refit import refit
from ngage.runs.clock import Clock
from ngage.runs.folder import FRONT, HISTORY, RunFolder, claim, write_csv
from ngage.runs.history import Record
from ngage.runs.options import Options
from ngage.runs.patience import Patience
from ngage.runs.result import Ending, Interrupted, Progress, Result, TradeOff

if TYPE_CHECKING:
    from ngage.search import TopologySearch, WeightSearch
    from ngage.search.front import Point

    Search = TopologySearch | WeightSearch


def run(begin: Callable[[], "Search"], options: Options, seed: int, **settings: Any) -> Result:
    """Claim the folder, and only then `begin` the search. `settings` go in its record."""
    given = {field.name: getattr(options, field.name) for field in fields(options)}
    recorded = {k: v for k, v in given.items() if k not in ("out", "on_progress")}
    recorded |= settings | {"seed": seed}
    place = options.out is not None and claim(options.out, recorded, by_products=(HISTORY, FRONT))
    with place or nullcontext() as folder:
        search = begin()
        trial = _warm_up(search, options)
        result = _Run(search, options, folder, trial).finish(seed)
        if folder:
            write_csv(folder.path / HISTORY, [record.to_row() for record in result.history])
            folder.record(result.to_dict())
    if result.ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def _warm_up(search: "Search", options: Options) -> Effort:
    """Compile on this thread, where Ctrl-C is heard, and before the clock starts.

    For a budget in steps, also try one generation, to find what an evaluation costs.
    """
    network, optimizer = search.champion.network, search.optimizer
    state = optimizer.start(network, np.zeros(len(network.weights), bool), np.random.default_rng(0))
    trial = optimizer.advance(state, network, search.task, 1 if options.steps else 0, lambda: True)
    network.run(np.zeros((1, search.task.inputs)))
    if options.steps and not trial.steps:
        raise NgageError(f"the task {search.task.name} counts no steps; give another budget")
    if options.steps and options.steps * trial.evaluations < trial.steps * optimizer.population:
        needed = math.ceil(trial.steps * optimizer.population / trial.evaluations)
        raise NgageError(f"steps must allow one generation of weight vectors: {needed:,}")
    return Effort(trial.generations, trial.evaluations, trial.steps)


class _Run:
    def __init__(
        self, search: "Search", options: Options, folder: RunFolder | None, trial: Effort
    ) -> None:
        self.search, self.options, self.folder, self.trial = search, options, folder, trial
        self.clock = Clock(options.time)
        self.spent = Effort()
        self.merit = (-math.inf, 0)
        self.patience = Patience()
        self.front: list[Point] = []
        self.history: list[Record] = []
        self.network = search.champion.network  # the champion, as the user gets it

    def finish(self, seed: int) -> Result:
        search, options = self.search, self.options
        with self.clock.hearing_ctrl_c():
            self._keep_champion()
            while not (ending := self._ending()):
                self._advance()
                if options.on_progress and search.champion.fitness > -math.inf:
                    options.on_progress(Progress(**self._progress()))
            if search.champion.fitness == -math.inf:
                raise NgageError("every network tried had weights or a score that were not finite")
            self._refit(seed)
            assessment = search.task.assess(search.champion.network)
        return Result(
            **self._progress(),
            seed=seed,
            optimizer=search.optimizer.name,
            ending=Ending.INTERRUPTED if self.clock.interrupted else ending,
            assessment=assessment,
            invalid=search.invalid,
            notes=(*search.task.notes, *search.optimizer.remarks(self.network.topology)),
            path=self.folder.product if self.folder else None,
            front=tuple(map(self._trade_off, self.front)),
            history=tuple(self.history),
        )

    def _advance(self) -> None:
        search = self.search
        probabilities = {
            f"{operator}:{aspect}:{name}": probability
            for operator, own in search.probabilities.items()
            for aspect, shares in own._asdict().items()
            for name, probability in shares.items()
        }
        evaluations = min(self._evaluations_left, self._evaluations_that_steps_allow)
        effort = search.advance(self._generations_left, evaluations, self.clock.halt)
        self.spent = self.spent.plus(effort)
        self._keep_champion()
        fitness, size = search.champion.fitness, search.champion.network.topology.size
        self.patience = self.patience.after(fitness, search.task.goal)
        self.history.append(Record(*self.spent, fitness, size, probabilities))

    def _refit(self, seed: int) -> None:
        search = self.search
        rng, clock = np.random.default_rng(seed), self.clock
        refitted = refit(
            search.champion, search.optimizer, search.task, rng, lambda: clock.interrupted
        )
        search.champion = max([*search.rivals, refitted], key=lambda learner: learner.merit)
        self._keep_champion()
        if self.history:
            self.history[-1] = self.history[-1]._replace(fitness=search.champion.fitness)

    def _trade_off(self, point: "Point") -> TradeOff:
        network = self.search.task.finish(point.network)
        path = self.folder.add_to_front(network) if self.folder else None
        return TradeOff(network, point.merit[0], path)

    @property
    def _generations_left(self) -> float:
        return (self.options.generations or math.inf) - self.spent.generations

    @property
    def _evaluations_left(self) -> float:
        return (self.options.evaluations or math.inf) - self.spent.evaluations

    @property
    def _evaluations_that_steps_allow(self) -> float:
        """At the mean cost so far, which is exact unless episodes vary in length."""
        if not self.options.steps:
            return math.inf
        seen = self.spent.plus(self.trial)
        return int(self.options.steps - self.spent.steps) * seen.evaluations / seen.steps

    def _keep_champion(self) -> None:
        from ngage.search.front import Point, non_dominated

        champion = self.search.champion
        seen = (Point(one.network, one.merit) for one in (champion, *self.search.learners))
        self.front = non_dominated([*self.front, *seen])
        if champion.merit > self.merit:
            self.merit = champion.merit
            self.network = self.search.task.finish(champion.network)
            if self.folder:
                self.network.save(self.folder.product)

    def _ending(self) -> Ending | None:
        search, options = self.search, self.options
        if search.champion.fitness == -math.inf and not self.history:
            return None
        stagnant = self.patience.flat_rounds >= search.patience and not options.has_budget
        reasons = {
            Ending.INTERRUPTED: self.clock.interrupted,
            Ending.SOLVED: search.task.solved(search.champion.fitness) and not options.no_stop,
            Ending.STAGNANT: stagnant and not options.no_stop,
            Ending.GENERATIONS: self._generations_left <= 0,
            Ending.EVALUATIONS: self._evaluations_left < search.optimizer.population,
            Ending.STEPS: self._evaluations_that_steps_allow < search.optimizer.population,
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
