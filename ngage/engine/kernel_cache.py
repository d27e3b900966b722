"""Numba's cache on disk, in which a file that cannot be used only costs a compilation."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Making one raises `RuntimeError` if no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name, stamp = self._impl.filename_base, self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or an index that is damaged and still unpickles
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash the process, so the data has a checksum.

    It also holds its key: after a failed write, the index may name another signature's file.
    """

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((self._version, key, data))
        super().save(key, (content, zlib.crc32(content)))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling damaged bytes can raise anything
            content, checksum = super().load(key)
            if zlib.crc32(content) == checksum:
                version, own_key, data = pickle.loads(content)
                return data if (version, own_key) == (self._version, key) else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}
