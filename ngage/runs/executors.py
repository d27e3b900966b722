"""From a run's options to where its work is done: threads, the user's executor, or Dask."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ngage.errors import NgageError, OutageError, require
from ngage.options import Options
from ngage.runs.clock import Clock

if TYPE_CHECKING:
    from ngage.optimizers.driver import Driver
    from ngage.search.workers import Workers

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_ANSWER = 30
_SECONDS_TO_CLOSE = 1
_SECONDS_BETWEEN_COUNTS = 1


class Pool:
    """With no executor, the run's own thread does the work."""

    def __init__(self, executor: Executor | None, threads: int) -> None:
        self._executor, self._count = executor, threads

    def workers(self, driver: Driver, clock: Clock) -> Workers:
        from ngage.runs.remote import Remote
        from ngage.search.workers import Threads

        if type(self) is Pool and isinstance(self._executor, ThreadPoolExecutor | None):
            return Threads(driver, self._executor)
        return Remote(driver, self.submit, self.slots, clock)

    def submit(self, work: Callable[[bytes], Any], jobs: list[bytes]) -> list[Future[Any]]:
        assert self._executor
        return [self._executor.submit(work, job) for job in jobs]

    def slots(self) -> int:
        """Jobs that it can do at once."""
        return self._count


def choose_threads(workers: int | None) -> int:
    from joblib import cpu_count  # it knows the affinity, and a container's quota

    return int(workers or cpu_count())


@contextmanager
def open_pool(options: Options) -> Iterator[Pool]:
    if (address := options["scheduler"]) is not None:
        require("distributed", "dask", "clusters")
        with _silenced("distributed", "distributed.client"), closing(_Cluster(address)) as cluster:
            yield cluster
    elif (threads := choose_threads(options["workers"])) == 1 or options["executor"]:
        yield Pool(options["executor"], threads)
    else:
        executor = ThreadPoolExecutor(threads, "ngage")
        try:
            yield Pool(executor, threads)
        finally:
            executor.shutdown(cancel_futures=True)


class _Cluster(Pool):
    """Dask's client waits for ever for a scheduler that is silent, so other threads ask it."""

    def __init__(self, address: str) -> None:
        super().__init__(None, 0)
        self._client, self._closed, self._asked = _connect(address), threading.Event(), math.inf
        self._failure: Exception | None = None
        self._latest: list[Any] = []
        threading.Thread(target=self._keep_counting, daemon=True).start()

    def submit(self, work: Callable[[bytes], Any], jobs: list[bytes]) -> list[Future[Any]]:
        # The client holds a message back for 10 ms after another. So the jobs go in one, and the
        # futures of the last are let go of only after it.
        self._latest = self._client.map(work, jobs, pure=False)
        return list(map(_standard, self._latest))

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


def _standard(remote: Any) -> Future[Any]:
    """Dask's future as one that `concurrent.futures.wait` takes."""
    future: Future[Any] = Future()

    def transfer(done: Any) -> None:
        try:
            future.set_result(done.result())
        except BaseException as error:
            with suppress(InvalidStateError):  # the run has stopped waiting
                future.set_exception(error)

    remote.add_done_callback(transfer)
    return future


def _connect(address: str) -> Any:
    """On a thread of its own: Dask's timeout misses a port that accepts and then says nothing."""
    from distributed import Client

    answers: SimpleQueue[Any] = SimpleQueue()

    def connect() -> None:
        try:
            answers.put(Client(address, set_as_default=False, timeout=_SECONDS_TO_CONNECT))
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
