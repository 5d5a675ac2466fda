"""Short vectors for Numba kernels.

LLVM does not vectorise the masked 16-bit sums of the mean shift well by itself. These are its
portable vector types: it maps them to AVX-512, AVX2 or NEON, whichever the machine has.
Arithmetic is lane by lane, integers wrap, and a scalar on the right stands for every lane.
Loads and stores take flat indices into C-contiguous arrays and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

#: A vector inside a kernel. Python never holds one.
Vector: TypeAlias = Any


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = _intrinsic(prefer_literal=True)(definition)
    return compiled


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    return builder.shuffle_vector(first, second, order)


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    """`value` as a vector of `kind`, which it may already be."""
    if isinstance(given, VectorType):
        return value
    empty = ir.Constant(context.get_value_type(kind), ir.Undefined)
    scalar = context.cast(builder, value, given, kind.dtype)
    one = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return _shuffle(builder, one, empty, [0] * kind.lanes)


def _call(builder: Any, name: str, arguments: list[Any]) -> Any:
    """Call the LLVM intrinsic `name`, whose result has the type of its first argument."""
    kind = arguments[0].type
    signature = ir.FunctionType(kind, [argument.type for argument in arguments])
    full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), arguments
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` elements from `index` on; `lanes` must be a constant."""
    kind = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(kind)
        return builder.load(
            _address(context, builder, array, values[0], values[1], vector), align=1
        )

    return kind(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = _address(context, builder, array, values[0], values[1], values[2].type)
        builder.store(values[2], target, align=1)

    return (types.void(array, types.intp, vector), emit) if array.dtype == vector.dtype else None


@intrinsic
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """`value`, with its own type, in every lane."""
    kind = VectorType(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], value, kind)

    return kind(value, lanes), emit


@intrinsic
def lane_numbers(_: Any, like: Any) -> Any:
    """0, 1, 2 ... in a vector of the type of `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(values[0].type, list(range(like.lanes)))

    return like(like), emit


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Widen unsigned integers or make them floats; round floats, half to even, to integers."""
    kind = VectorType(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = context.get_value_type(kind)
        if isinstance(vector.dtype, types.Float):
            return builder.fptosi(_call(builder, "rint", [values[0]]), target)
        if not isinstance(kind.dtype, types.Float):
            return builder.zext(values[0], target)
        return (builder.sitofp if vector.dtype.signed else builder.uitofp)(values[0], target)

    return kind(vector, dtype), emit


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    """An intrinsic of a vector and one more operand, from `build(builder, is_float, a, b)`."""

    def define(_: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            other = _spread(context, builder, values[1], signature.args[1], first)
            return build(builder, isinstance(first.dtype, types.Float), values[0], other)

        return first(first, types.unliteral(second)), emit

    return intrinsic(define)


def _define_operator(name: str, integer: str, floating: str) -> None:
    compute = _lanewise(
        lambda builder, is_float, a, b: getattr(builder, floating if is_float else integer)(a, b)
    )

    def implementation(a: Any, b: Any) -> Any:
        return compute(a, b)

    def choose(a: Any, b: Any) -> Any:
        return implementation if isinstance(a, VectorType) else None

    for spelling in (name, f"i{name}"):
        overload(getattr(operator, spelling), jit_options={"forceinline": True})(choose)


_define_operator("add", "add", "fadd")
_define_operator("sub", "sub", "fsub")
_define_operator("mul", "mul", "fmul")
_define_operator("truediv", "sdiv", "fdiv")

#: Unsigned addition that stops at the type's largest value.
add_saturated = _lanewise(lambda builder, _, a, b: _call(builder, "uadd.sat", [a, b]))


@intrinsic
def multiply_add(_: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend` for floats, fused where the machine can."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scale = _spread(context, builder, values[1], factor, vector)
        return _call(builder, "fmuladd", [values[0], scale, values[2]])

    return vector(vector, factor, addend), emit


@intrinsic
def where_at_most(_: Any, vector: Any, limit: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where(vector <= limit, chosen, otherwise)`, for floats or unsigned integers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compare = (
            builder.fcmp_ordered if isinstance(vector.dtype, types.Float) else builder.icmp_unsigned
        )
        mask = compare("<=", values[0], _spread(context, builder, values[1], limit, vector))
        return builder.select(mask, values[2], values[3])

    return chosen(vector, limit, chosen, otherwise), emit


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """A vector of the sums of each vector in a tuple, whose length is a power of two.

    Folding the vectors into each other takes far fewer shuffles than summing each alone.
    """
    kind = VectorType(vectors.dtype.dtype, vectors.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        add = builder.fadd if isinstance(kind.dtype, types.Float) else builder.add
        parts = cgutils.unpack_tuple(builder, values[0])
        run = vectors.dtype.lanes  # how many lanes still belong to one sum
        while run > 1:
            lanes = parts[0].type.count * min(2, len(parts))
            run //= 2
            low = [lane for lane in range(lanes) if not lane & run]
            high = [lane + run for lane in low]
            parts = [
                add(_shuffle(builder, a, b, low), _shuffle(builder, a, b, high))
                for a, b in zip(parts[::2], parts[1::2] or parts, strict=True)
            ]
        return parts[0]

    return kind(vectors), emit


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.intp), emit


@intrinsic
def pair_sums(_: Any, vector: Any) -> Any:
    """The int32 sums of neighbouring lanes of a uint16 vector."""
    kind = VectorType(types.int32, vector.lanes // 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = context.get_value_type(kind)
        pairs = builder.bitcast(values[0], target)
        low = builder.and_(pairs, ir.Constant(target, [0xFFFF] * kind.lanes))
        return builder.add(low, builder.lshr(pairs, ir.Constant(target, [16] * kind.lanes)))

    return kind(vector), emit
