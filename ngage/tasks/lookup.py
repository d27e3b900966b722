"""From the value of `--task` to a task."""

import os
import re
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path

from ngage.data.sources import TABLE_SUFFIXES, is_frame
from ngage.errors import NgageError, flag, suggestion
from ngage.tasks.parity import Parity
from ngage.tasks.protocol import Task, TaskOptions

ENTRY_POINT_GROUP = "ngage.tasks"
CORPUS = "corpus.txt"  # the entry point for every file of that suffix
_TABLE_OPTIONS = ("target", "exclude", "keep", "job", "sequence")


def find_task(task: object, options: TaskOptions | None = None) -> Task:
    options = options or TaskOptions()
    found = _find(task, options)
    check_takes(found, [name for name in (*_TABLE_OPTIONS, "strings") if getattr(options, name)])
    if isinstance(task, str | os.PathLike):
        strings = {"strings": options.strings} if options.strings else {}
        found.extras = found.extras | {"task": {"name": anchored(os.fspath(task)), **strings}}
    return found


def check_takes(task: Task, given: Iterable[str]) -> None:
    """Refuse an option that is not among those that the task lists as `takes`."""
    for option in (name for name in given if name not in getattr(task, "takes", ())):
        kind = "a table" if option in _TABLE_OPTIONS else "a named language"
        raise NgageError(f"{flag(option)} is for a task that is {kind}, which {task.name} is not")


def anchored(task: str) -> str:
    """The task's name, with any file's path made absolute."""
    file = file_of(task)
    return f"{Path(file).absolute()}{task.removeprefix(file)}" if file else task


def runs_code(task: str) -> bool:
    """Whether making the task would run or import code that its name chooses."""
    return not task.lower().endswith((*TABLE_SUFFIXES, ".txt")) and ":" in task.removeprefix("gym:")


def file_of(task: object) -> str | None:
    """The file that a task is read from, if it is named by one."""
    text = os.fspath(task) if isinstance(task, str | os.PathLike) else ""
    if text.lower().endswith(TABLE_SUFFIXES) or _is_corpus(text):
        return text
    source = text.rpartition(":")[0]
    return source if source.endswith(".py") and not text.startswith("gym:") else None


def offered_class(name: str) -> type[Task] | None:
    """The class that an installed package offers for a task's name. No user's file is read."""
    entry, offered = CORPUS if _is_corpus(name) else name, entry_points(group=ENTRY_POINT_GROUP)
    return offered[entry].load() if entry in offered.names else None


def _find(task: object, options: TaskOptions) -> Task:
    if isinstance(task, Task):
        return task
    text = os.fspath(task) if isinstance(task, str | os.PathLike) else None
    if is_table(task, options):
        from ngage.tasks.tables.task import table_task

        return table_task(task, options)
    if text and _is_corpus(text):
        return _offered(text, options)
    if text and text.startswith("gym:"):
        from ngage.tasks.control import Control

        return Control(text.removeprefix("gym:"), options.seed)
    if text is None or ":" in text:
        from ngage.tasks.python import python_task

        return python_task(task if text is None else text)
    if text == "xor":
        return Parity(2)
    if match := re.fullmatch(r"parity([0-9]{1,9})", text):
        return Parity(int(match[1]), searching=options.searching)
    return _offered(text, options)


def _offered(name: str, options: TaskOptions) -> Task:
    if kind := offered_class(name):
        return kind.named(name, options)
    names = entry_points(group=ENTRY_POINT_GROUP).names - {CORPUS}
    hint = suggestion(name, [*names, "xor", "parity5"])
    raise NgageError(
        f"unknown task '{name}'{hint or '; a file must end in .csv, .tsv, .xlsx, .gz or .txt'}"
    )


def is_table(task: object, options: TaskOptions) -> bool:
    """Excel saves "Unicode text" as .txt, which is otherwise a corpus."""
    if not isinstance(task, str | os.PathLike):
        return is_frame(task)
    name = os.fspath(task)
    asked = any(getattr(options, option) for option in _TABLE_OPTIONS)
    asked = asked or bool(options.network and "table" in options.network.extras)
    return name.lower().endswith(TABLE_SUFFIXES) or (asked and _is_corpus(name))


def _is_corpus(name: str) -> bool:
    return name.lower().endswith(Path(CORPUS).suffix)
