"""One layer of PyTorch's bidirectional LSTM, compiled for prediction.

    i, f, g, o = W x[t] + U h[t-1] + b
    c[t] = sigmoid(f) * c[t-1] + sigmoid(i) * tanh(g)
    h[t] = sigmoid(o) * tanh(c[t])

PyTorch is slow on one sentence at a time, rounds differently for each batch, and hangs in a
forked process. This does none of those.
"""

import numpy as np

from .affine import Affine
from .jit import kernel
from .simd import (
    LANES,
    add,
    aligned_copy,
    load,
    load_splat,
    multiply,
    multiply_add,
    padded,
    splat,
    store,
    tanh,
)

_BLOCK = 4 * LANES  # the four gates of 16 units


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

        self._project = Affine(in_blocks(w).reshape(8 * size, -1), in_blocks(b).ravel())
        u = np.pad(u, [(0, 0), (0, 0), (0, size - self._hidden)])
        self._recurrent = aligned_copy(in_blocks(u).transpose(0, 1, 4, 2, 3))

    def __call__(self, inputs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """(positions, 2 * hidden), for the sequences bounds[s]:bounds[s + 1] of `inputs`."""
        size = self._recurrent.shape[2]
        out = np.empty((len(inputs), 2 * size), np.float32)
        cells = np.empty((2, size), np.float32)
        _recur(self._project(inputs), self._recurrent, bounds, cells, out)
        if size == self._hidden:
            return out
        return np.hstack([out[:, : self._hidden], out[:, size : size + self._hidden]])


@kernel
def _recur(
    gates: np.ndarray, u: np.ndarray, bounds: np.ndarray, cells: np.ndarray, out: np.ndarray
) -> None:
    size, half = cells.shape[1], splat(0.5)
    for s in range(len(bounds) - 1):
        for step in range(bounds[s + 1] - bounds[s]):
            for side in range(2):  # While one direction waits for a result, the other works.
                t = bounds[s + 1] - 1 - step if side else bounds[s] + step
                here = (2 * t + side) * size
                previous = here + 2 * size if side else here - 2 * size
                for unit in range(0, size, LANES):
                    at = 4 * (here + unit)
                    i, f = load(gates, at), load(gates, at + LANES)
                    g, o = load(gates, at + 2 * LANES), load(gates, at + 3 * LANES)
                    # Two sets of sums keep eight multiplications in flight.
                    i2 = f2 = g2 = o2 = splat(0.0)
                    at = 4 * size * (side * size + unit)
                    for k in range(0, size if step else 0, 2):
                        h, h2 = load_splat(out, previous + k), load_splat(out, previous + k + 1)
                        i = multiply_add(h, load(u, at), i)
                        f = multiply_add(h, load(u, at + LANES), f)
                        g = multiply_add(h, load(u, at + 2 * LANES), g)
                        o = multiply_add(h, load(u, at + 3 * LANES), o)
                        i2 = multiply_add(h2, load(u, at + 4 * LANES), i2)
                        f2 = multiply_add(h2, load(u, at + 5 * LANES), f2)
                        g2 = multiply_add(h2, load(u, at + 6 * LANES), g2)
                        o2 = multiply_add(h2, load(u, at + 7 * LANES), o2)
                        at += 2 * _BLOCK
                    i = multiply_add(tanh(add(i, i2)), half, half)
                    f = multiply_add(tanh(add(f, f2)), half, half)
                    o = multiply_add(tanh(add(o, o2)), half, half)
                    cell = load(cells, side * size + unit) if step else splat(0.0)
                    cell = multiply_add(f, cell, multiply(i, tanh(add(g, g2))))
                    store(cells, side * size + unit, cell)
                    store(out, here + unit, multiply(o, tanh(cell)))
