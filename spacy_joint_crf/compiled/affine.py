"""X @ W.T + b, compiled. A row's result does not depend on the other rows.

The products are of 16-bit integers, which is twice as fast as floats and keeps twice as many
weights in the cache. Each row of X and of W has its own scale, and the sums are exact.
"""

import numpy as np

from .jit import allocating_kernel, kernel
from .simd import (
    LANES,
    add_pair_products,
    aligned_copy,
    as_floats,
    highest,
    integer_zeros,
    load,
    maximum,
    multiply,
    multiply_add,
    padded,
    splat,
    store,
    subtract,
)

LEVELS = 8191
"""The integer that stands for the largest input."""

_ROWS = 4


def in_pairs(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A matrix (outputs, inputs) as int16 (outputs / 16, inputs / 2, 16, 2), and its rows' scales.

    Both axes are padded with zeros. No sum of a row's products can leave 32 bits.
    """
    weight = np.pad(weight.astype(np.float32), [(0, padded(n) - n) for n in weight.shape])
    sizes = np.abs(weight)
    scales = np.maximum(sizes.max(1) / 32767, sizes.sum(1) * (LEVELS / 2e9)).clip(1e-20)
    integers = np.rint(weight / scales[:, None]).astype(np.int16)
    pairs = integers.reshape(-1, LANES, weight.shape[1] // 2, 2).swapaxes(1, 2)
    return aligned_copy(pairs), scales


class Affine:
    """The outputs are padded with zeros to a multiple of the vector length."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        """`weight` is (outputs, inputs), as in PyTorch."""
        pairs, scales = in_pairs(weight)
        bias = np.pad(bias, (0, len(scales) - len(bias)))
        self.arrays = pairs, np.array([scales, bias], np.float32)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if extra := -inputs.shape[1] % LANES:
            inputs = np.pad(inputs, [(0, 0), (0, extra)])
        out = np.empty((len(inputs), self.arrays[1].shape[1]), np.float32)
        affine(self.arrays, inputs, out)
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
        store(rounded, row * depth + k, multiply(load(x, i * depth + k), splat(1 / scale)))
    return scale


@allocating_kernel
def affine(arrays: tuple[np.ndarray, np.ndarray], x: np.ndarray, out: np.ndarray) -> None:
    """Four rows at a time share each load of weights. At the end, the last row stands in."""
    pairs, columns = arrays
    last, depth, width = len(x) - 1, x.shape[1], columns.shape[1]
    rounded, units = np.empty((_ROWS, depth), np.int16), np.empty(_ROWS, np.float32)
    for i0 in range(0, len(x), _ROWS):
        for row in range(_ROWS):
            units[row] = _round_row(x, min(i0 + row, last), rounded, row)
        for y in range(0, width, LANES):
            s0 = s1 = s2 = s3 = integer_zeros()
            for k in range(0, depth, 2):
                at = y * depth + k * LANES
                s0 = add_pair_products(s0, rounded, k, pairs, at)
                s1 = add_pair_products(s1, rounded, depth + k, pairs, at)
                s2 = add_pair_products(s2, rounded, 2 * depth + k, pairs, at)
                s3 = add_pair_products(s3, rounded, 3 * depth + k, pairs, at)
            scales, bias = load(columns, y), load(columns, width + y)
            for row, total in enumerate((s0, s1, s2, s3)):
                i, unit = min(i0 + row, last), multiply(scales, splat(units[row]))
                store(out, i * width + y, multiply_add(as_floats(total), unit, bias))
