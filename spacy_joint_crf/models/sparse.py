"""Rows of weights found by hashed keys, while they learn.

A step touches few rows, so the table stays out of thinc's optimizer and runs Adagrad on those
rows alone. A feature gets its row when it first has a gradient worth following, which leaves out
most of the features of text that the model already gets right.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import srsly
from thinc.api import Model, Optimizer, Shim

from ..compiled.jit import allocating_kernel, kernel
from ..compiled.simd import (
    LANES,
    add,
    aligned_zeros,
    divide,
    load,
    multiply,
    multiply_add,
    splat,
    sqrt,
    store,
    subtract,
)
from ..features.hashing import build_slots, chance, locate
from .averaging import mass
from .packed import ROW_MASK, PackedTable, add_rows, find_rows, index_keys, listed_keys

_EVERYWHERE = 2**32 - 1


@dataclass(frozen=True)
class Learning:
    """How a table learns."""

    rate: float
    smoothing: float  # where Adagrad's sums of squares start, so that tiny gradients move little
    threshold: float = 0.0  # the gradient that earns a feature its row
    rarity: float = 0.0  # a feature of c <= 8 sentences is hidden with chance rarity / (c + rarity)
    prune: float = 0.0  # a row with no larger weight is left out of predictions


class Noise(NamedTuple):
    """What to hide in a training step. Without dropout, nothing is hidden."""

    dropout: float
    # One of 32 bits for each position, chosen by its sentence's text. The bits that a feature has
    # met count its sentences, however many epochs there are.
    origins: np.ndarray
    pruned: bool = False  # also hide the rows that are too small to predict

    @property
    def lexicon_dropout(self) -> float:
        """The share of a word list's entries to hide, so that unlisted words are learned too."""
        return self.dropout / 3


class SparseTable(Shim):
    """`packed` predicts. The arrays for training exist only once training has begun."""

    def __init__(self, width: int, learning: Learning) -> None:
        super().__init__(None)
        self.learning = learning
        self.reset(width)

    def reset(self, width: int) -> None:
        # Whether the weights that training starts from count as those of well-known features.
        self.settled = True
        self._adopt(PackedTable(np.zeros(0, np.uint64), np.zeros((0, width), np.int8), 1.0))

    def _adopt(self, packed: PackedTable) -> None:
        self.width = packed.values.shape[1]
        self.packed = packed
        self._learner: _Learner | None = None

    @cached_property
    def packed(self) -> PackedTable:
        assert self._learner is not None
        return PackedTable.from_weights(*self._learner.averages(), self.learning.prune)

    def reshape(self, change: Callable[[np.ndarray], np.ndarray]) -> None:
        """Replace the rows by `change(rows)`, which may have another width."""
        old = self.packed
        keys = listed_keys(old.slots, len(old.values) - 1)
        self._adopt(PackedTable(keys, change(old.values[1:]), old.scale))

    def start_from(self, keys: np.ndarray, weights: np.ndarray) -> None:
        """Give the keys that the table lacks these first weights."""
        old = self.packed
        keys = np.concatenate([listed_keys(old.slots, len(old.values) - 1), keys & ~ROW_MASK])
        weights = np.pad(weights, [(0, 0), (0, self.width - weights.shape[1])])
        weights = np.concatenate([old.values[1:] * np.float32(old.scale), weights])
        keys, first = np.unique(keys, return_index=True)
        self._adopt(PackedTable.from_weights(keys, weights[first], 0.0))

    def begin_update(self, inputs: tuple[np.ndarray, Noise]) -> tuple[np.ndarray, Callable]:
        """The sum over t of the rows of keys[t, i], and a callback that takes its gradient."""
        if self._learner is None:
            self._learner = _Learner(self.packed, self.learning, self.settled)
        return self._learner.forward(*inputs)

    def finish_update(self, optimizer: Optimizer) -> None:
        if self._learner is not None and self._learner.pending:
            self._learner.step()
            self.__dict__.pop("packed", None)

    def to_device(self, device_type: str, device_id: int) -> None:
        """The table stays on the CPU."""

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self.packed.to_dict())

    def from_bytes(self, data: bytes) -> SparseTable:
        self._adopt(PackedTable.from_dict(srsly.msgpack_loads(data)))
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "packed": self.packed, "_learner": None}


def unsettle(model: Model) -> None:
    """Let a loaded model's features learn as new ones do, but from the weights that they have."""
    for layer in model.walk():
        for shim in layer.shims:
            if isinstance(shim, SparseTable):
                shim.settled = False


