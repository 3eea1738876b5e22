"""Attributes that are a hash of one row of the character table over part of a unit."""

from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from .characters import (
    CONSTANT,
    FOLDED,
    LAST_CODE,
    NORM,
    RADICAL,
    SHAPE,
    TYPE,
    UPPER,
    character_table,
)
from .hashing import SEED, mix
from .units import Units

_ALL = 2**31


class Spelling(NamedTuple):
    row: int
    start: int = 0  # negative from the end, as in a slice
    length: int = _ALL
    collapse: bool = False  # a run of equal values counts once
    lag: int = 0  # if set, the attribute is whether the unit this far back has the same hash


SPELLINGS = {
    "char": Spelling(NORM),
    "word": Spelling(NORM),
    "form": Spelling(FOLDED),
    "type": Spelling(TYPE, collapse=True),
    "shape": Spelling(SHAPE),
    "brief_shape": Spelling(SHAPE, collapse=True),
    "capital": Spelling(UPPER, 0, 1),
    "length": Spelling(CONSTANT, 0, 8),
    "last_radical": Spelling(RADICAL, -1, 1),
    **{f"prefix{k}": Spelling(NORM, 0, k) for k in range(1, 6)},
    **{f"suffix{k}": Spelling(NORM, -k, k) for k in range(1, 6)},
    **{f"letter{k}": Spelling(NORM, k, 1) for k in range(5)},
    **{f"radical{k}": Spelling(RADICAL, k, 1) for k in range(5)},
    **{f"repeat{k}": Spelling(NORM, lag=k) for k in range(1, 4)},
}
_WORD = np.array([SPELLINGS["word"]], np.intp)


def word_hashes(units: Units) -> np.ndarray:
    """The `word` attribute of each unit."""
    hashes = np.empty((1, len(units)), np.uint64)
    spell(_WORD, units.codes, character_table(), units.starts, units.ends, units.bounds, hashes)
    return hashes[0]


@kernel
def spell(
    spellings: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write a row of `out` for each of `spellings`, an integer array of `Spelling`s."""
    for a in range(len(spellings)):
        row, column = table[spellings[a, 0]], out[a]
        start, length, collapse = spellings[a, 1], spellings[a, 2], spellings[a, 3]
        for i in range(len(starts)):
            first = starts[i] + start if start >= 0 else ends[i] + start
            first = first if first > starts[i] else starts[i]
            end = first + length if first + length < ends[i] else ends[i]
            state, previous = SEED, np.uint64(_ALL)
            for c in range(first, end):
                code = codes[np.uint64(c)]
                value = np.uint64(row[code if code < LAST_CODE else np.uint32(LAST_CODE)])
                if value != previous or not collapse:
                    state = mix(state, value)
                previous = value
            column[i] = state
        lag = spellings[a, 4]
        for s in range(len(bounds) - 1 if lag else 0):
            for i in range(bounds[s + 1] - 1, bounds[s] - 1, -1):
                column[i] = i - lag >= bounds[s] and column[i] == column[i - lag]
