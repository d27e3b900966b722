"""The folder of a run that is going on. Only one process at a time may hold it."""

import contextlib
import errno
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ngage.errors import NgageError, OutageError, as_path
from ngage.runs.manifest import MANIFEST, Manifest, current_versions
from ngage.storage import DRAFTS, write_atomically
from ngage.version import __version__

_LOCK = ".ngage.lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)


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
    def __init__(self, path: Path, manifest: Manifest, *, locked: bool = True) -> None:
        self.path, self.manifest, self._locked = path, manifest, locked
        self._diverted: dict[Path, Path] = {}

    @property
    def is_of_another_release(self) -> bool:
        return self.manifest.versions.get("ngage") != __version__

    @property
    def notes(self) -> list[str]:
        """What the user should know about the folder."""
        began, now = self.manifest.versions, current_versions()
        changed = [f"{name} {was}" for name, was in began.items() if now.get(name, was) != was]
        notes = [
            f"{path} could not be replaced, as if another program had it open; see {spare.name}"
            for path, spare in self._diverted.items()
        ]
        if changed:
            notes.append(f"begun with {', '.join(changed)}, so its seed may not repeat it exactly")
        if not self._locked:
            notes.append("this file system has no locks, so start no second run in this folder")
        return notes

    def write(self, name: str, content: str | bytes) -> Path:
        """Gives the file, which is another if a spreadsheet holds a CSV open, as on Windows."""
        path = self.path / name
        with contextlib.suppress(OSError):  # writing then fails, and says why
            path.parent.mkdir(exist_ok=True)
        spare = path.with_suffix(".new.csv") if path.suffix == ".csv" else None
        try:
            write_atomically(path, content)
        except OutageError as error:
            if not (spare and isinstance(error.__context__, PermissionError)):
                raise
            self._diverted[path] = spare
            with contextlib.suppress(OutageError):  # that may be open too
                write_atomically(spare, content)
            return spare
        if spare:
            self._diverted.pop(path, None)
            _remove([spare])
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
    with _holding(path) as lock:
        folder, given = RunFolder(path, manifest, locked=lock.is_locked), None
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
    with _holding(path) as lock, _resumable(path):
        _remove([*path.glob(DRAFTS), *path.glob(f"*/{DRAFTS}")])
        yield RunFolder(path, Manifest.read(path), locked=lock.is_locked)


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
    """The system drops the lock when its process dies, however that happens.

    On a file system with no locks, the lock that it gives is not held.
    """
    lock = FileLock(path / _LOCK)
    with _using(path):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise NgageError(f"{path} is in use: another run is writing to it") from None
        except NotImplementedError:  # how older versions of filelock report ENOSYS
            pass
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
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
