"""Standard output and error that survive a full disk, a closed pipe and a lost terminal."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from ngage.errors import OutageError


class _Guarded:
    """A failure to write is an error only if the text is `needed`."""

    def __init__(self, stream: TextIO | None, *, needed: bool) -> None:
        self._stream, self._needed = stream or io.StringIO(), needed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except OSError as error:
            self._fail(error)
            return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        # Python flushes once more as it exits, and would complain of what is still in the buffer.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())
        if self._needed:
            raise OutageError(f"cannot write the output: {error.strerror}") from None


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Output is UTF-8 whatever the locale, as it may be a file that another program reads."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    output: Any = _Guarded(sys.stdout, needed=True)
    errors: Any = _Guarded(sys.stderr, needed=False)
    with redirect_stdout(output), redirect_stderr(errors):
        yield
