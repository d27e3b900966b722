"""The checkpoint file: a zip of JSON and the bytes of its arrays. Nothing in it is code."""

import io
import json
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ngage.errors import NgageError
from ngage.network import fields
from ngage.optimizers.individual import Effort

CHECKPOINT = "checkpoint.zip"
_STATE, _ARRAYS = "state.json", "arrays.bin"
_TYPES = re.compile(r"[<|][biuf][1248]")
_ARRAY = "$array"


def encode(state: dict[str, Any]) -> bytes:
    arrays, archive = io.BytesIO(), io.BytesIO()

    def refer(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        kind, start = value.dtype.newbyteorder("<").str, arrays.tell()
        arrays.write(value.astype(kind, copy=False).tobytes())
        return {_ARRAY: [kind, value.shape, start]}

    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(_STATE, json.dumps(state, default=refer))
        members.writestr(_ARRAYS, arrays.getbuffer())
    return archive.getvalue()


@contextmanager
def reading(path: Path) -> Iterator[dict[str, Any]]:
    """The stored state. Whatever fault the caller meets in it becomes one clear line."""
    try:
        yield _decode(path)
    except (
        ArithmeticError,
        AttributeError,
        EOFError,
        LookupError,
        NgageError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
    ) as error:
        raise NgageError(
            f"{path} is cut off, damaged or of another run ({error!s:.200}); "
            "delete it, and resume will work the run out again from its seed"
        ) from None


def costs(packed: dict[str, Any]) -> tuple[Effort, float]:
    """The effort and the seconds up to a checkpoint."""
    counts = (fields.convert(packed["spent"][name], fields.Count, name) for name in Effort._fields)
    return Effort(*counts), fields.convert(packed["seconds"], fields.Finite, "seconds")


def _decode(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as members:
        if any(member.compress_type != zipfile.ZIP_STORED for member in members.infolist()):
            raise ValueError("it is compressed")  # and so could be of any size
        text, arrays = members.read(_STATE), members.read(_ARRAYS)
    unread = len(arrays)

    def resolve(entry: dict[str, Any]) -> Any:
        nonlocal unread
        if _ARRAY not in entry:
            return entry
        kind, shape, start = entry[_ARRAY]
        count = math.prod(map(int, shape))
        if not _TYPES.fullmatch(kind) or not 0 <= count * np.dtype(kind).itemsize <= unread:
            raise ValueError("it has an array that is not there")
        array = np.frombuffer(arrays, kind, count, start)
        unread -= array.nbytes
        return array.reshape(shape).astype(kind[1:])

    return dict(json.loads(text, object_hook=resolve))
