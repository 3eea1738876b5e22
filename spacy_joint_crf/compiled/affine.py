"""X @ W.T + b, compiled. A row's result does not depend on the other rows."""

import numpy as np

from .jit import kernel
from .simd import LANES, aligned_copy, load, load_splat, multiply_add, padded, store


class Affine:
    """The outputs are padded with zeros to a multiple of the vector length."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        """`weight` is (outputs, inputs), as in PyTorch."""
        extra = padded(len(bias)) - len(bias)
        weight = np.pad(weight.astype(np.float32), [(0, extra), (0, 0)])
        self._blocks = aligned_copy(weight.reshape(-1, LANES, weight.shape[1]).transpose(0, 2, 1))
        self._bias = np.pad(bias.astype(np.float32), (0, extra))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        out = np.empty((len(inputs), len(self._bias)), np.float32)
        _multiply(inputs, self._blocks, self._bias, out)
        return out


@kernel
def _multiply(x: np.ndarray, blocks: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """Six rows at a time share each load of weights. At the end, the last row stands in."""
    last, stride, width, depth = len(x) - 1, x.shape[1], out.shape[1], blocks.shape[1]
    for i0 in range(0, len(x), 6):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        for y in range(0, width, LANES):
            s0 = s1 = s2 = s3 = s4 = s5 = load(bias, y)
            for k in range(depth):
                w = load(blocks, y * depth + k * LANES)
                s0 = multiply_add(load_splat(x, i0 * stride + k), w, s0)
                s1 = multiply_add(load_splat(x, i1 * stride + k), w, s1)
                s2 = multiply_add(load_splat(x, i2 * stride + k), w, s2)
                s3 = multiply_add(load_splat(x, i3 * stride + k), w, s3)
                s4 = multiply_add(load_splat(x, i4 * stride + k), w, s4)
                s5 = multiply_add(load_splat(x, i5 * stride + k), w, s5)
            store(out, i0 * width + y, s0)
            store(out, i1 * width + y, s1)
            store(out, i2 * width + y, s2)
            store(out, i3 * width + y, s3)
            store(out, i4 * width + y, s4)
            store(out, i5 * width + y, s5)
