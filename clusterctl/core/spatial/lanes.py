"""Thirty-two floats that a kernel treats as one value.

Searches spend their time on short loops over one tile, which the compiler vectorises unreliably.
`Lanes` says it outright: arithmetic applies to every lane, in whatever vector registers the
processor has, and a comparison gives an integer with one bit per lane, which `each` goes through.
The rounding is that of plain floats.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from clusterctl.core.jit import kernel

F = TypeVar("F", bound=Callable[..., Any])
Lanes = Any  # exists only inside kernels

LANES = 32
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def bare(function: F) -> F:
    """A kernel that allocates nothing, so threads do not contend for its arrays' use counts."""
    compiled: Any = kernel(function)
    compiled.targetoptions.update(_nrt=False)
    return compiled  # type: ignore[no-any-return]


def step(function: F) -> F:
    """A part of a kernel: always inlined, so that its lanes stay in registers."""
    compiled: Any = bare(function)
    compiled.targetoptions.update(forceinline=True, no_cpython_wrapper=True)
    return compiled  # type: ignore[no-any-return]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _BitsType(types.SimpleIteratorType):  # type: ignore[misc]
    pass


LANES_TYPE, _bits = _LanesType("Lanes"), _BitsType("Bits", types.int64)
register_model(_LanesType)(lambda owner, kind: models.PrimitiveModel(owner, kind, _VECTOR))
register_model(_BitsType)(
    lambda owner, kind: models.PrimitiveModel(owner, kind, _WORD.as_pointer())
)


def repeated(builder: Any, value: Any, count: int = LANES) -> Any:
    """Emit a number in each of `count` lanes. Lanes pass through."""
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.VectorType(value.type, count)(ir.Undefined)
    first = builder.insert_element(blank, value, _WORD(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)(None))


def part(builder: Any, first: int, count: int, *vectors: Any) -> Any:
    """Emit consecutive lanes of one vector, or of two side by side."""
    picks = ir.VectorType(ir.IntType(32), count)(list(range(first, first + count)))
    return builder.shuffle_vector(vectors[0], vectors[-1], picks)


def read(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: int = LANES) -> Any:
    """Emit a load of consecutive numbers, from a flat position in a contiguous array."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    address = builder.bitcast(builder.gep(data, [start]), vector.as_pointer())
    return builder.load(address, align=1, typ=vector)


def maximum(builder: Any, left: Any, right: Any) -> Any:
    """Emit the larger value in each lane."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def minimum(builder: Any, left: Any, right: Any) -> Any:
    """Emit the smaller value in each lane."""
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _mask(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), _WORD)


def call(builder: Any, name: str, *values: Any) -> Any:
    """Emit a call to one of LLVM's own functions."""
    shape = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _power(builder: Any, bases: Any, exponents: Any) -> Any:
    """A loop, since 32 calls in a row would be slow to compile."""
    held = cgutils.alloca_once_value(builder, bases)
    lanes = builder.bitcast(held, ir.DoubleType().as_pointer())
    exponent = builder.extract_element(exponents, _WORD(0))
    with cgutils.for_range(builder, _WORD(LANES)) as loop:
        lane = builder.gep(lanes, [loop.index])
        builder.store(call(builder, "llvm.pow.f64", builder.load(lane), exponent), lane)
    return builder.load(held)


def larger(left: Lanes, right: Lanes) -> Lanes:
    """The larger value in each lane."""


def smaller(left: Lanes, right: Lanes) -> Lanes:
    """The smaller value in each lane."""


