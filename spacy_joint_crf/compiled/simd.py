"""Vectors of 16 floats for numba kernels.

numba keeps no accumulator of an auto-vectorised loop in registers, which costs the hot loops
most of their speed. These are LLVM's portable vectors: one register with AVX-512, two with AVX2,
four with SSE or NEON. A float64 array gives vectors of 16 doubles, for `multiply_add` alone.
Arrays are C-contiguous, addressed by flat index, and not bounds-checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike

LANES = 16
_CACHE_LINE = 64
_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded(width: int) -> int:
    """The next multiple of the vector length."""
    return -(-width // LANES) * LANES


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
    def __init__(self, bits: int) -> None:
        super().__init__(f"float{bits}x16")
        self.llvm = ir.VectorType(ir.DoubleType(), LANES) if bits == 64 else _VECTOR


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm)


_vector = _VectorType(32)


def _vector_of(array: Any) -> _VectorType:
    return _VectorType(64) if array.dtype == types.float64 else _vector


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _INT32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))


@intrinsic
def load(typer: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + 16]` of a float or signed integer array, as floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        address = builder.bitcast(_address(context, builder, signature, args), stored.as_pointer())
        value = builder.load(address, align=1, typ=stored)
        return value if isinstance(array.dtype, types.Float) else builder.sitofp(value, _VECTOR)

    return _vector_of(array)(array, types.intp), generate


@intrinsic
def store(typer: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index : index + 16] = value`, for a float array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(
            _address(context, builder, signature, args), args[2].type.as_pointer()
        )
        builder.store(args[2], address, align=1)

    return types.void(array, types.intp, _vector_of(array)), generate


@intrinsic
def splat(typer: Any, scalar: Any) -> Any:
    """The number in every lane."""
    return _vector(types.float32), lambda _, builder, __, args: _broadcast(builder, args[0])


@intrinsic
def load_splat(typer: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` of a float array in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, builder.load(_address(context, builder, signature, args)))

    return _vector_of(array)(array, types.intp), generate


@intrinsic
def prefetch(typer: Any, array: Any, index: Any) -> Any:
    """Start fetching `array.flat[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.intp), generate


def _call(builder: Any, name: str, *args: Any) -> Any:
    vector = args[0].type
    prototype = ir.FunctionType(vector, [vector] * len(args))
    name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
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
    return _vector(_vector), lambda _, builder, __, args: _call(builder, "sqrt", *args)


@intrinsic
def tanh(typer: Any, x: Any) -> Any:
    """The (7, 6) Padé approximant, cut off where it reaches 1. Its error is under 1e-4."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = _minimum(builder, _maximum(builder, args[0], _VECTOR(-4.97)), _VECTOR(4.97))
        square = builder.fmul(x, x)

        def polynomial(leading: float, *coefficients: float) -> Any:
            value = _VECTOR(leading)
            for coefficient in coefficients:
                value = _call(builder, "fmuladd", value, square, _VECTOR(coefficient))
            return value

        numerator = builder.fmul(x, polynomial(1.0, 378.0, 17325.0, 135135.0))
        return builder.fdiv(numerator, polynomial(28.0, 3150.0, 62370.0, 135135.0))

    return _vector(_vector), generate


def _binary(build: Callable[..., Any]) -> Any:
    def operation(typer: Any, a: Any, b: Any) -> Any:
        return _vector(_vector, _vector), lambda _, builder, __, args: build(builder, *args)

    return intrinsic(operation)


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
maximum = _binary(_maximum)
