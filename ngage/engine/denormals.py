"""Treating float32 denormals as zero, since many x86 CPUs take a hundred cycles over each."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ngage.engine.lowering import INT32

_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")
_FLUSH_TO_ZERO = 0x8040  # the FTZ and DAZ bits of MXCSR


def _access_mxcsr(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, value)
    if _ON_X86:
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        name = f"llvm.x86.sse.{instruction}"
        function = cgutils.get_or_insert_function(builder.module, prototype, name)
        builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
    return builder.load(slot)


@intrinsic  # type: ignore[untyped-decorator]
def flush_denormals(_: Any) -> Any:
    """Start flushing on this thread, and give the mode to restore."""

    def emit(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        mode = _access_mxcsr(builder, "stmxcsr", INT32(0))
        _access_mxcsr(builder, "ldmxcsr", builder.or_(mode, INT32(_FLUSH_TO_ZERO)))
        return mode

    return types.int32(), emit


@intrinsic  # type: ignore[untyped-decorator]
def restore_denormals(_: Any, mode: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return _access_mxcsr(builder, "ldmxcsr", values[0])

    return types.int32(mode), emit
