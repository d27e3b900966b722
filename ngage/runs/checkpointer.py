"""Keeps a run's folder up to date, at a fixed small share of the run's time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ngage.errors import OutageError
from ngage.network import Network
from ngage.runs import checkpoint
from ngage.runs.best import Best
from ngage.runs.checkpoint import CHECKPOINT
from ngage.runs.folder import RunFolder
from ngage.runs.history import HISTORY, History
from ngage.runs.result import FRONT, front_file
from ngage.runs.standing import Standing, pack, unpack

if TYPE_CHECKING:
    from ngage.search import Search

_SHARE = 0.004  # of the time, for each of the three files
_LONGEST_WAIT, _MOST_SHARE = 60, 0.015  # so that one stall of the disk puts little at risk
_FIRST_WAIT = 0.5  # seconds; a run that is lost so early costs little to repeat
_LEAST_WAIT_FOR_BEST, _SHARE_FOR_BEST = 0.5, 0.02  # seconds, and a share of the time


class _Pacer:
    def __init__(self, wait: float) -> None:
        self._due = time.perf_counter() + wait

    def attempt(self, write: Callable[[], object]) -> None:
        started = time.perf_counter()
        if started >= self._due:
            write()
            cost = time.perf_counter() - started
            self._due = started + min(cost / _SHARE, max(_LONGEST_WAIT, cost / _MOST_SHARE))


class Checkpointer:
    """`standing` is the last that a longer run would also have passed through."""

    def __init__(self, folder: RunFolder, search: "Search", best: Best) -> None:
        self.folder, self.search, self.best = folder, search, best
        self.standing, self.history = Standing(search.snapshot()), History()
        if (folder.path / CHECKPOINT).exists():
            with checkpoint.reading(folder.path / CHECKPOINT) as packed:
                if packed["seed"] != folder.manifest.settings["seed"]:
                    raise ValueError("it has another seed")
                self.standing, self.history, best.scored = unpack(packed, search)
            search.task.recall(packed.get("task", {}))
        self._saved: Network | None = None
        self._saving = threading.Lock()
        self._pacers = _Pacer(0), _Pacer(_FIRST_WAIT), _Pacer(_FIRST_WAIT)

    @contextmanager
    def saving_best(self) -> Iterator[None]:
        """On a thread of its own, since the run's may be in a long generation or a hung task."""
        done = threading.Event()

        def save() -> None:
            cost = 0.0
            while not done.wait(max(_LEAST_WAIT_FOR_BEST, cost / _SHARE_FOR_BEST)):
                started = time.thread_time()
                with suppress(OutageError):  # the next checkpoint reports it
                    self._write_best()
                cost = time.thread_time() - started

        thread = threading.Thread(target=save, name="ngage-best", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def note(self, standing: Standing | None) -> None:
        """Take in the latest round. One that was cut short has no standing."""
        self.standing = standing or self.standing
        for pacer, write in zip(self._pacers, self._writers, strict=True):
            pacer.attempt(write)

    def flush(self, champion: Network | None) -> None:
        """For a run that fails."""
        self._write_best(champion)
        if self.history:
            self._write_checkpoint()
            self._write_history()

    def save(self, champion: Network) -> None:
        """For a run whose search has ended."""
        self._write_best(champion)
        self._write_checkpoint()

    def close(self, history: History, front: Sequence[Network]) -> list[Path]:
        """After `save`, write how the run ended, and give the files of its front."""
        self.folder.write(HISTORY, history.to_csv())
        paths = [self.folder.write(front_file(one.topology.size), one.to_json()) for one in front]
        for outdated in set((self.folder.path / FRONT).glob("size-*.json")).difference(paths):
            outdated.unlink()
        return paths

    @property
    def _writers(self) -> tuple[Callable[[], object], ...]:
        return self._write_best, self._write_checkpoint, self._write_history

    def _write_best(self, champion: Network | None = None) -> None:
        with self._saving:
            if (network := champion or self.best.network) and network is not self._saved:
                self.folder.write(Network.FILE_NAME, self.search.task.finish(network).to_json())
                self._saved = network

    def _write_checkpoint(self) -> None:
        packed = pack(self.standing, self.search, self.history, self.best.scored)
        packed["task"] = self.search.task.memory
        packed["seed"] = self.folder.manifest.settings["seed"]
        self.folder.write(CHECKPOINT, checkpoint.encode(packed))

    def _write_history(self) -> None:
        self.folder.write(HISTORY, self.history.to_csv())
