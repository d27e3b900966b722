"""The two things that end a run in mid-generation: its time, and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, seconds: float | None) -> None:
        self._started = time.perf_counter()
        self._allowed = seconds or math.inf
        self.interrupted = False

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def halt(self) -> bool:
        return self.interrupted or self.seconds >= self._allowed

    @contextmanager
    def hearing_ctrl_c(self) -> Iterator[None]:
        """The first Ctrl-C asks the run to halt, so that no work is lost; a second one raises."""
        on_main = threading.current_thread() is threading.main_thread()
        ours = on_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler

        def hear(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        if ours:
            signal.signal(signal.SIGINT, hear)
        try:
            yield
        except BaseException:
            self.interrupted = True  # the workers must not go on
            raise
        finally:
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
