"""The folder in which a run leaves its champion and its record."""

import contextlib
import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ngage import __version__
from ngage.errors import NgageError, as_path
from ngage.network import Network
from ngage.network.storage import write_atomically

RECORD, HISTORY, FRONT = "run.json", "history.csv", "front"
_HEADER = {"format": "ngage-run", "version": 1, "ngage": __version__}


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue())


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

    def add_to_front(self, network: Network) -> Path:
        """Save a network of the front, where no two have one size."""
        path = self.path / FRONT / f"size-{network.topology.size}.json"
        with contextlib.suppress(OSError):  # saving then fails, and says why
            path.parent.mkdir(exist_ok=True)
        network.save(path)
        return path

    def record(self, result: dict[str, Any] | None = None) -> None:
        content = _HEADER | {"settings": self.settings, "result": result}
        write_atomically(self.path / RECORD, json.dumps(content, indent=2, default=_plain) + "\n")


@contextlib.contextmanager
def claim(
    out: str | os.PathLike[str],
    settings: dict[str, Any],
    product: str = Network.FILE_NAME,
    by_products: Iterable[str] = (),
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
        for name in by_products:
            if (path / name).exists():
                raise NgageError(f"{path} already holds {name}; choose another folder for --out")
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
