"""What links the scoring of a slow task to its run: when to stop, and what has been found.

It is a context variable, so that a task needs no arguments for it and still pickles.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ngage.network import Network


class Monitor(NamedTuple):
    halt: Callable[[], bool] = lambda: False
    scored: Callable[[Network, float], None] = lambda *_: None  # told each fitness
    estimated: Callable[[Network, float], None] = lambda *_: None  # told an optimiser's best scores


_current = ContextVar("monitor", default=Monitor())  # noqa: B039 (it is immutable)


def monitor() -> Monitor:
    return _current.get()


@contextmanager
def monitoring(by: Monitor) -> Iterator[None]:
    token = _current.set(by)
    try:
        yield
    finally:
        _current.reset(token)


def shortfall(done: int, wanted: int) -> str:
    """The line to add to the summary of a test that a halt cut short."""
    return f"\nthe test was cut short at {done} of {wanted}; ngage test does all" * (done < wanted)
