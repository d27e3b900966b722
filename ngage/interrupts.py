"""Hearing Ctrl-C, and the signals that mean the same, at a moment of our choosing."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status, as shells give it
_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_ECHO_SECONDS = 0.2  # `timeout`, systemd and a closing terminal each send two signals for one stop
_taken: list[int] = []


@contextmanager
def terminating_as_ctrl_c() -> Iterator[None]:
    """SIGTERM and SIGHUP raise `KeyboardInterrupt`, unless they are ignored or have a handler."""
    free = _handled_by(signal.SIG_DFL, _TERMINATING)
    _taken.extend(free)
    try:
        for number in free:
            signal.signal(number, signal.default_int_handler)
        yield
    finally:
        _give_back(free)


@contextmanager
def deferring_ctrl_c(heard: threading.Event) -> Iterator[None]:
    """The first Ctrl-C only sets the event; a second one raises. Others' handlers are left be."""
    numbers, first = _handled_by(signal.default_int_handler, [signal.SIGINT, *_taken]), math.inf

    def hear(number: int, _: object) -> None:
        nonlocal first
        if first == math.inf:
            first = time.monotonic()
            heard.set()
        elif number == signal.SIGINT or time.monotonic() - first > _ECHO_SECONDS:
            raise KeyboardInterrupt

    try:
        for number in numbers:
            signal.signal(number, hear)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)


def _handled_by(handler: object, numbers: list[int]) -> list[int]:
    """None on another thread than the main one, which alone may set handlers."""
    on_main = threading.current_thread() is threading.main_thread()
    return [number for number in numbers if on_main and signal.getsignal(number) is handler]


def _give_back(numbers: list[int]) -> None:
    for number in set(numbers).intersection(_taken):
        signal.signal(number, signal.SIG_DFL)
        _taken.remove(number)


if hasattr(os, "register_at_fork"):  # a pool of processes ends its workers by SIGTERM
    os.register_at_fork(after_in_child=lambda: _give_back(_taken))
