"""Keeps a run's folder up to date, at a fixed small share of the run's time."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ngage.errors import OutageError
from ngage.network import Network
from ngage.optimizers.individual import Individual
from ngage.runs import checkpoint
from ngage.runs.checkpoint import CHECKPOINT, costs
from ngage.runs.folder import RunFolder
from ngage.runs.history import HISTORY, History
from ngage.runs.result import FRONT, front_file
from ngage.runs.state import Best, RunState, Stagnation
from ngage.search.base import Search
from ngage.tasks.protocol import Calibrated, Noise

_SHARE = 0.004  # of the time, for each of the three files
_LONGEST_WAIT, _MOST_SHARE = 60, 0.015  # so that one stall of the disk puts little at risk
_FIRST_WAIT = 0.5  # seconds; a run that is lost so early costs little to repeat
_LEAST_WAIT_FOR_BEST, _SHARE_FOR_BEST = 0.5, 0.02  # seconds, and a share of the time


class Checkpointer:
    """`state` is the last that a longer run would also have passed through.

    It starts as any checkpoint in the folder has it, and the search is put back to that.
    """

    def __init__(self, folder: RunFolder, search: Search, best: Best) -> None:
        self.folder, self.search, self.best = folder, search, best
        self.state, self.history = RunState(search.snapshot()), History()
        if (folder.path / CHECKPOINT).exists():
            with checkpoint.reading(folder.path / CHECKPOINT) as packed:
                self._restore(packed)
        self._saved: Network | None = None
        self._saving, now = threading.Lock(), time.perf_counter()
        self._due: dict[Callable[[], None], float] = {self._write_best: now}
        self._due |= dict.fromkeys((self._write_checkpoint, self._write_history), now + _FIRST_WAIT)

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

    def note(self, state: RunState | None) -> None:
        """Take in the latest round, and write what is due. One that was cut short has no state."""
        self.state = state or self.state
        for write, due in self._due.items():
            if (started := time.perf_counter()) >= due:
                write()
                cost = time.perf_counter() - started
                wait = min(cost / _SHARE, max(_LONGEST_WAIT, cost / _MOST_SHARE))
                self._due[write] = started + wait

    def flush(self, champion: Network | None = None) -> Path | None:
        """Write all there is, and give the file of the best network if there is one yet."""
        self._write_best(champion)
        if self.history:
            self._write_checkpoint()
            self._write_history()
        return self.folder.path / Network.FILE_NAME if self._saved else None

    def close(self, history: History, front: Sequence[Network]) -> list[Path]:
        """Write how the run ended, and give the files of its front."""
        self.folder.write(HISTORY, history.to_csv())
        paths = [self.folder.write(front_file(one.topology.size), one.to_json()) for one in front]
        for outdated in set((self.folder.path / FRONT).glob("size-*.json")).difference(paths):
            outdated.unlink()
        return paths

    def _write_best(self, champion: Network | None = None) -> None:
        with self._saving:
            if (network := champion or self.best.network) and network is not self._saved:
                self.folder.write(Network.FILE_NAME, self.search.task.finish(network).to_json())
                self._saved = network

    def _write_history(self) -> None:
        self.folder.write(HISTORY, self.history.to_csv())

    def _write_checkpoint(self) -> None:
        """The history and the best may be ahead of the state, after a round that was cut short."""
        search, state, task = self.search, self.state, self.search.task

        def pack(one: Individual) -> dict[str, Any]:
            return {"network": search.pack_network(one.network), "fitness": one.fitness}

        packed = {
            "seed": self.folder.manifest.settings["seed"],
            "search": search.pack(state.search),
            "spent": state.spent._asdict(),
            "seconds": state.seconds,
            "stagnation": state.stagnation._asdict(),
            "front": list(map(pack, state.front)),
            "history": {"names": self.history.names, "table": self.history.table()[: state.rounds]},
            "best": pack(self.best.scored),
            "noise": task.noise,
            "task": task.calibration if isinstance(task, Calibrated) else {},
        }
        self.folder.write(CHECKPOINT, checkpoint.encode(packed))

    def _restore(self, packed: dict[str, Any]) -> None:
        search, task = self.search, self.search.task

        def unpack(one: dict[str, Any]) -> Individual:
            return Individual(search.unpack_network(one["network"]), float(one["fitness"]))

        if packed["seed"] != self.folder.manifest.settings["seed"]:
            raise ValueError("it has another seed")
        search.restore(packed["search"])
        history = History(list(map(str, packed["history"]["names"])), packed["history"]["table"])
        if packed["search"].get("generation", len(history)) != len(history):
            raise ValueError("its history is not of its generation")
        (spent, seconds), front = costs(packed), tuple(map(unpack, packed["front"]))
        flat = packed.get("stagnation") or packed["patience"]  # its name in version 2
        stagnation = Stagnation(float(flat["mark"]), int(flat["flat_rounds"]))
        self.state = RunState(search.snapshot(), spent, stagnation, front, len(history), seconds)
        self.history, self.best.scored = history, unpack(packed["best"])
        for one in (self.best.scored, *front, search.champion, *search.individuals):
            if not (np.isfinite(one.network.weights).all() and one.fitness < math.inf):
                raise ValueError("it has weights or a fitness that are not finite")
        task.noise = max(task.noise, Noise(packed.get("noise", 0)))
        if isinstance(task, Calibrated):
            task.calibration = packed.get("task", {})
