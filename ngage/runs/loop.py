"""Drives a search until something ends it."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ngage.errors import NgageError, OutageError
from ngage.network import Network
from ngage.optimizers import Effort, Halt
from ngage.optimizers.individual import sort_key
from ngage.options import Options
from ngage.runs.best import Best
from ngage.runs.champion import Champion, choose
from ngage.runs.checkpointer import Checkpointer
from ngage.runs.clock import Clock
from ngage.runs.folder import RunFolder
from ngage.runs.history import History, Record
from ngage.runs.result import Ending, Progress, Result, TradeOff
from ngage.runs.standing import Standing
from ngage.search import Search
from ngage.search.front import Point, non_dominated
from ngage.tasks import Assessment
from ngage.tasks.monitor import Monitor, monitoring

_EVALUATIONS_A_TEST = 200  # a slow task's final test costs no more than so many


class Run:
    """With a folder that has a checkpoint, it goes on from there."""

    def __init__(
        self, search: Search, options: Options, clock: Clock, folder: RunFolder | None
    ) -> None:
        self.search, self.options, self.clock = search, options, clock
        self.trial = _warm_up(search, options)
        self.best = Best(search.task, search.champion.network)
        self.checkpointer = checkpointer = folder and Checkpointer(folder, search, self.best)
        self.history = checkpointer.history if checkpointer else History()
        _, self.spent, self.patience, self.front, _, self._earlier_seconds = (
            checkpointer.standing if checkpointer else Standing(None)
        )
        if self.history and folder and folder.is_of_another_release and search.task.for_refit():
            search.rescore()  # the price of a weight may have changed
            self.front, self.best.scored = (
                (),
                Point(search.champion.network, search.champion.sort_key),
            )
        elif self.history:
            _check_same_scores(search)
        self._whole = True  # no round has been cut short
        self._stopped = False
        self._confirmed = True
        self._shown: tuple[Network | None, Network | None] = None, None  # as is, and finished

    def finish(self) -> Result:
        search, checkpointer, task = self.search, self.checkpointer, self.search.task
        self.clock.start(self._earlier_seconds)
        with self.clock.hearing_ctrl_c():
            with self._searching():
                ending = self._search()
                halt = self.clock.final_halt()
                champion = self._choose_champion(ending, halt)
            with self._keeping_on_failure(search.champion.network):
                assessment = self._test(champion, halt)
            history = self.history.with_final_fitness(search.champion.fitness)
            front = non_dominated(self._finished(point) for point in self.front)
            networks = [point.network for point in front]
            paths = checkpointer.close(history, networks) if checkpointer else [None] * len(front)
        progress, notes = self._progress(), [*task.notes]
        notes += search.optimizer.notes(search.champion.network.topology)
        if task.solved(search.champion.fitness) and not progress["solved"]:
            notes.append("its fitness reaches the goal, but on too few trials to count as solved")
        if ending is Ending.SOLVED and not progress["solved"]:
            ending = Ending.STOPPED
            notes.append("the search took the task for solved, but the test does not bear that out")
        return Result(
            **progress,
            seed=self.options.seed,
            optimizer=search.optimizer.name,
            ending=Ending.INTERRUPTED if self.clock.interrupted else ending,
            assessment=assessment,
            invalid=search.invalid,
            notes=(*notes, *(checkpointer.folder.notes if checkpointer else ())),
            path=checkpointer.folder.path / Network.FILE_NAME if checkpointer else None,
            front=tuple(map(TradeOff, networks, (point.fitness for point in front), paths)),
            history=history,
        )

    @contextlib.contextmanager
    def _searching(self) -> Iterator[None]:
        with (
            self._keeping_on_failure(None),
            self.checkpointer.saving_best() if self.checkpointer else contextlib.nullcontext(),
            monitoring(Monitor(self.clock.halt, self.best.add_scored, self.best.add_estimated)),
        ):
            yield

    @contextlib.contextmanager
    def _keeping_on_failure(self, champion: Network | None) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            with contextlib.suppress(OutageError):
                if self.checkpointer:
                    self.checkpointer.flush(network := champion or self.best.network)
                    if network and isinstance(error, KeyboardInterrupt):
                        path = self.checkpointer.folder.path / Network.FILE_NAME
                        error.add_note(f"the run's best network so far is in {path}")
            raise

    def _search(self) -> Ending:
        search, options = self.search, self.options
        self._reserve_for_test(math.inf)
        search.begin()
        self._extend_front()
        while not (ending := self._ending()):
            self._advance()
            if (options.on_progress or options.stop_when) and search.champion.fitness > -math.inf:
                progress = Progress(**self._progress())
                if options.on_progress:
                    options.on_progress(progress)
                self._stopped = bool(options.stop_when and options.stop_when(progress))
        return ending

    def _advance(self) -> None:
        search, probabilities = self.search, self.search.probabilities
        evaluations = min(self._evaluations_left, self._evaluations_that_steps_allow)
        started = self.clock.seconds
        effort, whole = search.advance(self._generations_left, evaluations, self.clock.halt)
        self._reserve_for_test((self.clock.seconds - started) / max(1, effort.evaluations))
        self._whole &= whole and not self.clock.halt()
        self.spent = self.spent.plus(effort)
        self._extend_front()
        fitness, size = search.champion.fitness, search.champion.network.topology.size
        self.patience = self.patience.after(fitness, search.task.goal)
        self.history.append(Record(*self.spent, fitness, size, probabilities, search.rule_use))
        if self.checkpointer:
            tally = self.spent, self.patience, self.front, len(self.history), self.clock.seconds
            self.checkpointer.note(Standing(search.snapshot(), *tally) if self._whole else None)

    def _reserve_for_test(self, seconds_an_evaluation: float) -> None:
        if self.search.task.serial:
            self.clock.reserve(_EVALUATIONS_A_TEST * seconds_an_evaluation)

    def _choose_champion(self, ending: Ending, halt: Halt) -> Champion:
        halt = self.clock.halt if self.clock.interrupted else halt
        cut_short = ending in (Ending.TIME, Ending.INTERRUPTED)
        champion = choose(self.search, self.best, self.options.seed, halt, cut_short=cut_short)
        self.search.champion = champion.learner
        if champion.confirmed:
            self._check_finite()
        self._extend_front()
        return champion

    def _test(self, champion: Champion, halt: Halt) -> Assessment:
        task, network = self.search.task, champion.learner.network
        if self.checkpointer:
            self.checkpointer.save(network)
        with monitoring(Monitor(halt)):
            assessment = task.assess(network)
        learner, self._confirmed = champion.after(assessment, task)
        if learner is not champion.learner:  # its new fitness must still end the front
            self.search.champion, size = learner, network.topology.size
            smaller = (point for point in self.front if point.network.topology.size < size)
            worse = (point for point in smaller if point.fitness < learner.fitness)
            self.front = (*worse, Point(network, learner.sort_key))
        self._check_finite()
        return assessment

    def _check_finite(self) -> None:
        if self.search.champion.fitness > -math.inf:
            return
        if self.clock.interrupted:
            raise KeyboardInterrupt
        raise NgageError("every network tried had weights or a score that were not finite")

    def _finished(self, point: Point) -> Point:
        network = self.search.task.finish(point.network)
        return Point(network, sort_key(network, point.fitness))

    def _extend_front(self) -> None:
        seen = (self.search.champion, *self.search.learners)
        points = (Point(one.network, one.sort_key) for one in seen)
        self.front = tuple(non_dominated([*self.front, *points]))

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
            Ending.STOPPED: self._stopped,
        }
        return next((ending for ending, holds in reasons.items() if holds), None)

    def _progress(self) -> dict[str, Any]:
        champion, task = self.search.champion, self.search.task
        if champion.network is not self._shown[0]:
            self._shown = champion.network, task.finish(champion.network)
        return self.spent._asdict() | {
            "network": self._shown[1],
            "fitness": champion.fitness,
            "solved": task.solved(champion.fitness) and self._confirmed,
            "seconds": self.clock.seconds,
        }


def _check_same_scores(search: Search) -> None:
    """No hash covers all that a task in Python may depend on, but a change shows in its scores."""
    task, champion = search.task, search.champion
    if task.noisy or not math.isfinite(champion.fitness):
        return
    now = task.score(champion.network)
    changed = not math.isclose(now, champion.fitness, rel_tol=1e-6, abs_tol=1e-9)
    if changed and now == task.score(champion.network) and not task.noisy:
        raise NgageError(
            f"the task {task.name} has changed: the best network scored {champion.fitness:.6g}, "
            f"and now scores {now:.6g}; put it back as it was, or begin anew with ngage train"
        )


def _warm_up(search: Search, options: Options) -> Effort:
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
