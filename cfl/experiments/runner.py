"""What every experiment is given, and what it gives back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from cfl.experiments.outcomes import Codec, OutcomeLog
from ngage.analysis.tabulation import Table
from ngage.runs.clock import Clock
from ngage.runs.folder import RunFolder

_QUEUED_A_THREAD = 16  # enough that one long run leaves no thread idle


class Runner:
    """An experiment's settings, and the threads that do its jobs."""

    def __init__(
        self,
        settings: dict[str, Any],
        folder: RunFolder | None,
        threads: int,
        on_progress: Callable[[str], None] | None,
    ) -> None:
        self.runs, self.seed = settings["runs"], int(settings["seed"])
        self.rounds = 1 if settings.get("single_round") else 3  # of each length, in the fitness
        self.folder, self.threads, self.on_progress = folder, threads, on_progress
        self.log = OutcomeLog(folder) if folder else None
        self.executor, self.clock = ThreadPoolExecutor(threads), Clock(None)
        self.clock.start(self.log.seconds if self.log else 0)

    def perform[Outcome](
        self, what: str, jobs: Iterable[Callable[[], Outcome]], codec: Codec[Outcome]
    ) -> Iterator[Outcome]:
        """The jobs' outcomes in order, until Ctrl-C. There may be no end to the jobs."""
        earlier = self.log.recall(what, codec) if self.log else []
        yield from earlier
        waiting, done = islice(jobs, len(earlier), None), len(earlier)
        queue: deque[Future[Outcome]] = deque()
        try:
            while not self.clock.halt():
                room = self.threads * _QUEUED_A_THREAD - len(queue)
                queue.extend(map(self.executor.submit, islice(waiting, room)))
                if not queue:
                    return
                outcome = queue.popleft().result()
                if self.log:
                    self.log.add(what, done, codec.write(outcome), self.clock.seconds)
                yield outcome
                done += 1
                if self.on_progress:
                    self.on_progress(f"{what}: {done:,} done")
        finally:
            for future in queue:
                future.cancel()


@dataclass(frozen=True)
class Findings:
    cells: list[dict[str, Any]]  # the rows of the CSV
    tables: list[Table]
    seed: int = field(default=0, kw_only=True)
    seconds: float = field(default=0, kw_only=True)
    path: Path | None = field(default=None, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        csv_path = self.path and str(self.path)
        found = {"cells": self.cells, "seed": self.seed, "seconds": self.seconds}
        return found | {"csv": csv_path, "notes": list(self.notes)}

    def __str__(self) -> str:
        saved = f"; saved in {self.path}" if self.path else ""
        footer = f"Seed {self.seed}; {self.seconds:.0f} s{saved}"
        return "\n\n".join([*map(str, self.tables), *(f"Note: {n}" for n in self.notes), footer])
