"""A hint for kernels that know which scattered elements they will need next."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 32  # steps of a loop: about as long as a read from memory takes


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """`prefetch(array, position)`: start to bring that element into the cache."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (1, 3, 1)]  # to be written, kept near, as data
        shape = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.int64), emit
