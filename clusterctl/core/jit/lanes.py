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
from clusterctl.core.jit.vectors import (
    WORD,
    address,
    call,
    mask,
    maximum,
    minimum,
    on_stack,
    part,
    power,
    repeated,
)

F = TypeVar("F", bound=Callable[..., Any])
Lanes = Any  # exists only inside kernels

LANES = 32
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
register_model(_BitsType)(lambda owner, kind: models.PrimitiveModel(owner, kind, WORD.as_pointer()))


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
            lambda _, builder, __, values: emit(
                builder, *(repeated(builder, v, LANES) for v in values)
            )
        )


_define(operator.add, LANES_TYPE, ir.IRBuilder.fadd)
_define(operator.sub, LANES_TYPE, ir.IRBuilder.fsub)
_define(operator.mul, LANES_TYPE, ir.IRBuilder.fmul)
_define(operator.truediv, LANES_TYPE, ir.IRBuilder.fdiv)
_define(operator.pow, LANES_TYPE, power)
_define(larger, LANES_TYPE, maximum)
_define(smaller, LANES_TYPE, minimum)
_define(operator.lt, types.int64, lambda b, x, y: mask(b, b.fcmp_ordered("<", x, y)))
_define(operator.le, types.int64, lambda b, x, y: mask(b, b.fcmp_ordered("<=", x, y)))
_define(operator.ge, types.int64, lambda b, x, y: mask(b, b.fcmp_ordered(">=", x, y)))

type_callable(abs)(lambda _: lambda value: LANES_TYPE if value == LANES_TYPE else None)
lower_builtin(abs, LANES_TYPE)(
    lambda _, builder, __, values: call(builder, f"llvm.fabs.v{LANES}f64", *values)
)


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, value: Any) -> Any:
    """`spread(value)`: that float in every lane."""
    return LANES_TYPE(types.float64), lambda _, builder, __, values: repeated(
        builder, values[0], LANES
    )


@intrinsic  # type: ignore[untyped-decorator]
def scratch(_: Any) -> Any:
    """`scratch()`: an array of 32 floats on the kernel's own stack."""
    kind = types.float64[::1]

    return kind(), lambda context, builder, *_: on_stack(context, builder, kind, LANES)


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    """`load(array, start)`: consecutive floats of a contiguous array, from a flat position."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = builder.load(
            address(context, builder, array, arguments[0], arguments[1], LANES), align=1
        )
        return builder.fpext(values, _VECTOR)

    return LANES_TYPE(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """`store(array, start, lanes)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = address(context, builder, array, arguments[0], arguments[1], LANES)
        builder.store(arguments[2], target, align=1)

    return types.void(array, types.int64, LANES_TYPE), emit


@intrinsic  # type: ignore[untyped-decorator]
def unlike(_: Any, array: Any, start: Any, value: Any) -> Any:
    """`unlike(array, start, value)`: a bit for each consecutive integer that is not `value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = builder.load(
            address(context, builder, array, arguments[0], arguments[1], LANES), align=1
        )
        return mask(
            builder, builder.icmp_signed("!=", numbers, repeated(builder, arguments[2], LANES))
        )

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
        value = builder.extract_element(rest, WORD(0))
        equal = mask(
            builder, builder.fcmp_ordered("==", arguments[0], repeated(builder, value, LANES))
        )
        lane = builder.cttz(equal, cgutils.false_bit)
        return context.make_tuple(builder, signature.return_type, (value, lane))

    return types.Tuple((types.float64, types.int64))(LANES_TYPE), emit


@intrinsic  # type: ignore[untyped-decorator]
def tally(_: Any, mask: Any) -> Any:
    """`tally(mask)`: how many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def lowest(_: Any, mask: Any) -> Any:
    """`lowest(mask)`: the first lane whose bit is set."""
    return types.int64(types.int64), lambda _, b, __, values: b.cttz(values[0], cgutils.false_bit)


@intrinsic  # type: ignore[untyped-decorator]
def each(_: Any, mask: Any) -> Any:
    """`for lane in each(mask)`: the lanes whose bits are set, in order."""
    return _bits(types.int64), lambda _, b, __, values: cgutils.alloca_once_value(b, values[0])


@lower_builtin("iternext", _bits)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_bit(_: Any, builder: Any, __: Any, arguments: Any, result: Any) -> None:
    bits = builder.load(arguments[0])
    result.set_valid(builder.icmp_unsigned("!=", bits, WORD(0)))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, WORD(1))), arguments[0])
