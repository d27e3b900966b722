"""The two things that end a run in mid-generation: its time, and Ctrl-C."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ngage.interrupts import deferring_ctrl_c, terminating_as_ctrl_c

_MOST_RESERVED = 0.2  # of the time
_LEAST_TO_FINISH = 0.5  # seconds, in which most tests are done whole


class Clock:
    def __init__(self, seconds: float | None) -> None:
        self._started = time.perf_counter()
        self._allowed = seconds or math.inf
        self._earlier = self._reserved = 0.0
        self._stop = threading.Event()

    def start(self, earlier: float) -> None:
        """Count from now, on top of the seconds that a resumed run has already had."""
        self._started = time.perf_counter() - earlier
        self._earlier = earlier

    def reserve(self, seconds: float) -> None:
        """Halt so much sooner, to leave time for the final test. A halt is never taken back."""
        if self._allowed < math.inf and not self.halt():
            self._reserved = min(seconds, _MOST_RESERVED * (self._allowed - self._earlier))

    @property
    def interrupted(self) -> bool:
        return self._stop.is_set()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        return self._allowed - self._reserved - self.seconds

    def halt(self) -> bool:
        return self.interrupted or self.seconds_left <= 0

    def final_halt(self) -> Callable[[], bool]:
        """The halt for what follows the search, which has the reserve and at least a moment."""
        earliest = self.seconds + _LEAST_TO_FINISH
        return lambda: self.seconds >= max(earliest, 0 if self.interrupted else self._allowed)

    @contextmanager
    def hearing_ctrl_c(self) -> Iterator[None]:
        """Ctrl-C asks the run to halt, so that no work is lost."""
        with terminating_as_ctrl_c(), deferring_ctrl_c(self._stop):
            try:
                yield
            except BaseException:
                self._stop.set()  # the workers must not go on
                raise
