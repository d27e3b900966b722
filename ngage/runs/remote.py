"""Workers in other processes, behind any `Executor`. Assignments travel in batches."""

import heapq
import math
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle

from ngage.errors import NgageError, OutageError
from ngage.network import Floats, Network
from ngage.optimizers.algorithm import Halt
from ngage.optimizers.driver import Driver
from ngage.optimizers.individual import Effort, Individual
from ngage.runs.clock import Clock
from ngage.search.workers import Assignment, Threads, Trained
from ngage.tasks.monitor import Monitor, monitor, monitoring
from ngage.tasks.protocol import Cost
from ngage.version import __version__

_JOB_SECONDS = 0.1  # a shorter job is mostly dispatch
_LONGEST_JOB_SECONDS = 1  # then it ends with its round, so that what it found can be saved
_SECONDS_FOR_LAST_REPLIES = 0.5
_MOST_JOBS_A_SLOT = 4
_POLL_SECONDS = 0.05
_SECONDS_FOR_A_WORKER = 30

Batch = dict[int, Assignment]


class _Job(NamedTuple):
    """It travels as bytes, which Dask passes on without looking inside."""

    version: str
    key: str  # of the parcel
    parcel: bytes | None  # the driver with its task: sent only to a worker that lacks them
    batch: bytes
    seconds: float  # left of the run's time


class _Outcome(NamedTuple):
    """Of one assignment. Networks travel as their weights."""

    key: int
    weights: Floats
    individual: Individual
    effort: Effort
    leader: tuple[float, Floats] | None  # by the optimiser's estimate


_unpacked = threading.local()  # a user's task may keep state, so threads share none
_turn = threading.Lock()  # but they do share its globals, such as the seed of `np.random`


def _work(message: bytes) -> bytes | None:
    """On a worker: the outcomes, their time and any noise; or None to ask for the parcel."""
    job = _Job(*pickle.loads(message))
    if job.version != __version__:
        raise NgageError(f"a worker has ngage {__version__}, and this process {job.version}")
    clock = Clock(job.seconds)
    if getattr(_unpacked, "key", None) != job.key:
        if job.parcel is None:
            return None
        try:
            with _turn:
                _unpacked.workers, _unpacked.key = Threads(pickle.loads(job.parcel)), job.key
        except Exception as error:
            raise OutageError(f"a worker cannot load the task ({_cause(error)})") from error
    task = _unpacked.workers.driver.task
    with nullcontext() if task.cost is Cost.COMPILED else _turn:
        started = clock.seconds
        outcomes = list(_outcomes(_unpacked.workers, pickle.loads(job.batch), clock))
    return pickle.dumps((outcomes, clock.seconds - started, task.noise))


def _outcomes(workers: Threads, batch: Batch, clock: Clock) -> Iterator[_Outcome]:
    leaders: list[tuple[float, Floats]] = []
    due = clock.seconds + _LONGEST_JOB_SECONDS

    def estimated(network: Network, score: float) -> None:
        leaders.append((score, network.weights))

    with monitoring(Monitor(clock.halt, estimated=estimated)):
        for key, individual, effort in workers.train(batch, clock.halt):
            leader = max(leaders, key=lambda one: one[0], default=None)
            bare = replace(individual, network=None)  # type: ignore[arg-type]
            yield _Outcome(key, individual.network.weights, bare, effort, leader)
            leaders.clear()
            if clock.seconds > due:
                return


