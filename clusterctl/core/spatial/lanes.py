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


def aside(function: F) -> F:
    """A rare part of a kernel: left out of line, so that it takes no registers from the rest."""
    compiled: Any = step(function)
    compiled.targetoptions.update(forceinline=False)
    return compiled  # type: ignore[no-any-return]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _BitsType(types.SimpleIteratorType):  # type: ignore[misc]
    pass


_lanes, _bits = _LanesType("Lanes"), _BitsType("Bits", types.int64)
register_model(_LanesType)(lambda owner, kind: models.PrimitiveModel(owner, kind, _VECTOR))
register_model(_BitsType)(
    lambda owner, kind: models.PrimitiveModel(owner, kind, _WORD.as_pointer())
)


def _spread(builder: Any, value: Any) -> Any:
    """A number in every lane. Lanes pass through."""
    if isinstance(value.type, ir.VectorType):
        return value
    blank = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(blank, value, _WORD(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))


def _mask(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), _WORD)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, values)

    return emit


def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
    return builder.load(address, align=1, typ=vector)


def larger(left: Lanes, right: Lanes) -> Lanes:
    """The larger value in each lane."""


def smaller(left: Lanes, right: Lanes) -> Lanes:
    """The smaller value in each lane."""


def plus_square(left: Lanes, right: Lanes) -> Lanes:
    """`left + right * right`, in one instruction and one rounding where the processor can."""


def _define(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Give `function` a meaning for lanes and lanes, and for lanes and a float."""
    pairs = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]
    type_callable(function)(
        lambda _: lambda left, right: result if (left, right) in pairs else None
    )
    for pair in pairs:
        lower_builtin(function, *pair)(
            lambda _, builder, __, values: emit(builder, *(_spread(builder, v) for v in values))
        )


_define(operator.add, _lanes, ir.IRBuilder.fadd)
_define(operator.sub, _lanes, ir.IRBuilder.fsub)
_define(operator.mul, _lanes, ir.IRBuilder.fmul)
_define(operator.truediv, _lanes, ir.IRBuilder.fdiv)
_define(operator.pow, _lanes, _llvm("pow"))
_define(larger, _lanes, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_define(plus_square, _lanes, lambda b, x, y: _llvm("fmuladd")(b, y, y, x))
_define(smaller, _lanes, _smaller)
_define(operator.lt, types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered("<", x, y)))
_define(operator.le, types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered("<=", x, y)))

type_callable(abs)(lambda _: lambda value: _lanes if value == _lanes else None)
lower_builtin(abs, _lanes)(lambda _, builder, __, values: _llvm("fabs")(builder, *values))


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, value: Any) -> Any:
    """`spread(value)`: that float in every lane."""
    return _lanes(types.float64), lambda _, builder, __, values: _spread(builder, values[0])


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
    return _lanes(array, types.int64), _read


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """`store(array, start, lanes)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())
        builder.store(arguments[2], address, align=1)

    return types.void(array, types.int64, _lanes), emit


@intrinsic  # type: ignore[untyped-decorator]
def unlike(_: Any, array: Any, start: Any, value: Any) -> Any:
    """`unlike(array, start, value)`: a bit for each consecutive integer that is not `value`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = _read(context, builder, signature, arguments)
        return _mask(builder, builder.icmp_signed("!=", numbers, _spread(builder, arguments[2])))

    return types.int64(array, types.int64, array.dtype), emit


@intrinsic  # type: ignore[untyped-decorator]
def only(_: Any, values: Any, mask: Any) -> Any:
    """`only(lanes, mask)`: infinity in the lanes whose bits are not set."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        bits = builder.trunc(arguments[1], ir.IntType(LANES))
        truths = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(truths, arguments[0], _VECTOR([math.inf] * LANES))

    return _lanes(_lanes, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def without(_: Any, values: Any, lane: Any) -> Any:
    """`without(lanes, lane)`: infinity in that one lane."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        numbers = ir.VectorType(_WORD, LANES)(list(range(LANES)))
        truths = builder.icmp_signed("==", numbers, _spread(builder, arguments[1]))
        return builder.select(truths, _VECTOR([math.inf] * LANES), arguments[0])

    return _lanes(_lanes, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def least(_: Any, values: Any) -> Any:
    """`least(lanes)`: the smallest value, and the first lane that has it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while half := rest.type.count // 2:
            picks = ir.VectorType(ir.IntType(32), half)
            low, high = (picks(list(range(start, start + half))) for start in (0, half))
            rest = _smaller(builder, *(builder.shuffle_vector(rest, rest, p) for p in (low, high)))
        value = builder.extract_element(rest, _WORD(0))
        equal = _mask(builder, builder.fcmp_ordered("==", arguments[0], _spread(builder, value)))
        lane = builder.cttz(equal, cgutils.false_bit)
        return context.make_tuple(builder, signature.return_type, (value, lane))

    return types.Tuple((types.float64, types.int64))(_lanes), emit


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
