"""Rows of weights found by hashed keys, in the pruned 8-bit form that predicts and is saved."""

import zlib
from typing import Any

import numpy as np

from ..compiled.jit import allocating_kernel, kernel
from ..compiled.simd import (
    LANES,
    add,
    aligned_zeros,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
)
from ..features.hashing import SEED, build_slots, home, locate, mix

ROW_BITS = 24
ROW_MASK = np.uint64(2**ROW_BITS - 1)
_AHEAD = 48  # keys whose slots are on their way from memory
_BLOCK = 2**19  # bytes

type Arrays = tuple[np.ndarray, np.ndarray, float]
"""A table as kernels take it: its slots, values and scale."""


class PackedTable:
    """Row 0 is all zeros, and stands for every key that the table lacks."""

    def __init__(self, keys: np.ndarray, values: np.ndarray, scale: float) -> None:
        """`values` is int8 (keys, a multiple of 16), in units of `scale`."""
        self.scale = scale
        self.slots = index_keys(keys, len(keys))
        self.values = aligned_zeros((len(keys) + 1, values.shape[1]), np.int8)
        self.values[1:] = values
        self.arrays = self.slots, self.values, scale

    @classmethod
    def from_weights(cls, keys: np.ndarray, weights: np.ndarray, prune: float) -> PackedTable:
        """Round `weights` in place, and leave out the rows in which none exceeds `prune`."""
        sizes = np.maximum(weights.max(1), -weights.min(1))
        scale = float(sizes.max(initial=1e-6)) / 127
        kept = sizes > max(prune, scale / 2)
        weights /= scale
        return cls(keys[kept], np.rint(weights, weights).astype(np.int8)[kept], scale)

    def add_to(self, out: np.ndarray, keys: np.ndarray) -> None:
        """out[i] += the sum over t of the row of keys[t, i]"""
        add_features(self.arrays, keys, out, 0)

    def sums(self, keys: np.ndarray) -> np.ndarray:
        out = np.zeros((keys.shape[1], self.values.shape[1]), np.float32)
        self.add_to(out, keys)
        return out

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The row number of each key."""
        rows = np.empty(keys.shape, np.int32)
        find_rows(self.slots, self.values, keys, rows)
        return rows

    def to_dict(self) -> dict[str, Any]:
        keys = listed_keys(self.slots, len(self.values) - 1)
        return {
            "high": (keys >> 32).astype("<u4"),
            "low": (keys >> ROW_BITS).astype(np.uint8),
            "width": self.values.shape[1],
            "values": [_deflate(block) for block in self._blocks()],
            "scale": self.scale,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> PackedTable:
        keys = data["high"].astype(np.uint64) << 32 | data["low"].astype(np.uint64) << ROW_BITS
        table = cls(keys, np.zeros((1, data["width"]), np.int8), data["scale"])
        for block, deflated in zip(table._blocks(), data["values"], strict=True):
            block[:] = np.frombuffer(zlib.decompress(deflated), np.int8)
        return table

    def _blocks(self) -> list[np.ndarray]:
        """The values are saved in pieces, so that loading never holds two copies of them."""
        flat = self.values[1:].ravel()
        return [flat[start : start + _BLOCK] for start in range(0, len(flat), _BLOCK)]


def _deflate(block: np.ndarray) -> bytes:
    # Weights repeat no strings, so looking for any is slower and gives a larger file.
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflate.compress(block.data) + deflate.flush()


def index_keys(keys: np.ndarray, capacity: int) -> np.ndarray:
    """Slots that give distinct `keys` the rows from 1 on."""
    return build_slots(keys & ~ROW_MASK | np.arange(1, len(keys) + 1, dtype=np.uint64), capacity)


def listed_keys(slots: np.ndarray, count: int) -> np.ndarray:
    """The inverse of `index_keys`."""
    keys = np.zeros(count + 1, np.uint64)
    keys[slots & ROW_MASK] = slots & ~ROW_MASK
    return keys[1:]


@kernel
def find_rows(slots: np.ndarray, values: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    """Fill `rows`, shaped like `keys`, and start fetching those rows of `values`."""
    flat_keys, flat_rows, size = keys.flat, rows.flat, keys.size
    for k in range(-_AHEAD, size):
        if k + _AHEAD < size:
            prefetch(slots, home(slots, flat_keys[k + _AHEAD]))
        if k >= 0:
            row = np.intp(slots[locate(slots, flat_keys[k], ROW_MASK)] & ROW_MASK)
            prefetch(values, row * values.shape[1])
            flat_rows[k] = row


@kernel
def add_rows(
    values: np.ndarray, scale: float, rows: np.ndarray, out: np.ndarray, column: int
) -> None:
    """out[i, column:] += scale * sum over t of values[rows[t, i]]"""
    width = values.shape[1]
    for i in range(rows.shape[1]):
        for y in range(0, width, LANES):
            total = splat(0.0)
            for t in range(rows.shape[0]):
                total = add(total, load(values, rows[t, i] * width + y))
            at = i * out.shape[1] + column + y
            store(out, at, multiply_add(total, splat(scale), load(out, at)))


@allocating_kernel
def add_features(arrays: Arrays, keys: np.ndarray, out: np.ndarray, column: int) -> None:
    slots, values, scale = arrays
    rows = np.empty(keys.shape, np.int32)
    find_rows(slots, values, keys, rows)
    add_rows(values, scale, rows, out, column)


def distinct_columns(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of `keys`, and which of them each column is."""
    which = np.empty(keys.shape[1], np.intp)
    return number_columns(keys, which), which


@allocating_kernel
def number_columns(keys: np.ndarray, which: np.ndarray) -> np.ndarray:
    depth, n = keys.shape
    slots, count = np.zeros(2 * n + 1, np.uint64), 0
    for i in range(n):
        key = SEED
        for t in range(depth):
            key = mix(key, keys[t, i])
        slot = locate(slots, key, ROW_MASK)
        if slots[slot] == 0:
            slots[slot] = key & ~ROW_MASK | np.uint64(count)
            count += 1
        which[i] = slots[slot] & ROW_MASK
    distinct = np.empty((depth, count), np.uint64)
    for t in range(depth):
        for i in range(n):
            distinct[t, which[i]] = keys[t, i]
    return distinct