class Remote:
    def __init__(
        self,
        driver: Driver,
        submit: Callable[[Callable[[bytes], Any], list[bytes]], list[Future[Any]]],
        slots: Callable[[], int],
        clock: Clock,
    ) -> None:
        self._send, self._slots, self._clock, task = submit, slots, clock, driver.task
        self._task, self._key, self._busy_seconds = task, uuid.uuid4().hex, 0.0
        try:
            self._parcel: bytes = cloudpickle.dumps(driver)
        except Exception as error:
            raise NgageError(f"the task {task.name} cannot be sent to workers: {error}") from error
        self._deserted = math.inf  # when the workers were found to be gone
        with _blaming_workers():
            while not self._count_slots():
                time.sleep(_POLL_SECONDS)

    def train(self, assignments: Mapping[int, Assignment], halt: Halt) -> Iterator[Trained]:
        with _blaming_workers():
            outcomes = self._gather(self._batches(assignments), halt)
        return ((key, *outcomes[key]) for key in assignments if key in outcomes)

    def _count_slots(self) -> int:
        """Workers may come and go, but with none for long the run would wait for ever."""
        count, now = self._slots(), time.monotonic()
        self._deserted = math.inf if count else min(self._deserted, now)
        if now - self._deserted > _SECONDS_FOR_A_WORKER:
            raise OutageError(f"the cluster has had no workers for {_SECONDS_FOR_A_WORKER} s")
        return count

    def _batches(self, assignments: Mapping[int, Assignment]) -> list[Batch]:
        """Of about equal cost. Long generations get more of them, which evens out the ends."""
        slots = max(1, self._count_slots())
        each = min(_MOST_JOBS_A_SLOT, max(1, int(self._busy_seconds / slots / _JOB_SECONDS)))
        batches: list[Batch] = [{} for _ in range(min(len(assignments), slots * each))]
        loads = [(0, place) for place in range(len(batches))]
        for key, assignment in sorted(assignments.items(), key=lambda item: -item[1].cost):
            load, place = loads[0]
            batches[place][key] = assignment
            heapq.heapreplace(loads, (load + assignment.cost, place))
        return batches

    def _gather(self, batches: list[Batch], halt: Halt) -> dict[int, tuple[Individual, Effort]]:
        pending = self._submit(batches)
        outcomes: dict[int, tuple[Individual, Effort]] = {}
        self._busy_seconds, end = 0, math.inf
        try:
            # Workers know when the time is up, but not of Ctrl-C, which waits for none.
            while pending and time.monotonic() < end and not self._clock.interrupted:
                if halt():
                    end = min(end, time.monotonic() + _SECONDS_FOR_LAST_REPLIES)
                self._count_slots()
                for future in wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done:
                    batch, reply = pending.pop(future), future.result()
                    if reply is None:
                        pending |= self._submit([batch], self._parcel)
                        continue
                    outcomes |= self._receive(reply, batch)
                    rest = {key: one for key, one in batch.items() if key not in outcomes}
                    if rest and not halt():
                        pending |= self._submit([rest])
        except BaseException:
            # A signal to the whole process group also stops the workers, whose jobs then fail.
            if not self._clock.interrupted:
                raise
        finally:
            for future in pending:
                future.cancel()
        return outcomes

    def _receive(self, reply: bytes, batch: Batch) -> dict[int, tuple[Individual, Effort]]:
        trained, seconds, noise = pickle.loads(reply)
        self._busy_seconds += seconds
        self._task.noise = max(self._task.noise, noise)
        outcomes = {}
        for key, weights, individual, effort, leader in trained:
            network = batch[key].individual.network
            if leader:
                monitor().estimated(network.with_weights(leader[1]), leader[0])
            if individual.fitness > batch[key].individual.fitness:
                network = network.with_weights(weights)
                monitor().scored(network, individual.fitness)
            outcomes[key] = replace(individual, network=network), effort
        return outcomes

    def _submit(
        self, batches: list[Batch], parcel: bytes | None = None
    ) -> dict[Future[Any], Batch]:
        jobs = []
        for batch in batches:
            bare = {
                key: Assignment(replace(individual, network=_bare(individual.network)), generations)
                for key, (individual, generations) in batch.items()
            }
            job = _Job(__version__, self._key, parcel, pickle.dumps(bare), self._clock.seconds_left)
            jobs.append(pickle.dumps(tuple(job)))
        return dict(zip(self._send(_work, jobs), batches, strict=True))


def _cause(error: BaseException) -> str:
    return f"{type(error).__name__}: {error!s:.200}".removesuffix(": ")


def _bare(network: Network) -> Network:
    return Network(
        network.topology, network.weights, network.scaling and network.scaling.to_extras()
    )


@contextmanager
def _blaming_workers() -> Iterator[None]:
    try:
        yield
    except NgageError:
        raise
    except (Exception, CancelledError) as error:
        raise OutageError(
            f"the workers, or their scheduler, were lost ({_cause(error)})"
        ) from error
