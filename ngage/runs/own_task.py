"""The task that a network learned, for commands that are given none."""

import os
import shlex
from pathlib import Path
from typing import Any

from ngage.errors import NgageError
from ngage.network import Network, NetworkLike
from ngage.options import DataOptions, checked
from ngage.runs.manifest import MANIFEST, Manifest
from ngage.tasks.lookup import file_of, runs_code


def own_task(network: NetworkLike) -> tuple[str, int | None]:
    """Its name, and the strings that were drawn from a language. A stored name never runs code."""
    name, strings = _recorded(network)
    if not isinstance(name, str):
        raise NgageError("the network does not say which task it learned; give it with --task")
    if runs_code(name):
        raise NgageError(
            f"the network's task would run code; if you trust that, give --task {shlex.quote(name)}"
        )
    if (file := file_of(name)) and not os.path.isfile(file):
        raise NgageError(f"cannot find {file}, the network's task; say where it is with --task")
    return name, checked({"strings": strings}, DataOptions)["strings"]


def _recorded(network: NetworkLike) -> tuple[Any, Any]:
    """By the network, or else by the record of the run that it lies in."""
    record = Network.of(network).extras.get("task")
    if isinstance(record, dict) and "name" in record:
        return record["name"], record.get("strings")
    if isinstance(network, Network):
        return None, None
    path = Path(network)
    folder = path.parent if path.name == Network.FILE_NAME else path
    if not os.path.isfile(folder / MANIFEST):
        return None, None
    manifest = Manifest.read(folder)
    name = None if manifest.settings.get("task_is_object") else manifest.settings.get("task")
    if manifest.data and os.path.isfile(manifest.data.task):
        name = manifest.data.task
    return name, manifest.settings.get("strings")
