"""Vectors of 16 floats for numba kernels.

numba keeps no accumulator of an auto-vectorised loop in registers, which costs the hot loops
most of their speed. These are LLVM's portable vectors: one register with AVX-512, two with AVX2,
four with SSE or NEON. A float64 array gives vectors of 16 doubles, for `multiply_add` alone.
Arrays are C-contiguous, addressed by flat index, and not bounds-checked.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike

LANES = 16
_CACHE_LINE = 64
_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ELEMENTS = {"float32": ir.FloatType(), "float64": ir.DoubleType(), "int32": _INT32}


def padded(width: int) -> int:
    """The next multiple of the vector length."""
    return -(-width // LANES) * LANES


def fit_shape(array: np.ndarray, *shape: int) -> np.ndarray:
    """The array, cut or padded with zeros."""
    kept = array[tuple(map(slice, shape))]
    return np.pad(kept, [(0, n - size) for n, size in zip(shape, kept.shape, strict=True)])


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


class _VectorType(types.Type):
    def __init__(self, element: str) -> None:
        super().__init__(f"{element}x16")
        self.llvm = ir.VectorType(_ELEMENTS[element], LANES)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


floats, integers = _VectorType("float32"), _VectorType("int32")


def _vector_of(array: Any) -> _VectorType:
    return _VectorType("float64") if array.dtype == types.float64 else floats


def address(context: Any, builder: Any, signature: Any, args: Any, k: int = 0) -> Any:
    """The address in the array that is argument k, at the index that follows it."""
    if signature.args[k].layout != "C":
        raise TypeError(f"Vectors are read from C-contiguous arrays, not {signature.args[k]}.")
    array = context.make_array(signature.args[k])(context, builder, args[k])
    return builder.gep(array.data, [args[k + 1]])


def read(builder: Any, place: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(place, kind.as_pointer()), align=1, typ=kind)


def broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _INT32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))


@intrinsic
def load(typer: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + 16]` of a float or signed integer array, as floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        value = read(builder, address(context, builder, signature, args), stored)
        return value if isinstance(array.dtype, types.Float) else builder.sitofp(value, _VECTOR)

    return _vector_of(array)(array, types.intp), generate


@intrinsic
def store(typer: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index : index + 16] = value`, cut to whole numbers in an integer array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place, value = address(context, builder, signature, args), args[2]
        if isinstance(array.dtype, types.Integer):
            stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
            value = builder.trunc(builder.fptosi(value, integers.llvm), stored)
        builder.store(value, builder.bitcast(place, value.type.as_pointer()), align=1)

    return types.void(array, types.intp, _vector_of(array)), generate


@intrinsic
def splat(typer: Any, scalar: Any) -> Any:
    """The number in every lane."""
    return floats(types.float32), lambda _, builder, __, args: broadcast(builder, args[0])


@intrinsic
def load_splat(typer: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` of a float array in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return broadcast(builder, builder.load(address(context, builder, signature, args)))

    return _vector_of(array)(array, types.intp), generate


@intrinsic
def prefetch(typer: Any, array: Any, index: Any) -> Any:
    """Start fetching `array.flat[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(address(context, builder, signature, args), cgutils.voidptr_t)
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [place, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.intp), generate


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    return call_llvm(builder, f"{name}.v{LANES}{kind.element.intrinsic_name}", kind, *args)


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    prototype, name = ir.FunctionType(result, [arg.type for arg in args]), f"llvm.{name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), args)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@intrinsic
def multiply_add(typer: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    return a(a, a, a), lambda _, builder, __, args: _call(builder, "fmuladd", *args)


@intrinsic
def sqrt(typer: Any, x: Any) -> Any:
    return floats(floats), lambda _, builder, __, args: _call(builder, "sqrt", *args)


@intrinsic
def tanh_fraction(typer: Any, x: Any) -> Any:
    """The numerator and denominator of tanh's (7, 6) Padé approximant, cut off where it reaches 1.

    Its error is under 1e-4, and the denominator lies between 1 and 30.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = _minimum(builder, _maximum(builder, args[0], _VECTOR(-4.97)), _VECTOR(4.97))
        square = builder.fmul(x, x)

        def polynomial(*coefficients: int) -> Any:
            value, *rest = (_VECTOR(c / coefficients[-1]) for c in coefficients)
            for coefficient in rest:
                value = _call(builder, "fmuladd", value, square, coefficient)
            return value

        numerator = builder.fmul(x, polynomial(1, 378, 17325, 135135))
        parts = numerator, polynomial(28, 3150, 62370, 135135)
        return context.make_tuple(builder, signature.return_type, parts)

    return UniTuple(floats, 2)(floats), generate


@intrinsic
def highest(typer: Any, x: Any) -> Any:
    """The greatest of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = args[0]
        for distance in (8, 4, 2, 1):
            x = _maximum(builder, x, pick(builder, x, [k ^ distance for k in range(LANES)]))
        return builder.extract_element(x, _INT32(0))

    return types.float32(floats), generate


def pick(builder: Any, vector: Any, which: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(which))(list(which)))


def _binary(build: Callable[..., Any]) -> Any:
    def operation(typer: Any, a: Any, b: Any) -> Any:
        return floats(floats, floats), lambda _, builder, __, args: build(builder, *args)

    return intrinsic(operation)


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
maximum = _binary(_maximum)
