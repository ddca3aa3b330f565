"""A write that threads can share without a lock."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from clusterctl.core.jit.vectors import address


@intrinsic  # type: ignore[untyped-decorator]
def compare_and_swap(_: Any, array: Any, position: Any, old: Any, new: Any) -> Any:
    """Write `new` at a position if it still holds `old`, and say whether it did."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values, position, old, new = arguments
        entry = address(context, builder, array, values, position, 0)
        return builder.extract_value(builder.cmpxchg(entry, old, new, "acq_rel", "acquire"), 1)

    return types.boolean(array, types.int64, array.dtype, array.dtype), emit
