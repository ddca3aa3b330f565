"""The few pieces of LLVM code from which vector operations are put together.

These run while a kernel compiles. Each takes llvmlite's `builder`, emits instructions, and returns
the value that they make.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

WORD = ir.IntType(64)


def repeated(builder: Any, value: Any, count: int) -> Any:
    """A number in each of `count` lanes. A vector passes through."""
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.VectorType(value.type, count)(ir.Undefined)
    first = builder.insert_element(blank, value, WORD(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)(None))


def part(builder: Any, first: int, count: int, *vectors: Any) -> Any:
    """Consecutive lanes of one vector, or of two side by side."""
    picks = ir.VectorType(ir.IntType(32), count)(list(range(first, first + count)))
    return builder.shuffle_vector(vectors[0], vectors[-1], picks)


def address(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int) -> Any:
    """A pointer to `count` numbers from a flat position in a contiguous array; to a scalar if 0."""
    entry = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    number = context.get_data_type(kind.dtype)
    return builder.bitcast(entry, ir.VectorType(number, count).as_pointer()) if count else entry


def on_stack(context: Any, builder: Any, kind: Any, count: int) -> Any:
    """An array that lasts as long as the kernel's call."""
    number = context.get_data_type(kind.dtype)
    size, array = WORD(context.get_abi_sizeof(number)), context.make_array(kind)(context, builder)
    data = cgutils.alloca_once(builder, number, count)
    data.align = 64
    context.populate_array(
        array, data=data, shape=[WORD(count)], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


def maximum(builder: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def minimum(builder: Any, left: Any, right: Any) -> Any:
    """The smaller value in each lane."""
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def power(builder: Any, bases: Any, exponents: Any) -> Any:
    """Each lane to one power. A loop, since a row of calls would be slow to compile."""
    held = cgutils.alloca_once_value(builder, bases)
    lanes = builder.bitcast(held, ir.DoubleType().as_pointer())
    exponent = builder.extract_element(exponents, WORD(0))
    with cgutils.for_range(builder, WORD(bases.type.count)) as loop:
        lane = builder.gep(lanes, [loop.index])
        builder.store(call(builder, "llvm.pow.f64", builder.load(lane), exponent), lane)
    return builder.load(held)


def mask(builder: Any, truths: Any) -> Any:
    """A vector of truths as the bits of an integer."""
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), WORD)


def call(builder: Any, name: str, *values: Any) -> Any:
    """One of LLVM's own functions, whose result is like its first argument."""
    shape = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def keep_rolled(body: Any) -> None:
    """Forbid unrolling the loop that ends with this block."""
    loop = ir.MDValue(body.module, [], name=str(len(body.module.metadata)))
    loop.operands = (loop, body.module.add_metadata(["llvm.loop.unroll.disable"]))
    body.terminator.set_metadata("llvm.loop", loop)
