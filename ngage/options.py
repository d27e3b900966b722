"""The options of a run, named as on the command line, and their checks."""

import math
import os
import secrets
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Self

from ngage.errors import NgageError, suggestion
from ngage.grammar import Caps
from ngage.grammar.grammar import Params
from ngage.tasks.protocol import Names

_MOST_WORKERS = 1_024
MOST_STRINGS = 100_000
_MOST_TREES = 10_000
_MOST_VECTORS = 100_000
_MOST_BUDGET = 10**18
MOST_RUNS = 100_000

LIVE_OPTIONS = ("out", "workers", "scheduler", "executor", "on_progress", "stop_when")
"""Those that belong to one process, and so are not among a run's stored settings."""


_KINDS: tuple[tuple[str, Any, str], ...] = (
    ("on_progress", Callable, "a function"),
    ("stop_when", Callable, "a function"),
    ("scheduler", str, "an address, such as tcp://127.0.0.1:8786"),
    ("executor", Executor, "a concurrent.futures.Executor"),
    ("optimizer", str, "a name"),
    ("set", Mapping, "a dict: it must map params to values, such as {'units': 2}"),
)


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    """Refuse anything but None and whole numbers in the range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and least <= int(value) <= most):  # type: ignore[call-overload]
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise NgageError(f"{name} must be a whole number {bounds}, not {value!r}")


def _check_positive(name: str, value: object) -> None:
    real = isinstance(value, Real) and not isinstance(value, bool)
    if value is not None and not (real and 0 < value <= sys.float_info.max):  # type: ignore[operator]
        raise NgageError(f"{name} must be a finite number above 0, not {value!r:.60}")


def choose_threads(workers: int | None) -> int:
    check_whole("workers", workers, 1, _MOST_WORKERS)
    if workers:
        return int(workers)
    from joblib import cpu_count  # it knows the affinity, and a container's quota

    return int(cpu_count())


def choose_seed(seed: int | None) -> int:
    check_whole("seed", seed, 0)
    return secrets.randbelow(2**32) if seed is None else int(seed)


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `evolve` and `train` share. docs/commands.md says what each means."""

    target: Names = None
    exclude: Names = None
    keep: Names = None
    job: str | None = None
    sequence: bool = False
    strings: int | None = None
    seed: int
    data_seed: int | None = None
    runs: int | None = None
    out: str | os.PathLike[str] | None = None
    population: int | None = None
    generations: int | None = None
    evaluations: int | None = None
    steps: int | None = None
    time: float | None = None
    no_stop: bool = False
    optimizer: str = "auto"
    sigma: float | None = None
    elite: int | None = None
    learning_rate: float | None = None
    truncation: int | None = None
    sgd: bool = False
    no_restarts: bool = False
    workers: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None
    on_progress: Callable[[Any], object] | None = None
    stop_when: Callable[[Any], object] | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """An option that is None takes its default; for the seed, that is a random one."""
        names = [field.name for field in fields(cls)]
        for name in given:
            if name not in names:
                raise NgageError(f"unknown option '{name}'{suggestion(name, names)}")
        chosen = {name: value for name, value in given.items() if value is not None}
        for name in ("target", "exclude", "keep"):  # one way to store what means the same
            if isinstance(columns := chosen.get(name), list | tuple) and len(columns) < 2:
                chosen[name] = columns[0] if columns else None
        chosen["seed"] = choose_seed(given.get("seed"))
        return cls(**chosen)

    def __post_init__(self) -> None:
        check_whole("data-seed", self.data_seed, 0)
        check_whole("strings", self.strings, 1, MOST_STRINGS)
        check_whole("generations", self.generations, 1, _MOST_BUDGET)
        check_whole("evaluations", self.evaluations, 1, _MOST_BUDGET)
        check_whole("steps", self.steps, 1, _MOST_BUDGET)
        check_whole("workers", self.workers, 1, _MOST_WORKERS)
        check_whole("elite", self.elite, 1)
        check_whole("runs", self.runs, 1, MOST_RUNS)
        for name, kind, what in _KINDS:
            if (value := getattr(self, name, None)) is not None and not isinstance(value, kind):
                raise NgageError(f"{name} must be {what}, not {value!r:.60}")
        for flag in (field.name for field in fields(self) if field.type is bool):
            if getattr(self, flag) not in (True, False):
                raise NgageError(f"{flag} must be True or False, not {getattr(self, flag)!r:.60}")
        if self.scheduler is not None and self.executor:
            raise NgageError("give a scheduler or an executor, not both")
        _check_positive("time", self.time)
        _check_positive("sigma", self.sigma)
        _check_positive("learning-rate", self.learning_rate)
        check_whole("truncation", self.truncation, 1, _MOST_BUDGET)

    @property
    def task_seed(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed

    @property
    def has_budget(self) -> bool:
        return any((self.generations, self.evaluations, self.steps, self.time))


@dataclass(frozen=True, kw_only=True)
class EvolveOptions(Options):
    population: int = 16
    set: Params | None = None
    max_nodes: int | None = None
    max_neurons: int | None = None
    max_connections: int | None = None
    crossover: float | None = None
    adaptation: str | None = None
    scale_odds: Mapping[str, float | str] | None = None
    symbol_odds: Mapping[str, float | str] | None = None
    transmission: str | None = None
    selection: str | None = None
    random_search: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("population", self.population, 2, _MOST_TREES)
        for what, limit in Caps()._asdict().items():
            check_whole(f"max-{what}", getattr(self, f"max_{what}"), 1, limit)


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    fresh: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("population", self.population, 1, _MOST_VECTORS)
