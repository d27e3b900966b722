"""Loading the user's own Python, and telling what went wrong in it."""

import importlib
import linecache
import math
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from pathlib import Path
from types import ModuleType

from ngage.errors import NgageError, suggestion

_LIBRARIES = (
    f"{Path(__file__).parents[1]}{os.sep}",
    "<frozen",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


class Refusal(Exception):  # noqa: N818
    """What ngage cannot do with the user's code, raised from inside it."""


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Turn whatever is raised into one message, with the last line of the user's that led to it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
        message = f"{culprit} raised {type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(refusal := error.__cause__ or error, Refusal):  # numpy may wrap it
            message = f"in {culprit}: {refusal}"
        if own:
            message += f"\n  {own[-1].filename}:{own[-1].lineno}: {own[-1].line}"
        raise NgageError(message) from error


def definition(function: object) -> str:
    """The line to add to a message about what a function gave."""
    code = getattr(function, "__code__", None)
    return f"\n  {code.co_filename}:{code.co_firstlineno}: where it is defined" if code else ""


def finite_goal(goal: object, owner: str) -> float | None:
    if goal is None:
        return None
    if not (isinstance(goal, Real) and math.isfinite(goal)):
        raise NgageError(f"the goal of {owner} must be a number, not {goal!r}")
    return float(goal)


def is_environment(source: object) -> bool:
    """Whether it is an environment of Gymnasium's, or the class of one."""
    gymnasium, kind = (
        sys.modules.get("gymnasium"),
        source if isinstance(source, type) else type(source),
    )
    return bool(gymnasium and issubclass(kind, gymnasium.Env))


def find_object(reference: str, what: str = "task") -> object:
    """What `module:name` or `file.py:name` stands for."""
    source, _, name = reference.rpartition(":")
    if not (source and name):
        raise NgageError(f"expected the {what} as module:name or file.py:name, got '{reference}'")
    module = load_module(source, f"the {what} {reference}")
    if not hasattr(module, name):
        public = (known for known in vars(module) if not known.startswith("_"))
        raise NgageError(f"{source} has no '{name}'{suggestion(name, public)}")
    return getattr(module, name)


def load_module(source: str, purpose: str) -> ModuleType:
    """Run `module` or `file.py`."""
    is_file = source.endswith(".py")
    if is_file and not os.path.isfile(source):
        raise NgageError(f"cannot load {purpose}: there is no file {source}")
    # As when Python runs a file or a module, its neighbours can be imported.
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    with blaming(f"loading {purpose}"):
        return _run_file(Path(source)) if is_file else importlib.import_module(source)


def _run_file(path: Path) -> ModuleType:
    import cloudpickle

    # The prefix keeps a file such as random.py from replacing the real module.
    spec = spec_from_file_location(f"_ngage_task_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Python's cache of bytecode misses an edit that keeps the file's size and its second.
    linecache.checkcache(spec.origin)
    exec(compile(path.read_bytes(), spec.origin or path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # workers in other processes cannot import it
    return module
