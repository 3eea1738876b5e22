"""One layer of PyTorch's bidirectional LSTM, compiled for prediction.

    i, f, g, o = W x[t] + U h[t-1] + b
    c[t] = sigmoid(f) * c[t-1] + sigmoid(i) * tanh(g)
    h[t] = sigmoid(o) * tanh(c[t])

PyTorch is slow on one sentence at a time, rounds differently for each batch, and hangs in a
forked process. This does none of those.
"""

from typing import Any

import numpy as np

from .affine import LEVELS, Affine, as_bytes, in_bytes
from .jit import allocating_kernel, kernel
from .products import add_products, as_floats, integer_zeros
from .simd import (
    LANES,
    add,
    divide,
    load,
    multiply,
    multiply_add,
    padded,
    splat,
    store,
    tanh_fraction,
)


class CompiledLSTM:
    def __init__(self, w: np.ndarray, u: np.ndarray, b: np.ndarray) -> None:
        """W, U and b in PyTorch's layout, each stacked for the two directions."""
        self._hidden = u.shape[2]
        size = padded(self._hidden)

        def in_blocks(weights: np.ndarray) -> np.ndarray:
            gates = weights.astype(np.float32).reshape(2, 4, self._hidden, -1)
            gates[:, [0, 1, 3]] /= 2  # sigmoid(x) = (1 + tanh(x / 2)) / 2
            gates = np.pad(gates, [(0, 0), (0, 0), (0, size - self._hidden), (0, 0)])
            return gates.reshape(2, 4, size // LANES, LANES, -1).swapaxes(1, 2)

        blocks, scales, offsets = in_bytes(in_blocks(u).reshape(8 * size, -1))
        self.arrays = blocks, scales / LEVELS
        bias = in_blocks(b).ravel() + offsets * scales / LEVELS
        self.project = Affine(in_blocks(w).reshape(8 * size, -1), bias)

    def __call__(self, inputs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """(positions, 2 * hidden), for the sequences bounds[s]:bounds[s + 1] of `inputs`."""
        size = padded(self._hidden)
        out = np.empty((len(inputs), 2 * size), np.float32)
        recur(self.arrays, self.project(inputs), np.arange(len(inputs)), bounds, out)
        if size == self._hidden:
            return out
        return np.hstack([out[:, : self._hidden], out[:, size : size + self._hidden]])


@allocating_kernel
def recur(
    arrays: tuple[np.ndarray, np.ndarray],
    gates: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the states (positions, 2 * size), given W x[t] + b as `gates[rows[t]]` (8 * size)."""
    u, scales = arrays
    size = len(scales) // 8
    cells, rounded = np.empty((2, size), np.float32), np.empty((1, size), np.uint8)
    for s in range(len(bounds) - 1):
        for step in range(bounds[s + 1] - bounds[s]):
            for side in range(2):  # While one direction waits for a result, the other works.
                t = bounds[s + 1] - 1 - step if side else bounds[s] + step
                here = (2 * t + side) * size
                previous = here + 2 * size if side else here - 2 * size
                for k in range(0, size, LANES):
                    state = load(out, previous + k) if step else splat(0.0)
                    store(rounded, k, as_bytes(state, np.float32(1 / LEVELS)))
                for unit in range(0, size, LANES):
                    own = side * size + unit
                    s0 = s1 = s2 = s3 = integer_zeros()
                    for k in range(0, size, LANES):
                        at = 4 * own * size + k * LANES
                        s0 = add_products(s0, rounded, k, u, at)
                        s1 = add_products(s1, rounded, k, u, at + LANES * size)
                        s2 = add_products(s2, rounded, k, u, at + 2 * LANES * size)
                        s3 = add_products(s3, rounded, k, u, at + 3 * LANES * size)
                    at, column = 4 * (2 * size * rows[t] + own), 4 * own
                    # Division is slow, so each tanh stays a fraction until its product is complete.
                    i, di = _gate(s0, scales, column, gates, at)
                    f, df = _gate(s1, scales, column + LANES, gates, at + LANES)
                    g, dg = _gate(s2, scales, column + 2 * LANES, gates, at + 2 * LANES)
                    o, do = _gate(s3, scales, column + 3 * LANES, gates, at + 3 * LANES)
                    cell, below = load(cells, own) if step else splat(0.0), multiply(di, dg)
                    new = multiply(multiply(add(i, di), g), df)
                    cell = multiply_add(multiply(add(f, df), below), cell, new)
                    cell = divide(cell, multiply(add(df, df), below))
                    store(cells, own, cell)
                    c, dc = tanh_fraction(cell)
                    state = divide(multiply(add(o, do), c), multiply(add(do, do), dc))
                    store(out, here + unit, state)


@kernel
def _gate(sums: Any, scales: np.ndarray, column: int, gates: np.ndarray, at: int) -> Any:
    return tanh_fraction(multiply_add(as_floats(sums), load(scales, column), load(gates, at)))
