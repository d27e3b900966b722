"""`run.json`: what was asked of a run, and what came of it. See docs/reference/runs.md."""

import hashlib
import json
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import asdict

from ngage.errors import NgageError
from ngage.grammar.compiler.files import SourceFile
from ngage.network import fields
from ngage.storage import as_bytes, to_json
from ngage.version import __version__

MANIFEST, GRAMMAR = "run.json", "grammar"
START = "start.json"  # the network that `train` was given
OBJECT_ROLES = ("task", "optimizer", "selection")  # settings that may have been Python objects
NOT_OPTIONS = ("command", "grammar", *(f"{role}_is_object" for role in OBJECT_ROLES))
FORMAT, VERSION = "ngage-run", 4
_WHAT = "the record of a run"
_MAX_BYTES = 100_000_000
_LIBRARIES = ("numpy", "numba", "deap")  # those on which a seed's result depends
_INSTRUCTIONS = ("sse4.1", "avx", "avx2", "fma", "avx512f", "neon", "sve")  # and so do these


def source_file(index: int) -> str:
    """Where the folder keeps a design that `evolve` started from."""
    return f"from/{index + 1}.tree"


def digest(text: str) -> str:
    """The SHA-256 of a text, whatever its line ends."""
    return hashlib.sha256(as_bytes(text.replace("\r\n", "\n").replace("\r", "\n"))).hexdigest()


@cache
def current_versions() -> dict[str, str]:
    own = {"ngage": __version__, "python": platform.python_version()}
    hardware = {"machine": platform.machine(), "instructions": _instructions()}
    return own | {name: version(name) for name in _LIBRARIES} | hardware


def _instructions() -> str:
    """Those that Numba compiles for, which its settings may make fewer than the CPU has."""
    from numba.core import codegen, config

    chosen = getattr(config, "CPU_FEATURES", None)
    features = (codegen.get_host_cpu_features() if chosen is None else chosen).split(",")
    return "+".join(name for name in _INSTRUCTIONS if f"+{name}" in features) or "generic"


class Copy(Struct, frozen=True):
    """One file of the grammar, as it is kept in the folder `grammar`."""

    file: str
    name: str  # the path that it had
    imports: tuple[fields.Count, ...]
    sha256: str


class Data(Struct, frozen=True):
    """The file from which the task came."""

    task: str  # the value of `--task`, with the path made absolute
    sha256: str


def copies_of(sources: Sequence[SourceFile]) -> tuple[Copy, ...]:
    """Each under its own name, unless that is awkward or taken."""
    copies: dict[str, Copy] = {}
    for place, (name, text, imports) in enumerate(sources):
        stem = Path(name).stem
        if not stem.replace("-", "_").isidentifier() or f"{stem}.ag".casefold() in copies:
            stem = str(place)
        copies[f"{stem}.ag".casefold()] = Copy(f"{stem}.ag", name, imports, digest(text))
    return tuple(copies.values())


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]
    grammar: tuple[Copy, ...] = ()
    data: Data | None = None
    result: dict[str, Any] | None = None  # as `--json` prints it; None until the run has ended
    versions: dict[str, str] = field(default_factory=current_versions)
    version: int = VERSION

    def __str__(self) -> str:
        content = {
            "format": FORMAT,
            "version": self.version,
            "versions": self.versions,
            "settings": self.settings,
            "grammar": [asdict(copy) for copy in self.grammar],
            "data": self.data and asdict(self.data),
            "result": self.result,
        }
        return to_json(content, indent=2, default=_plain) + "\n"

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        if not os.path.isfile(path):
            reason = f"it has no {MANIFEST}" if os.path.isdir(folder) else "it is not a folder"
            raise NgageError(f"{folder} holds no run: {reason}")
        return fields.read(path, _decode, _WHAT, _MAX_BYTES)


def as_json(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as they will read back."""
    return dict(json.loads(json.dumps(settings, default=_plain, skipkeys=True)))


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


class _Settings(Struct):
    """Only what every command has; the rest are checked as options, by whoever takes them up."""

    command: str
    seed: Annotated[int, Meta(ge=0)]


class _Stored(Struct):
    settings: _Settings
    grammar: tuple[Copy, ...]
    versions: dict[str, Any]
    data: Data | None = None
    result: dict[str, Any] | None = None


def _decode(content: Any) -> Manifest:
    number = fields.version(content, FORMAT, VERSION, _WHAT)
    fields.check_nesting(content, "the file")
    if number == 1:
        content |= {"grammar": [], "data": None, "versions": {"ngage": content.get("ngage")}}
    stored = fields.convert(content, _Stored, "the file")
    for copy in stored.grammar:
        if Path(copy.file).name != copy.file or not copy.file.isprintable():
            raise NgageError(f'"grammar" names {copy.file!r:.40}, which is not in the folder')
        if any(place >= len(stored.grammar) for place in copy.imports):
            raise NgageError(f'"grammar" lacks a file that {copy.file!r:.40} imports')
    settings = content["settings"] | {"seed": stored.settings.seed}
    versions = {name: str(value) for name, value in content["versions"].items()}
    return Manifest(settings, stored.grammar, stored.data, content.get("result"), versions, number)
