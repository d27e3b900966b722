"""The two decorators of all compiled code."""

import hashlib
import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit

from ngage.engine.kernel_cache import KernelCache
from ngage.interrupts import deferring_ctrl_c

# No fastmath: NaN and infinity keep their meaning. Division by zero follows IEEE 754.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](signature: Any = None) -> Callable[[Function], Function]:
    """Compile a function that Python calls, and cache it on disk.

    It may call compiled code from the engine, the optimisers' kernels and its own folder. With a
    signature it is compiled at once, and without one at its first call.
    """

    def decorate(function: Function) -> Function:
        # Numba names a cache file after the function, and notices changes to its file alone.
        function.__qualname__ += "_" + _fingerprint(Path(inspect.getfile(function)).parent)
        dispatcher = njit(**_OPTIONS)(function)
        with suppress(RuntimeError):  # no folder is writable
            dispatcher._cache = KernelCache(function)
        dispatcher.compile = _uninterrupted(dispatcher.compile)
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
            # A kernel that is passed to another is asked for this twice a call, which is slow.
            only = dispatcher.get_compile_result(signature)
            dispatcher.get_compile_result = lambda _signature: only
        return cast(Function, dispatcher)

    return decorate


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it. It cannot allocate arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, njit(forceinline=True, **options, **_OPTIONS)(function))


def _uninterrupted(compile_: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Ctrl-C inside one of LLVM's callbacks is lost, or breaks the compilation; so it waits."""

    def compile_whole(signature: Any) -> Any:
        with deferring_ctrl_c(heard := threading.Event()):
            compiled = compile_(signature)
        if heard.is_set():
            raise KeyboardInterrupt
        return compiled

    return compile_whole


@cache
def _fingerprint(folder: Path) -> str:
    engine = Path(__file__).parent
    shared = (*engine.glob("*.py"), *engine.parent.glob("optimizers/*_kernels.py"))
    files = sorted({*folder.glob("*.py"), *shared})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