class _Learner:
    """Adagrad with averaging: the average of the weights is weights - lags / mass(steps)."""

    def __init__(self, packed: PackedTable, learning: Learning, settled: bool) -> None:
        self.learning = learning
        self.steps = 0
        self.count = len(packed.values)
        self.pending: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]] = []
        self.slots = index_keys(listed_keys(packed.slots, self.count - 1), self.count)
        self.weights = packed.values * np.float32(packed.scale)
        # Settled weights have earned smaller steps, and are not hidden as rare.
        self.squares = np.full_like(self.weights, 10 * learning.smoothing if settled else 0)
        self.lags = np.zeros_like(self.weights)
        self.origins = np.full(self.count, _EVERYWHERE if settled else 0, np.uint32)

    def averages(self) -> tuple[np.ndarray, np.ndarray]:
        weights = self.lags[1 : self.count] * np.float32(-1 / mass(self.steps))
        weights += self.weights[1 : self.count]
        return listed_keys(self.slots, self.count - 1), weights

    def forward(self, keys: np.ndarray, noise: Noise) -> tuple[np.ndarray, Callable]:
        keys, rows = keys.copy(), np.empty(keys.shape, np.int32)
        find_rows(self.slots, self.weights, keys, rows)
        rarity = self.learning.rarity if noise.dropout else 0.0
        salt = np.random.randint(2**62)
        _hide(keys, rows, self.origins, noise.dropout, noise.origins, rarity, salt)
        scale = 1 / (1 - noise.dropout)
        out = np.zeros((keys.shape[1], self.weights.shape[1]), np.float32)
        shown = _pruned(rows, self.weights, self.learning.prune) if noise.pruned else rows
        add_rows(self.weights, scale, shown, out, 0)

        def backprop(d_out: np.ndarray) -> None:
            d_rows = np.zeros_like(out)
            np.multiply(d_out, scale, out=d_rows[:, : d_out.shape[1]])
            self.pending.append((keys, rows, noise.origins, d_rows))

        return out, backprop

    def step(self) -> None:
        for keys, rows, origins, d_rows in self.pending:
            self._reserve(self.count + int(np.count_nonzero(rows == 0)))
            wanted = np.abs(d_rows).max(1) > self.learning.threshold
            self.count = _admit(self.slots, self.origins, self.count, keys, rows, origins, wanted)
        size = sum(rows.size for _, rows, _, _ in self.pending)
        gradients = np.empty((size, self.weights.shape[1]), np.float32)
        touched, places = np.empty(size, np.int32), np.zeros(self.count, np.int32)
        n = 0
        for _, rows, _, d_rows in self.pending:
            n = _collect(rows, d_rows, places, touched, gradients, n)
        constants = self.learning.rate, self.learning.smoothing, mass(self.steps)
        _adagrad(touched[:n], gradients, self.weights, self.squares, self.lags, *constants)
        self.steps += 1
        self.pending = []

    def _reserve(self, count: int) -> None:
        if count <= len(self.weights):
            return
        capacity = min(2 * count, int(ROW_MASK))
        self.slots = build_slots(self.slots, capacity)
        for name in ("weights", "squares", "lags", "origins"):
            old = getattr(self, name)
            new = aligned_zeros((capacity, *old.shape[1:]), old.dtype)
            new[: self.count] = old[: self.count]
            setattr(self, name, new)


@kernel
def _hide(
    keys: np.ndarray,
    rows: np.ndarray,
    met: np.ndarray,
    dropout: float,
    origins: np.ndarray,
    rarity: float,
    salt: int,
) -> None:
    """Set the key and the row of each hidden feature to 0.

    Unseen text has many features without weights. Hiding rare ones more often makes the training
    text look like that, so the model cannot fit it from features that name one sentence.
    """
    for t in range(keys.shape[0]):
        for i in range(keys.shape[1]):
            row, shown = rows[t, i], 1.0 - dropout
            if row:
                met[row] |= origins[i]
                bits, count = np.intp(met[row]), 0
                while bits and count < 8:
                    bits, count = bits & (bits - 1), count + 1
                if not bits:
                    shown *= count / (count + rarity)
            if chance(keys[t, i], salt + i) >= shown:
                keys[t, i] = rows[t, i] = 0


@allocating_kernel
def _pruned(rows: np.ndarray, weights: np.ndarray, prune: float) -> np.ndarray:
    """`rows`, with 0 for each that has no weight larger than `prune`."""
    kept = np.zeros_like(rows)
    for k, row in enumerate(rows.flat):
        for weight in weights[row]:
            if abs(weight) > prune:
                kept.flat[k] = row
                break
    return kept


@kernel
def _admit(
    slots: np.ndarray,
    met: np.ndarray,
    count: int,
    keys: np.ndarray,
    rows: np.ndarray,
    origins: np.ndarray,
    wanted: np.ndarray,
) -> int:
    """Give rows to the new features of the wanted positions, until the table is full."""
    for t in range(keys.shape[0]):
        for i in range(keys.shape[1]):
            if rows[t, i] == 0 and wanted[i] and keys[t, i] != 0:
                slot = locate(slots, keys[t, i], ROW_MASK)
                if slots[slot] == 0 and count < len(met):
                    slots[slot] = keys[t, i] & ~ROW_MASK | np.uint64(count)
                    count += 1
                rows[t, i] = slots[slot] & ROW_MASK
                met[rows[t, i]] |= origins[i]
    return count


@kernel
def _collect(
    rows: np.ndarray,
    d_rows: np.ndarray,
    places: np.ndarray,
    touched: np.ndarray,
    gradients: np.ndarray,
    n: int,
) -> int:
    """Sum each row's gradient: touched[p] has gradients[p], and places[touched[p]] is p + 1."""
    width = d_rows.shape[1]
    for t in range(rows.shape[0]):
        for i in range(rows.shape[1]):
            row = rows[t, i]
            if row == 0:
                continue
            is_new = places[row] == 0
            if is_new:
                touched[n] = row
                n += 1
                places[row] = n
            at = (places[row] - 1) * width
            for y in range(0, width, LANES):
                before = splat(0.0) if is_new else load(gradients, at + y)
                store(gradients, at + y, add(before, load(d_rows, i * width + y)))
    return n


@kernel
def _adagrad(
    touched: np.ndarray,
    gradients: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    lags: np.ndarray,
    rate: float,
    smoothing: float,
    mass_before: float,
) -> None:
    # squares += g ** 2;  weights -= rate * g / sqrt(squares + smoothing)
    width = weights.shape[1]
    for p in range(len(touched)):
        for y in range(0, width, LANES):
            at, g = touched[p] * width + y, load(gradients, p * width + y)
            total = multiply_add(g, g, load(squares, at))
            step = divide(multiply(g, splat(rate)), sqrt(add(total, splat(smoothing))))
            store(squares, at, total)
            store(weights, at, subtract(load(weights, at), step))
            store(lags, at, multiply_add(step, splat(-mass_before), load(lags, at)))
