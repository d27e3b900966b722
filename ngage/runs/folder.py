"""The folder in which a run leaves its champion and its record."""

import contextlib
import json
import os
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ngage import __version__
from ngage.errors import NgageError, as_path
from ngage.network import Network
from ngage.network.storage import write_atomically

RECORD = "run.json"
_HEADER = {"format": "ngage-run", "version": 1, "ngage": __version__}


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


class NewFolder(os.PathLike[str]):
    """As `out`: a folder under `runs/` that does not exist yet, named after a file and the time."""

    def __init__(self, source: str) -> None:
        self.name = f"runs/{Path(source).stem[:80]}-{datetime.now():%Y%m%d-%H%M%S}"

    def __fspath__(self) -> str:
        return self.name

    def create(self) -> Path:
        Path(self.name).parent.mkdir(exist_ok=True)
        for number in count(1):
            path = Path(self.name if number == 1 else f"{self.name}-{number}")
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                return path
        raise AssertionError


class RunFolder:
    def __init__(self, path: Path, settings: dict[str, Any], product: str) -> None:
        self.path, self.settings = path, settings
        self.product = path / product  # the file that the run is for

    def record(self, result: dict[str, Any] | None = None) -> None:
        content = _HEADER | {"settings": self.settings, "result": result}
        write_atomically(self.path / RECORD, json.dumps(content, indent=2, default=_plain) + "\n")


@contextlib.contextmanager
def claim(
    out: str | os.PathLike[str], settings: dict[str, Any], product: str = Network.FILE_NAME
) -> Iterator[RunFolder]:
    """Take a folder that holds no run. If the run leaves no product, give it back."""
    path = as_path(out, "a folder for --out")
    try:
        made = isinstance(out, NewFolder) or not path.exists()
        if isinstance(out, NewFolder):
            path = out.create()
        path.mkdir(parents=True, exist_ok=True)
        if (path / product).exists() or (path / RECORD).exists():
            raise NgageError(f"{path} already holds a run; choose another folder for --out")
        (path / RECORD).touch(exist_ok=False)  # only one of two racing runs gets past this
    except OSError as error:
        reason = "it is a file" if os.path.isfile(path) else error.strerror
        raise NgageError(f"cannot use {path} as the run's folder: {reason}") from None
    folder = RunFolder(path, settings, product)
    try:
        folder.record()
        yield folder
    finally:
        if not folder.product.exists():
            with contextlib.suppress(OSError):
                (path / RECORD).unlink()
                if made:
                    path.rmdir()
