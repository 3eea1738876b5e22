"""Sums of products of bytes, in the best instructions that the processor has.

The sums are exact, so every processor gives the same ones.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from .simd import LANES, address, broadcast, call_llvm, floats, integers, pick, read

LARGEST_WEIGHT = 63
"""Two products of an unsigned byte with such weights add up within 16 bits."""

_INT32 = ir.IntType(32)
# The lanes in a register, and the instructions that add up pairs of bytes and then pairs of those.
_X86 = {
    "+avx512bw": (16, "x86.avx512.pmaddubs.w.512", "x86.avx512.pmaddw.d.512"),
    "+avx2": (8, "x86.avx2.pmadd.ub.sw", "x86.avx2.pmadd.wd"),
    "+ssse3": (4, "x86.ssse3.pmadd.ub.sw.128", "x86.sse2.pmadd.wd"),
}


@intrinsic
def integer_zeros(typer: Any) -> Any:
    """16 sums of 32 bits, for `add_products`."""
    return integers(), lambda *_: integers.llvm(None)


@intrinsic
def as_floats(typer: Any, sums: Any) -> Any:
    return floats(integers), lambda _, builder, __, args: builder.sitofp(args[0], floats.llvm)


@intrinsic
def add_products(typer: Any, sums: Any, x: Any, i: Any, w: Any, j: Any) -> Any:
    """Add to the sums of 16 outputs their products with 16 inputs, for uint8 `x` and int8 `w`:

    sums[lane] + the sum over q < 4 and k < 4 of x[i + 4 q + k] * w[j + 64 q + 4 lane + k]
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, w = (address(context, builder, signature, args, k) for k in (1, 3))
        total = args[0]
        for q in range(4):
            inputs = broadcast(builder, read(builder, builder.gep(x, [_INT32(4 * q)]), _INT32))
            weights = read(builder, builder.gep(w, [_INT32(4 * LANES * q)]), total.type)
            total = _add_fours(builder, _features(context), total, inputs, weights)
        return total

    return integers(integers, x, types.intp, w, types.intp), generate


def _features(context: Any) -> list[str]:
    """What numba compiles for. Its cache is kept apart for each such list."""
    return context.codegen().magic_tuple()[2].split(",")


def _add_fours(builder: Any, features: list[str], total: Any, x: Any, w: Any) -> Any:
    """Add to each lane of `total` the four products of that lane's bytes in `x` and `w`."""
    if "+avx512vnni" in features:
        return call_llvm(builder, "x86.avx512.vpdpbusd.512", total.type, total, x, w)
    for feature, instructions in _X86.items():
        if feature in features:
            return builder.add(total, _fours_on_x86(builder, *instructions, x, w))
    return builder.add(total, _fours(builder, x, w))


def _fours_on_x86(builder: Any, lanes: int, first: str, second: str, x: Any, w: Any) -> Any:
    """`_fours` in two instructions to a register, which LLVM does not find unaided."""
    if (size := x.type.count) > lanes:
        halves = [
            _fours_on_x86(builder, lanes, first, second, *(pick(builder, v, half) for v in (x, w)))
            for half in (range(size // 2), range(size // 2, size))
        ]
        return builder.shuffle_vector(*halves, x.type([*range(size)]))
    pairs = call_llvm(
        builder, first, _split(x, 16), *(builder.bitcast(v, _split(v, 8)) for v in (x, w))
    )
    return call_llvm(builder, second, x.type, pairs, pairs.type(1))


def _fours(builder: Any, x: Any, w: Any) -> Any:
    def halves(vector: Any, shift_down: Any) -> tuple[Any, Any]:
        bits = vector.type(vector.type.element.width // 2)
        return shift_down(builder.shl(vector, bits), bits), shift_down(vector, bits)

    inputs = halves(builder.bitcast(x, _split(x, 16)), builder.lshr)
    weights = halves(builder.bitcast(w, _split(w, 16)), builder.ashr)
    pairs = builder.add(*map(builder.mul, inputs, weights, strict=True))
    return builder.add(*halves(builder.bitcast(pairs, x.type), builder.ashr))


def _split(vector: Any, bits: int) -> ir.VectorType:
    """The type that cuts a vector of 32-bit lanes into smaller ones."""
    return ir.VectorType(ir.IntType(bits), vector.type.count * 32 // bits)
