"""`run.json`: what was asked of a run, and what came of it. docs/runs.md describes the format."""

import hashlib
import json
import math
import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ngage.errors import NgageError
from ngage.grammar.files import SourceFile
from ngage.network import fields
from ngage.storage import as_bytes, to_json
from ngage.version import __version__

MANIFEST, GRAMMAR = "run.json", "grammar"
START = "start.json"  # the network that `train` was given
NOT_OPTIONS = ("command", "grammar", "task_is_object", "optimizer_is_object")  # among the settings
FORMAT, VERSION = "ngage-run", 3
_WHAT = "the record of a run"
_MAX_BYTES = 100_000_000
_LIBRARIES = ("numpy", "numba", "deap")  # those on which a seed's result depends
_INSTRUCTIONS = ("sse4.1", "avx", "avx2", "fma", "avx512f", "neon", "sve")  # and so do these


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


class Copy(NamedTuple):
    """One file of the grammar, as it is kept in the folder `grammar`."""

    file: str
    name: str  # the path that it had
    imports: tuple[int, ...]
    sha256: str


class Data(NamedTuple):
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
            "grammar": [copy._asdict() for copy in self.grammar],
            "data": self.data and self.data._asdict(),
            "result": self.result,
        }
        return to_json(content, indent=2, default=_plain) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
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


def _decode(content: Any) -> Manifest:
    number = fields.version(content, FORMAT, VERSION, _WHAT)
    fields.check_nesting(content, "the file")
    settings = _settings(fields.mapping(content, "settings", "the file"))
    result = (
        None if content.get("result") is None else fields.mapping(content, "result", "the file")
    )
    if number == 1:
        return Manifest(settings, (), None, result, {"ngage": str(content.get("ngage"))}, number)
    entries = fields.listed(content, "grammar", "the file", 0, sys.maxsize)
    data, versions = content.get("data"), fields.mapping(content, "versions", "the file")
    return Manifest(
        settings,
        tuple(_copy(entry, len(entries)) for entry in entries),
        None if data is None else Data(*(_text(data, key, '"data"') for key in Data._fields)),
        result,
        {name: str(value) for name, value in versions.items()},
        number,
    )


def _settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Only what every command has; the rest are checked as options, by whoever takes them up."""
    _text(stored, "command", '"settings"')
    seed = fields.whole(fields.field(stored, "seed", '"settings"'), "the seed", 0, math.inf)
    return stored | {"seed": seed}


def _copy(entry: Any, count: int) -> Copy:
    where = 'an entry of "grammar"'
    file, name, sha256 = (_text(entry, key, where) for key in ("file", "name", "sha256"))
    if Path(file).name != file or not file.isprintable():
        raise NgageError(f"{where} names {file!r:.40}, which is not in the folder {GRAMMAR}")
    imports = fields.listed(entry, "imports", where, 0, sys.maxsize)
    places = (fields.whole(place, f"an import of {where}", 0, count - 1) for place in imports)
    return Copy(file, name, tuple(places), sha256)


def _text(entry: Any, key: str, where: str) -> str:
    return fields.text(fields.field(entry, key, where), f'"{key}" of {where}')
