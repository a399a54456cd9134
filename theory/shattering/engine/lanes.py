"""Sixteen numbers at a time for Numba, which cannot vectorise a table lookup or a filter itself.

Only LLVM's portable vector operations are used. Each is one instruction with AVX-512, and
several on any other processor. Arrays are contiguous, and offsets count their entries.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_INDEX = ir.IntType(32)
_MASK = ir.VectorType(ir.IntType(1), LANES)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        entry = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(entry, LANES))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    start = context.make_array(array)(context, builder, values[0]).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(start, [values[1]]), vector.as_pointer())


def _vector(builder: Any, entries: list[Any]) -> Any:
    vector = ir.VectorType(entries[0].type, LANES)(ir.Undefined)
    for lane, entry in enumerate(entries):
        vector = builder.insert_element(vector, entry, _INDEX(lane))
    return vector


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def store_chosen(typing: Any, array: Any, offset: Any, lanes: Any, mask: Any) -> Any:
    """Stores the lanes that the mask chooses side by side, and anything in the places after."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = values[2].type
        name = f"llvm.experimental.vector.compress.v{LANES}{vector.element.intrinsic_name}"
        kind = ir.FunctionType(vector, [vector, _MASK, vector])
        arguments = [values[2], builder.bitcast(values[3], _MASK), vector(ir.Undefined)]
        packed = builder.call(get_or_insert_function(builder.module, kind, name), arguments)
        builder.store(packed, _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, lanes, types.uint16), emit


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    return Lanes(number)(number), lambda _, builder, __, values: _vector(builder, [*values] * LANES)


@intrinsic
def look_up(typing: Any, table: Any, words: Any) -> Any:
    """For each word, the lane of `table` that its lowest four bits name."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        named = builder.and_(values[1], values[1].type([LANES - 1] * LANES))
        places = [builder.extract_element(named, _INDEX(lane)) for lane in range(LANES)]
        return _vector(builder, [builder.extract_element(values[0], place) for place in places])

    return table(table, words), emit


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """A mask with a bit for each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("<=", *values), ir.IntType(LANES))

    return types.uint16(left, right), emit


@intrinsic
def count_chosen(typing: Any, mask: Any) -> Any:
    return types.intp(types.intp), lambda _, builder, __, values: builder.ctpop(values[0])


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def lanewise(typing: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda _, builder, __, both: getattr(builder, instruction)(*both)

    @overload(operation)
    def _(left, right):  # type: ignore[no-untyped-def]
        # Numba compares the two signatures, annotations included.
        return (lambda left, right: lanewise(left, right)) if isinstance(left, Lanes) else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.or_, "or_")
_define(operator.rshift, "lshr")