def _define(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Give `function` a meaning for lanes and lanes, and for lanes and a float."""
    pairs = [(LANES_TYPE, LANES_TYPE), (LANES_TYPE, types.float64), (types.float64, LANES_TYPE)]
    type_callable(function)(
        lambda _: lambda left, right: result if (left, right) in pairs else None
    )
    for pair in pairs:
        lower_builtin(function, *pair)(
            lambda _, builder, __, values: emit(builder, *(repeated(builder, v) for v in values))
        )


_define(operator.add, LANES_TYPE, ir.IRBuilder.fadd)
_define(operator.sub, LANES_TYPE, ir.IRBuilder.fsub)
_define(operator.mul, LANES_TYPE, ir.IRBuilder.fmul)
_define(operator.truediv, LANES_TYPE, ir.IRBuilder.fdiv)
_define(operator.pow, LANES_TYPE, _power)
_define(larger, LANES_TYPE, maximum)
_define(smaller, LANES_TYPE, minimum)
_define(operator.lt, types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered("<", x, y)))
_define(operator.le, types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered("<=", x, y)))
_define(operator.ge, types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered(">=", x, y)))

type_callable(abs)(lambda _: lambda value: LANES_TYPE if value == LANES_TYPE else None)
lower_builtin(abs, LANES_TYPE)(
    lambda _, builder, __, values: call(builder, f"llvm.fabs.v{LANES}f64", *values)
)


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, value: Any) -> Any:
    """`spread(value)`: that float in every lane."""
    return LANES_TYPE(types.float64), lambda _, builder, __, values: repeated(builder, values[0])


@intrinsic  # type: ignore[untyped-decorator]
def scratch(_: Any) -> Any:
    """`scratch()`: an array of 32 floats on the kernel's own stack."""
    kind = types.float64[::1]

    def emit(context: Any, builder: Any, _: Any, __: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.DoubleType(), LANES)
        array = context.make_array(kind)(context, builder)
        size = _WORD(8)
        context.populate_array(
            array, data=data, shape=[_WORD(LANES)], strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return kind(), emit


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    """`load(array, start)`: consecutive floats of a contiguous array, from a flat position."""
    return LANES_TYPE(array, types.int64), lambda context, b, _, values: read(
        context, b, array, *values
    )


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """`store(array, start, lanes)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())
        builder.store(arguments[2], address, align=1)

    return types.void(array, types.int64, LANES_TYPE), emit


@intrinsic  # type: ignore[untyped-decorator]
def unlike(_: Any, array: Any, start: Any, value: Any) -> Any:
    """`unlike(array, start, value)`: a bit for each consecutive integer that is not `value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = read(context, builder, array, *arguments[:2])
        return _mask(builder, builder.icmp_signed("!=", numbers, repeated(builder, arguments[2])))

    return types.int64(array, types.int64, array.dtype), emit


@intrinsic  # type: ignore[untyped-decorator]
def only(_: Any, values: Any, mask: Any) -> Any:
    """`only(lanes, mask)`: infinity in the lanes whose bits are not set."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        bits = builder.trunc(arguments[1], ir.IntType(LANES))
        truths = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(truths, arguments[0], _VECTOR([math.inf] * LANES))

    return LANES_TYPE(LANES_TYPE, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def least(_: Any, values: Any) -> Any:
    """`least(lanes)`: the smallest value, and the first lane that has it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while half := rest.type.count // 2:
            rest = minimum(builder, part(builder, 0, half, rest), part(builder, half, half, rest))
        value = builder.extract_element(rest, _WORD(0))
        equal = _mask(builder, builder.fcmp_ordered("==", arguments[0], repeated(builder, value)))
        lane = builder.cttz(equal, cgutils.false_bit)
        return context.make_tuple(builder, signature.return_type, (value, lane))

    return types.Tuple((types.float64, types.int64))(LANES_TYPE), emit


@intrinsic  # type: ignore[untyped-decorator]
def tally(_: Any, mask: Any) -> Any:
    """`tally(mask)`: how many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def each(_: Any, mask: Any) -> Any:
    """`for lane in each(mask)`: the lanes whose bits are set, in order."""
    return _bits(types.int64), lambda _, b, __, values: cgutils.alloca_once_value(b, values[0])


@lower_builtin("iternext", _bits)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_bit(_: Any, builder: Any, __: Any, arguments: Any, result: Any) -> None:
    mask = builder.load(arguments[0])
    result.set_valid(builder.icmp_unsigned("!=", mask, _WORD(0)))
    result.yield_(builder.cttz(mask, cgutils.false_bit))
    builder.store(builder.and_(mask, builder.sub(mask, _WORD(1))), arguments[0])
