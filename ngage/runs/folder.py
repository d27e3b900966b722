"""The folder of a run that is going on. Only one process at a time may hold it."""

import contextlib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ngage.errors import NgageError, OutageError, as_path
from ngage.runs.manifest import MANIFEST, Manifest
from ngage.storage import DRAFTS, write_atomically

_LOCK = ".ngage.lock"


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
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.path / name
        with contextlib.suppress(OSError):  # writing then fails, and says why
            path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)
        return path

    def record(self, **changes: Any) -> None:
        self.manifest = replace(self.manifest, **changes)
        self.write(MANIFEST, str(self.manifest))


@contextlib.contextmanager
def claim(
    out: str | os.PathLike[str],
    manifest: Manifest,
    files: Mapping[str, str],
    products: Collection[str],
) -> Iterator[RunFolder]:
    """Take a folder that holds no run, and no name of `products`. Put `files` in it.

    From then on the run can be resumed. If it fails having made nothing, all is put back.
    """
    path = as_path(out, "a folder for --out")
    with _using(path):
        made = list(takewhile(lambda each: not each.exists(), [path, *path.parents]))
        if isinstance(out, NewFolder):
            path = out.create()
            made[:1] = [path]
        path.mkdir(parents=True, exist_ok=True)
        # A lock with no manifest was left by a run that was killed as it wrote its `files`.
        abandoned = (path / _LOCK).exists()
        _check_vacant(path, [*products, *(() if abandoned else files)])
    folder, given = RunFolder(path, manifest), None
    with _holding(path) as lock:
        _check_vacant(path, ())  # another run may have come and gone
        try:
            for name, content in files.items():
                folder.write(name, content)
            folder.record()
            given = set(path.iterdir())
            with _resumable(path):
                yield folder
        except Exception as error:
            if given is None or (given == set(path.iterdir()) and type(error) is not OutageError):
                written = [path / name for name in (MANIFEST, *files)]
                _remove(written)
                lock.release()
                _remove([path / _LOCK, *({file.parent for file in written} - {path}), *made])
            raise


@contextlib.contextmanager
def reopen(path: Path) -> Iterator[RunFolder]:
    """Take the folder of a run that was begun before."""
    Manifest.read(path)  # so that no lock is left in a folder of another kind
    with _holding(path), _resumable(path):
        _remove([*path.glob(DRAFTS), *path.glob(f"*/{DRAFTS}")])
        yield RunFolder(path, Manifest.read(path))


def _check_vacant(path: Path, names: Collection[str]) -> None:
    if (path / MANIFEST).exists():
        raise NgageError(
            f"{path} already holds a run; choose another folder for --out, "
            "or go on with it by ngage resume"
        )
    for name in names:
        if (path / name).exists():
            raise NgageError(f"{path} already holds {name}; choose another folder for --out")


@contextlib.contextmanager
def _holding(path: Path) -> Iterator[FileLock]:
    """The system drops the lock when its process dies, however that happens."""
    lock = FileLock(path / _LOCK)
    with _using(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise NgageError(f"{path} is in use: another run is writing to it") from None
    try:
        yield lock
    finally:
        lock.release()


@contextlib.contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "it is a file" if os.path.isfile(path) else error.strerror
        raise NgageError(f"cannot use {path} as the run's folder: {reason}") from None


@contextlib.contextmanager
def _resumable(path: Path) -> Iterator[None]:
    try:
        yield
    except OutageError as error:
        error.resumable = path  # the outermost folder has the last word
        raise


def _remove(paths: Collection[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()
