"""The scores of meta features, for any scorer that sums rows of weights over templates.

    score[i, lane] = sum over t of  by_context[owner of i, t, grade] + by_lane[t, lane, level]

where the grade and its level are those of template t's feature at i with that lane. A context's
weights are the sum of a row for all contexts, one for its tag, and one for its word if that is
among the commonest. A feature that the table lacks scores zero, and costs one lookup.
"""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import srsly
from thinc.api import Optimizer, Shim

from ..compiled.jit import kernel
from ..compiled.simd import padded
from ..features.attributes import WordClasses
from ..features.hashing import SEED, build_slots
from ..features.meta import BUCKETS, KEY, LEVELS, MetaTable, lane_of
from ..features.spelling import word_hashes
from ..features.units import Units
from .packed import ROW_BITS, distinct_columns, find_rows
from .sparse import Learning, Noise, SparseTable

_GRADES = BUCKETS * LEVELS
_LAST = 1  # An entry is lane << 6 | grade << 1 | whether it is its key's last.
_LEARNING = Learning(rate=0.03, smoothing=1.0)
_ODD = np.uint64(0xD6E8FEB86659FD93)


class MetaScorer(Shim):
    """Without a table it is false, and has nothing to add."""

    def __init__(self) -> None:
        super().__init__(None)
        self.reset()

    def __bool__(self) -> bool:
        return len(self._entries) > 1

    def reset(self) -> None:
        nothing = np.zeros(0, np.uint64)
        self.start_from(MetaTable([], [], nothing, nothing), nothing)

    def start_from(self, table: MetaTable, common_words: np.ndarray) -> None:
        """`table` is numbered as the model is, and `common_words` are `word` attributes."""
        keys = table.records & KEY
        is_last = keys != np.append(keys[1:], ~keys[-1:])
        entries = lane_of(table.records) << 6 | table.grades.astype(np.uint16) << 1 | is_last
        self._index(keys[is_last], entries, common_words)
        self._shape = len(table.templates), len(table.lanes)
        self._by_context = SparseTable(padded(_GRADES * len(table.templates) or 1), _LEARNING)
        self._by_lane = SparseTable(padded(LEVELS * len(table.lanes) or 1), _LEARNING)

    def _index(self, keys: np.ndarray, entries: np.ndarray, common_words: np.ndarray) -> None:
        self._entries = np.append(np.uint16(0), entries)[:, None]
        firsts = np.append(0, np.flatnonzero(entries & _LAST) + 1)[:-1] + 1
        self._slots = build_slots(keys | firsts.astype(np.uint64), len(keys))
        self._common = WordClasses(common_words, np.ones(len(common_words)))

    def contexts(self, units: Units) -> np.ndarray:
        """The keys of each unit's context rows."""
        words = word_hashes(units)
        tags = [] if units.tags is None else [units.tags * _ODD]
        return np.array([np.full(len(words), SEED), words * self._common(words), *tags])

    def add_to(
        self,
        out: np.ndarray,
        keys: np.ndarray,
        contexts: np.ndarray,
        noise: Noise | None = None,
        owners: np.ndarray | None = None,
    ) -> Callable[[np.ndarray], None]:
        """Add the scores of `keys` (templates, positions). In training, the callback learns.

        `owners` names each position's context, if that is not the one of the same number.
        """
        contexts, which = distinct_columns(contexts)
        owners = which if owners is None else which[owners]
        keys = keys[: self._shape[0]]
        places = np.empty(keys.shape, np.int32)
        find_rows(self._slots, self._entries, keys, places)
        templates = (SEED + np.arange(len(keys), dtype=np.uint64))[None] * _ODD
        if noise is None:
            weights = self._by_context.packed.sums(contexts), self._by_lane.packed.sums(templates)
            _exchange(places, self._entries, owners, *weights, 1.0, out, False)
            return lambda d_out: None
        places *= np.random.random(places.shape) >= noise.dropout
        scale = 1 / (1 - noise.dropout)
        (by_context, backprop_context), (by_lane, backprop_lane) = (
            table.begin_update((own, Noise(0.0, np.ones(own.shape[1], np.uint32))))
            for table, own in ((self._by_context, contexts), (self._by_lane, templates))
        )
        _exchange(places, self._entries, owners, by_context, by_lane, scale, out, False)

        def backprop(d_out: np.ndarray) -> None:
            d_context, d_lane = np.zeros_like(by_context), np.zeros_like(by_lane)
            d_out = np.ascontiguousarray(d_out, np.float32)
            _exchange(places, self._entries, owners, d_context, d_lane, scale, d_out, True)
            backprop_context(d_context)
            backprop_lane(d_lane)

        return backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        self._by_context.finish_update(optimizer)
        self._by_lane.finish_update(optimizer)

    def to_device(self, device_type: str, device_id: int) -> None:
        """The tables stay on the CPU."""

    def to_bytes(self) -> bytes:
        # Sorted keys differ little from one to the next, which compresses.
        keys = np.sort(self._slots[self._slots != 0] >> ROW_BITS)
        steps = np.diff(keys, prepend=np.uint64(0)).astype("<u8").view(np.uint8).reshape(-1, 8)
        state: dict[str, Any] = {
            "keys": zlib.compress(steps.T.tobytes(), 1),
            "entries": zlib.compress(self._entries[1:].astype("<u2").tobytes(), 1),
            "common_words": self._common.hashes,
            "shape": self._shape,
            "weights": [self._by_context.to_bytes(), self._by_lane.to_bytes()],
        }
        return srsly.msgpack_dumps(state)

    def from_bytes(self, data: bytes) -> MetaScorer:
        state = srsly.msgpack_loads(data)
        steps = np.frombuffer(zlib.decompress(state["keys"]), np.uint8).reshape(8, -1)
        keys = steps.T.copy().view("<u8").cumsum() << ROW_BITS
        entries = np.frombuffer(zlib.decompress(state["entries"]), "<u2")
        self._index(keys, entries, state["common_words"])
        self._shape = tuple(state["shape"])
        for table, weights in zip((self._by_context, self._by_lane), state["weights"], strict=True):
            table.from_bytes(weights)
        return self


@kernel
def _exchange(
    places: np.ndarray,
    entries: np.ndarray,
    owners: np.ndarray,
    by_context: np.ndarray,
    by_lane: np.ndarray,
    scale: float,
    scores: np.ndarray,
    backward: bool,
) -> None:
    """Add the weights to the scores, or backward, the scores' gradients to the weights'."""
    for t in range(places.shape[0]):
        for i in range(places.shape[1]):
            place = places[t, i]
            while place:
                entry = np.intp(entries[place, 0])
                lane, grade = entry >> 6, entry >> 1 & 31
                column, cell = _GRADES * t + grade, LEVELS * lane + grade // BUCKETS
                if backward:
                    by_context[owners[i], column] += scale * scores[i, lane]
                    by_lane[t, cell] += scale * scores[i, lane]
                elif lane < scores.shape[1]:  # A new label has no room until it is trained.
                    scores[i, lane] += scale * (by_context[owners[i], column] + by_lane[t, cell])
                place = 0 if entry & _LAST else place + 1
