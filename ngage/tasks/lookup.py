"""From the value of `--task` to a task."""

import os
import pkgutil
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from ngage.data.sources import TABLE_SUFFIXES, is_frame
from ngage.errors import NgageError, flag, suggestion
from ngage.tasks.parity import Parity
from ngage.tasks.protocol import TABLE_OPTIONS, Task, TaskOptions
from ngage.tasks.user_code import blaming, find_object, is_environment
from ngage.worlds import BUNDLED as WORLDS

ENTRY_POINT_GROUP = "ngage.tasks"
CORPUS = "corpus.txt"  # the entry point for every file or folder of strings, and every language
PATTERN, FOLDER_FILES = "regex:", ("main.tok", "labels.txt")
_LANGUAGE_SUFFIXES = (".txt", ".tok", ".lark")
_TAKERS = {
    **dict.fromkeys(TABLE_OPTIONS, "a table"),
    **dict.fromkeys(("strings", "up_to"), "a named language, a regular expression or a grammar"),
    **dict.fromkeys(("env_option", "episodes"), "a world or an environment"),
}
RECORDED = ("strings", "env_option")  # in a network's file, beside its task's name


def find_task(task: object, options: TaskOptions | None = None) -> Task:
    options = options or TaskOptions()
    found = _find(task, options)
    check_takes(found, [name for name in _TAKERS if getattr(options, name, None)])
    if isinstance(task, str | os.PathLike):
        own = {name: value for name in RECORDED if (value := getattr(options, name))}
        found.extras = found.extras | {"task": {"name": anchored(os.fspath(task)), **own}}
    return found


def check_takes(task: Task, given: Iterable[str]) -> None:
    """Refuse an option that is not among those that the task lists as `takes`."""
    for option in (name for name in given if name not in getattr(task, "takes", ())):
        kind = _TAKERS[option]
        raise NgageError(f"{flag(option)} is for a task that is {kind}, which {task.name} is not")


def anchored(task: str) -> str:
    """The task's name, with any file's path made absolute."""
    file = file_of(task)
    return f"{Path(file).absolute()}{task.removeprefix(file)}" if file else task


def runs_code(task: str) -> bool:
    """Whether making the task would run or import code that its name chooses."""
    is_data = task.lower().endswith(TABLE_SUFFIXES) or _is_language(task)
    return not is_data and ":" in task.removeprefix("gym:")


def file_of(task: object) -> str | None:
    """The file that a task is read from, if it is named by one."""
    text = os.fspath(task) if isinstance(task, str | os.PathLike) else ""
    if text.lower().endswith(TABLE_SUFFIXES) or _is_language(text):
        return None if text.startswith(PATTERN) else text
    source = text.rpartition(":")[0]
    return source if source.endswith(".py") and not text.startswith("gym:") else None


def offered_class(name: str) -> type[Task] | None:
    """The class that an installed package offers for a task's name. No user's file is read."""
    entry, offered = CORPUS if _is_language(name) else name, entry_points(group=ENTRY_POINT_GROUP)
    return offered[entry].load() if entry in offered.names else None


def _find(task: object, options: TaskOptions) -> Task:
    if isinstance(task, Task):
        return task
    text = os.fspath(task) if isinstance(task, str | os.PathLike) else None
    if is_table(task, options):
        from ngage.tasks.tables.task import table_task

        return table_task(task, options)
    if text and _is_language(text):
        return _offered(text, options)
    if text and text.startswith("gym:"):
        return _control(text.removeprefix("gym:"), text, options)
    if text in WORLDS:
        return _control(pkgutil.resolve_name(f"ngage.worlds.{WORLDS[text]}"), text, options)
    if text is None or ":" in text:
        return _from_python(task if text is None else text, options)
    if text == "xor":
        return Parity(2)
    if match := re.fullmatch(r"parity([0-9]{1,9})", text):
        return Parity(int(match[1]), searching=options.searching)
    return _offered(text, options)


def _from_python(given: object, options: TaskOptions) -> Task:
    """From a task, a world or an environment; from what makes one; or from where to find either."""
    from ngage.tasks.python import PythonTask

    found = made = find_object(given) if isinstance(given, str) else given
    name = given if isinstance(given, str) else getattr(found, "__name__", type(found).__name__)
    if not _steps(found) and (
        isinstance(found, type) or (callable(found) and not hasattr(found, "inputs"))
    ):
        arguments = options.env_values
        with blaming(f"the task {name}, called with {arguments or 'no arguments'} to make it,"):
            made = found(**arguments)
    if isinstance(made, Task):
        return made
    if not _steps(made):
        return PythonTask(made, name)
    if made is not found and is_environment(made):  # each process makes its own
        made.close()  # type: ignore[attr-defined]
        return _control(found, name, options)
    return _control(made, name, options if made is found else replace(options, env_option=None))


def _steps(source: object) -> bool:
    scores = hasattr(source, "score") or hasattr(source, "score_batch")
    return hasattr(source, "step") and (is_environment(source) or not scores)


def _control(source: object, name: str, options: TaskOptions) -> Task:
    from ngage.tasks.control import Control

    return Control(source, options.seed, name, options)


def _offered(name: str, options: TaskOptions) -> Task:
    if kind := offered_class(name):
        return kind.named(name, options)
    names = entry_points(group=ENTRY_POINT_GROUP).names - {CORPUS}
    hint = suggestion(name, [*names, *WORLDS, "xor", "parity5"])
    hint = f"; that folder has no {FOLDER_FILES[0]}" if os.path.isdir(name) else hint
    raise NgageError(
        f"unknown task '{name}'{hint or '; nor is it a file of a table or of strings'}"
    )


def is_table(task: object, options: TaskOptions) -> bool:
    """Excel saves "Unicode text" as .txt, which is otherwise a corpus."""
    if not isinstance(task, str | os.PathLike):
        return is_frame(task)
    name = os.fspath(task)
    asked = any(getattr(options, option) for option in TABLE_OPTIONS)
    asked = asked or bool(options.network and "table" in options.network.extras)
    suffixes = (*TABLE_SUFFIXES, *[".txt"] * asked)
    return name.lower().endswith(suffixes) and not name.startswith(PATTERN)


def _is_language(name: str) -> bool:
    """A file of any other name may hold strings too, unless a task has that name."""
    if name.startswith(PATTERN) or name.lower().endswith(_LANGUAGE_SUFFIXES):
        return True
    found = os.path.isfile(name) or os.path.isfile(Path(name, FOLDER_FILES[0]))
    if not found or name.lower().endswith((*TABLE_SUFFIXES, ".py", ".json", ".ag")):
        return False
    names = {*entry_points(group=ENTRY_POINT_GROUP).names, *WORLDS}
    return name not in names and not re.fullmatch(r"xor|parity\d+", name)


def files_of(task: object) -> list[Path]:
    """Those whose content is the task."""
    path = Path(file_of(task) or "")
    path = path / FOLDER_FILES[0] if file_of(task) and os.path.isdir(path) else path
    both = path.name == FOLDER_FILES[0]
    return [*filter(os.path.isfile, map(path.with_name, FOLDER_FILES) if both else [path])]
