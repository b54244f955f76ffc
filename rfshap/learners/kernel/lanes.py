"""Sixteen float32 values at once, and unchecked pointers, for numba.

Numba does not vectorise the short loops of a tree node, so the split search uses LLVM's portable vector type
directly. No operation here is reordered or fused, so every processor gives the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
RECORD = 4
"""Floats in a record, which one instruction can add."""
RECORD_OF_LANE = (0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15)
"""The order in which 16 records are cheapest to turn into lanes."""
_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)

# Steps allocate nothing, so they need no reference counting.
step = njit(_nrt=False, forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors, with each scalar repeated in every lane."""

    def spread(value: Any, kind: Any) -> Any:
        scalar = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INDICES(None))

    return [
        value if kind == _LANES else spread(value, kind) for value, kind in zip(values, signature.args, strict=True)
    ]


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *_vectors(context, builder, signature, values))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == _LANES else None)
    for right in (Lanes, types.Number):
        lower_builtin(operation, Lanes, right)(_on_lanes(getattr(ir.IRBuilder, instruction)))


for _name in ("add", "sub", "mul", "truediv"):
    for _operation in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_operation, f"f{_name.removeprefix('true')}")


@intrinsic
def _at(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        return builder.gep(start, [context.cast(builder, values[1], offset, types.intp)])

    return types.CPointer(array.dtype)(array, offset), emit


def _address(builder: Any, values: Any, width: int = WIDTH) -> Any:
    return builder.bitcast(builder.gep(values[0], [values[1]]), ir.VectorType(_FLOAT, width).as_pointer())


@intrinsic
def _add_record(_: Any, target: Any, target_offset: Any, source: Any, source_offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        total, part = _address(builder, values[:2], RECORD), _address(builder, values[2:], RECORD)
        builder.store(builder.fadd(builder.load(total, align=4), builder.load(part, align=4)), total, align=4)

    return types.void(target, types.intp, source, types.intp), emit


@intrinsic
def _sum_records(_: Any, records: Any, rows: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = cgutils.alloca_once_value(builder, ir.VectorType(_FLOAT, RECORD)(None))
        with cgutils.for_range(builder, values[2]) as loop:
            row = builder.zext(builder.load(builder.gep(values[1], [loop.index])), loop.index.type)
            record = _address(builder, [values[0], builder.mul(row, row.type(RECORD))], RECORD)
            builder.store(builder.fadd(builder.load(total), builder.load(record, align=4)), total)
        fields = [builder.extract_element(builder.load(total), ir.IntType(32)(field)) for field in range(2)]
        return context.make_tuple(builder, signature.return_type, fields)

    return types.UniTuple(types.float32, 2)(records, rows, types.intp), emit


@intrinsic
def _load_fields(_: Any, pointer: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = builder.load(_address(builder, values, RECORD * WIDTH), align=4)
        picks = [_INDICES([RECORD * record + field for record in RECORD_OF_LANE]) for field in range(3)]
        fields = [builder.shuffle_vector(block, block, pick) for pick in picks]
        return context.make_tuple(builder, signature.return_type, fields)

    return types.UniTuple(_LANES, 3)(pointer, types.intp), emit


@intrinsic
def _load(_: Any, pointer: Any, offset: Any) -> Any:
    return _LANES(pointer, types.intp), lambda _, builder, __, values: builder.load(_address(builder, values), align=4)


@intrinsic
def _store(_: Any, pointer: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(builder, values), align=4)

    return types.void(pointer, types.intp, lanes), emit


@intrinsic
def _spread(_: Any, value: Any) -> Any:
    return _LANES(value), _on_lanes(lambda _, vector: vector)


@intrinsic
def _if_at_most(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", a, b), then, otherwise)

    return _LANES(a, b, then, otherwise), _on_lanes(emit)


@intrinsic
def _floor(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.floor.v{WIDTH}f32"), [vector])

    return _LANES(lanes), _on_lanes(emit)


@intrinsic
def _highest(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for distance in (8, 4, 2, 1):
            other = builder.shuffle_vector(vector, vector, _INDICES([lane ^ distance for lane in range(WIDTH)]))
            vector = builder.select(builder.fcmp_ordered(">", vector, other), vector, other)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(lanes), _on_lanes(emit)


@intrinsic
def _sum_before(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        def moved(vector: Any, distance: int) -> Any:
            sources = [lane - distance if lane >= distance else WIDTH for lane in range(WIDTH)]
            return builder.shuffle_vector(vector, _VECTOR(None), _INDICES(sources))

        vector = moved(vector, 1)
        for distance in (1, 2, 4, 8):
            vector = builder.fadd(vector, moved(vector, distance))
        return vector

    return _LANES(lanes), _on_lanes(emit)


at: Callable[[Any, int], Any] = _at
"""A pointer to an element of a contiguous array. Indexing it checks nothing."""
load: Callable[[Any, int], Any] = _load
store: Callable[[Any, int, Any], None] = _store
add_record: Callable[[Any, int, Any, int], None] = _add_record
"""Add the record at a source offset to the one at a target offset."""
sum_records: Callable[[Any, Any, int], tuple[float, float]] = _sum_records
"""The totals of the first two fields, over the records that a list of rows names."""
load_fields: Callable[[Any, int], tuple[Any, Any, Any]] = _load_fields
"""The first three fields of 16 records, each as lanes."""
spread: Callable[[float], Any] = _spread
"""One value in every lane."""
if_at_most: Callable[[Any, Any, Any, Any], Any] = _if_at_most
"""`then if a <= b else otherwise`, lane by lane."""
floor: Callable[[Any], Any] = _floor
highest: Callable[[Any], float] = _highest
sum_before: Callable[[Any], Any] = _sum_before
"""In each lane, the sum of the lanes before it."""
