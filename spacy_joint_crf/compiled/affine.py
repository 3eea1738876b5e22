"""X @ W.T + b, compiled. A row's result does not depend on the other rows.

The products are of bytes, which is up to four times as fast as floats and keeps four times as many
weights in the cache. Each row of X and of W has its own scale, and the sums are exact. Rounding
adds an error of 2%, far less than the dropout that the weights were trained under.
"""

from typing import Any

import numpy as np

from .jit import allocating_kernel, kernel
from .products import LARGEST_WEIGHT, add_products, as_floats, integer_zeros
from .simd import (
    LANES,
    add,
    aligned_copy,
    highest,
    load,
    maximum,
    multiply,
    multiply_add,
    padded,
    splat,
    store,
    subtract,
)

LEVELS = 127
"""The integer that stands for the largest input."""

_ZERO = 128  # is added to each input, as processors multiply unsigned bytes by signed ones
_ROWS = 4


def in_bytes(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix (outputs, inputs) as int8 (outputs / 16, inputs / 4, 16, 4), padded with zeros.

    With it come each row's scale, and what to add to its sum to make up for unsigned inputs.
    """
    weight = np.pad(weight.astype(np.float32), [(0, padded(n) - n) for n in weight.shape])
    scales = (np.abs(weight).max(1) / LARGEST_WEIGHT).clip(1e-20)
    integers = np.rint(weight / scales[:, None]).astype(np.int8)
    blocks = integers.reshape(-1, LANES, weight.shape[1] // 4, 4).swapaxes(1, 2)
    return aligned_copy(blocks), scales, -_ZERO * integers.sum(1)


@kernel
def as_bytes(values: Any, scale: np.float32) -> Any:
    """What to `store` in an array of inputs, which then holds `values` in units of `scale`."""
    return multiply_add(values, splat(np.float32(1) / scale), splat(_ZERO + 0.5))


class Affine:
    """The outputs are padded with zeros to a multiple of the vector length."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        """`weight` is (outputs, inputs), as in PyTorch."""
        blocks, scales, offsets = in_bytes(weight)
        bias = np.pad(bias, (0, len(scales) - len(bias)))
        self.arrays = blocks, np.array([scales, bias, offsets], np.float32)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if extra := -inputs.shape[1] % LANES:
            inputs = np.pad(inputs, [(0, 0), (0, extra)])
        out = np.empty((len(inputs), self.arrays[1].shape[1]), np.float32)
        affine(self.arrays, np.ascontiguousarray(inputs, np.float32), out)
        return out


@kernel
def _round_row(x: np.ndarray, i: int, rounded: np.ndarray, row: int) -> np.float32:
    """Write x[i] to rounded[row] in units of the scale that is returned."""
    depth, top = x.shape[1], splat(1e-20)
    for k in range(0, depth, LANES):
        values = load(x, i * depth + k)
        top = maximum(top, maximum(values, subtract(splat(0.0), values)))
    scale = highest(top) * np.float32(1 / LEVELS)
    for k in range(0, depth, LANES):
        store(rounded, row * depth + k, as_bytes(load(x, i * depth + k), scale))
    return scale


@allocating_kernel
def affine(arrays: tuple[np.ndarray, np.ndarray], x: np.ndarray, out: np.ndarray) -> None:
    """Four rows at a time share each load of weights. At the end, the last row stands in."""
    blocks, columns = arrays
    last, depth, width = len(x) - 1, x.shape[1], columns.shape[1]
    rounded, units = np.empty((_ROWS, depth), np.uint8), np.empty(_ROWS, np.float32)
    for i0 in range(0, len(x), _ROWS):
        for row in range(_ROWS):
            units[row] = _round_row(x, min(i0 + row, last), rounded, row)
        for y in range(0, width, LANES):
            s0 = s1 = s2 = s3 = integer_zeros()
            for k in range(0, depth, LANES):
                at = y * depth + k * LANES
                s0 = add_products(s0, rounded, k, blocks, at)
                s1 = add_products(s1, rounded, depth + k, blocks, at)
                s2 = add_products(s2, rounded, 2 * depth + k, blocks, at)
                s3 = add_products(s3, rounded, 3 * depth + k, blocks, at)
            scales, bias = load(columns, y), load(columns, width + y)
            offsets = load(columns, 2 * width + y)
            for row, total in enumerate((s0, s1, s2, s3)):
                i, unit = min(i0 + row, last), multiply(scales, splat(units[row]))
                store(out, i * width + y, multiply_add(add(as_floats(total), offsets), unit, bias))
