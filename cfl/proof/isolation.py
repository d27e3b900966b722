"""Each proof has a thread, a z3 context and a deadline of its own.

A context cannot be shared by threads. And Python raises Ctrl-C only on the main thread, where it
would wait for the solver, or be swallowed by the destructor of one of z3's terms.
"""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from cfl.proof.verdict import UndecidedError

_POLL_SECONDS = 0.05


@dataclass
class _Attempt:
    context: Any = None
    cancelled: bool = False


_attempt = ContextVar[_Attempt]("attempt")


def context() -> Any:
    """This thread's z3 context."""
    attempt = _attempt.get()
    if attempt.context is None:
        import z3

        attempt.context = z3.Context()
        # The garbage collector may free a term on any thread.
        z3.Z3_enable_concurrent_dec_ref(attempt.context.ref())
    return attempt.context


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds that remain. Raises `UndecidedError` if none do."""
        if _attempt.get().cancelled:
            raise CancelledError
        if (seconds := self._end - time.monotonic()) <= 0:
            raise UndecidedError(f"no proof was found in {self._seconds:g} s")
        return seconds


def isolated[Outcome](job: Callable[[], Outcome]) -> Outcome:
    """The job's outcome, which must hold nothing of z3's. Ctrl-C stops the job, and is raised."""
    attempt, futures = _Attempt(), []

    def run() -> Outcome:
        _attempt.set(attempt)
        try:
            return job()
        finally:
            attempt.context = None

    with ThreadPoolExecutor(1) as thread:
        try:
            futures.append(thread.submit(run))
            while wait(futures, _POLL_SECONDS).not_done:
                pass
        finally:
            attempt.cancelled = True
            # z3 forgets an interrupt that comes just before it starts to solve, so it is repeated.
            while wait(futures, _POLL_SECONDS).not_done:
                if (running := attempt.context) is not None:
                    running.interrupt()
    return futures[0].result()
