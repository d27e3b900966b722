"""Each proof has a thread and a z3 context of its own.

A context cannot be shared by threads. And Python raises Ctrl-C only on the main thread, where it
would wait for the solver, or be swallowed by the destructor of one of z3's terms.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05


@dataclass
class _Attempt:
    context: Any = None
    cancelled: bool = False


class _Local(threading.local):
    def __init__(self) -> None:
        self.attempt = _Attempt()


_local = _Local()


def context() -> Any:
    """This thread's z3 context."""
    attempt = _local.attempt
    if attempt.context is None:
        import z3

        attempt.context = z3.Context()
        # The garbage collector may free a term on any thread.
        z3.Z3_enable_concurrent_dec_ref(attempt.context.ref())
    return attempt.context


def check_cancelled() -> None:
    if _local.attempt.cancelled:
        raise CancelledError


def isolated(job: Callable[[], Outcome]) -> Outcome:
    """The job's outcome, which must hold nothing of z3's. Ctrl-C stops the job, and is raised."""
    attempt, futures = _Attempt(), []

    def run() -> Outcome:
        _local.attempt = attempt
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
