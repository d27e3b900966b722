"""From a run's options to where its work is done: threads, the user's executor, or Dask."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ngage.errors import NgageError, OutageError, require
from ngage.options import Options, choose_threads
from ngage.runs.clock import Clock
from ngage.tasks import Task

if TYPE_CHECKING:
    from ngage.optimizers import Optimizer
    from ngage.optimizers.workers import Workers

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_ANSWER = 30
_SECONDS_TO_CLOSE = 1
_SECONDS_BETWEEN_COUNTS = 1


@dataclass(frozen=True)
class Pool:
    executor: Executor | None
    slots: Callable[[], int]  # jobs that it can do at once; a cluster's may change

    def hire(self, optimizer: "Optimizer", task: Task, clock: Clock) -> "Workers":
        if self.executor is None or isinstance(self.executor, ThreadPoolExecutor):
            from ngage.optimizers.workers import Threads

            return Threads(optimizer, task, self.executor)
        from ngage.runs.remote import Remote

        return Remote(optimizer, task, self.executor, self.slots, clock)


@contextmanager
def open_pool(options: Options) -> Iterator[Pool]:
    threads = choose_threads(options.workers)
    if options.scheduler is not None:
        with _cluster(options.scheduler) as pool:
            yield pool
    elif options.executor or threads == 1:
        yield Pool(options.executor, lambda: threads)
    else:
        executor = ThreadPoolExecutor(threads, "ngage")
        try:
            yield Pool(executor, lambda: threads)
        finally:
            executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    require("distributed", "dask", "clusters")
    from distributed import Client

    with _silenced("distributed", "distributed.client"):
        client = _connect(Client, address)
        # The client holds a message back for 10 ms after another, and so a generation's second job.
        client.scheduler_comm.interval = 0
        scheduler = _Scheduler(client)
        try:
            yield Pool(client.get_executor(pure=False), scheduler.slots)
        finally:
            scheduler.close()


class _Scheduler:
    """Dask's client waits for ever for a scheduler that is silent, so other threads ask it."""

    def __init__(self, client: Any) -> None:
        self._client, self._closed = client, threading.Event()
        self._count, self._asked = 0, math.inf
        self._failure: Exception | None = None
        threading.Thread(target=self._keep_counting, daemon=True).start()

    def slots(self) -> int:
        if self._failure:
            raise self._failure
        if time.monotonic() - self._asked > _SECONDS_TO_ANSWER:
            raise OutageError(f"the Dask scheduler has not answered for {_SECONDS_TO_ANSWER} s")
        return self._count

    def close(self) -> None:
        def close() -> None:
            with suppress(Exception):
                self._client.close(timeout=_SECONDS_TO_CLOSE)

        self._closed.set()
        closer = threading.Thread(target=close, daemon=True)
        closer.start()
        closer.join(_SECONDS_TO_CLOSE)

    def _keep_counting(self) -> None:
        try:
            while not self._closed.is_set():
                self._asked = time.monotonic()
                self._count, self._asked = sum(self._client.nthreads().values()), math.inf
                self._closed.wait(_SECONDS_BETWEEN_COUNTS)
        except Exception as error:
            self._failure = error


def _connect(kind: Callable[..., Any], address: str) -> Any:
    """On a thread of its own: Dask's timeout misses a port that accepts and then says nothing."""
    answers: SimpleQueue[Any] = SimpleQueue()

    def connect() -> None:
        try:
            answers.put(kind(address, set_as_default=False, timeout=_SECONDS_TO_CONNECT))
        except Exception as error:
            answers.put(error)

    try:
        if not urlsplit(address if "//" in address else f"//{address}").port:
            raise ValueError("it has no port")
    except ValueError as error:
        raise NgageError(
            f"{address} is not an address like tcp://127.0.0.1:8786: {error}"
        ) from None
    threading.Thread(target=connect, daemon=True).start()
    try:
        answer = answers.get(timeout=_SECONDS_TO_CONNECT + 1)
    except Empty:
        answer = TimeoutError("it does not answer")
    if isinstance(answer, Exception):
        raise NgageError(f"cannot reach a Dask scheduler at {address}: {answer}")
    return answer


@contextmanager
def _silenced(*names: str) -> Iterator[None]:
    """Dask logs tracebacks of the failures that a run reports in a line."""
    levels = {log: log.level for log in map(logging.getLogger, names)}
    for log in levels:
        log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)
