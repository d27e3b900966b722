"""From the value of `--task` to a task."""

import os
import re
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from ngage.errors import NgageError, suggestion
from ngage.network import Network
from ngage.tasks.parity import Parity
from ngage.tasks.protocol import Task

ENTRY_POINT_GROUP = "ngage.tasks"
TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    """What a task may need to know of the run."""

    seed: int = 0
    target: str | None = None
    sequence: bool = False
    network: Network | None = None  # the one that is to be trained or tested
    testing: bool = False


def find_task(task: object, options: TaskOptions = TaskOptions()) -> Task:
    text = os.fspath(task) if isinstance(task, str | os.PathLike) else None
    if text and text.lower().endswith(TABLE_SUFFIXES):
        from ngage.tasks.tables import table_task

        return table_task(Path(text), options)
    if options.target is not None or options.sequence:
        raise NgageError("--target and --sequence are for a task that is a table")
    if isinstance(task, Task):
        return task
    if text is not None and text.startswith("gym:"):
        from ngage.tasks.control import Control

        return Control(text.removeprefix("gym:"), options.seed)
    if text is None or ":" in text:
        from ngage.tasks.python import python_task

        return python_task(task if text is None else text)
    return _named(text)


def _named(name: str) -> Task:
    """A task of ngage's own, or one that an installed package offers."""
    if name == "xor":
        return Parity(2)
    if match := re.fullmatch(r"parity([0-9]{1,9})", name):
        return Parity(int(match[1]))
    offered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in offered.names:
        hint = suggestion(name, [*offered.names, "xor", "parity5"])
        raise NgageError(f"unknown task '{name}'{hint}")
    found: Task = offered[name].load()()
    return found
