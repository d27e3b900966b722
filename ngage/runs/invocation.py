"""A run's settings as the command line has them."""

import os
import shlex
from pathlib import Path
from typing import Any

from ngage.errors import flag
from ngage.grammar.compiler import files
from ngage.options import changed
from ngage.runs.manifest import NOT_OPTIONS, OBJECT_ROLES, START, Manifest, digest


def repeating(folder: Path, manifest: Manifest) -> str:
    """The shell command that repeats the run in a folder."""
    settings = dict(manifest.settings)
    words = ["ngage", *settings["command"].split()]
    if words[1:] == ["train"]:
        words.append(str(folder / START) if manifest.version > 1 else "NETWORK")
    elif words[1:] == ["evolve"]:
        words.append(_grammar(folder, manifest))
    for role in (role for role in OBJECT_ROLES if settings.get(f"{role}_is_object")):
        settings[role] = f"FILE.py:{settings.get(role)}"
    for name, value in changed(settings).items():
        if name in NOT_OPTIONS:
            continue
        values = _words(value)
        words += [flag(name)] if value is True else [w for v in values for w in (flag(name), v)]
    return shlex.join(words)


def shown(settings: dict[str, Any], name: str) -> str:
    value = settings.get(name)
    if name == "grammar" and Path(str(value)).parent == files.BUNDLED:
        return Path(str(value)).stem
    text = " ".join(_words(value))
    return "-" if value is None or value is False or not text else text


def _grammar(folder: Path, manifest: Manifest) -> str:
    """A bundled grammar that is still the same goes by name; any other by the folder's copy."""
    bundled = ((files.BUNDLED / copy.file, copy.sha256) for copy in manifest.grammar)
    if all(os.path.isfile(file) and digest(files.read(file)) == sha for file, sha in bundled):
        copies = manifest.grammar
        return Path(copies[0].file).stem if copies else shown(manifest.settings, "grammar")
    return str(folder)


def _words(value: Any) -> list[str]:
    """One for each time that its option is given."""
    if isinstance(value, dict):
        return [f"{name}={str(each).lower().removesuffix('.0')}" for name, each in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))
