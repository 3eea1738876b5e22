"""Accessor variety: how many different characters stand next to a string in raw text.

A word has many on both sides, and a piece of one has few on the side of the rest.
"""

from pathlib import Path

import numpy as np

from ..compiled.jit import kernel
from ..textfiles import FileError, read_lines
from .characters import LAST_CODE, NORM
from .hashing import SEED, build_slots, locate, mix
from .spelling import word_hashes
from .units import string_units

LONGEST = 4
COLUMNS = [
    "av_pmi",
    *(f"av_{side}{n}" for n in range(2, LONGEST + 1) for side in ("left", "right")),
]

# A slot's value is four bits each for the left and right varieties, then the mutual information.
_VALUE_MASK = np.uint64(2**14 - 1)


def read_variety(path: str | Path) -> np.ndarray:
    """The slots for a file whose lines have a string, its count, and its left and right variety."""
    figures = {}
    for number, line in enumerate(read_lines(path), 1):
        match line.split():
            case [string, *numbers] if len(numbers) == 3 and all(map(str.isdecimal, numbers)):
                figures[string] = tuple(map(int, numbers))
            case [_, *_] if number > 1:
                raise FileError(path, number, "expected a string and three whole numbers")
    if not (strings := [string for string in figures if len(string) > 1]):
        raise FileError(path, None, "there are no strings of two or more characters in it")
    singles = {string: own[0] for string, own in figures.items() if len(string) == 1}
    count, left, right = np.array([figures[string] for string in strings], np.float64).T
    by_chance = np.array([singles.get(s[0], 1) * singles.get(s[1], 1) for s in strings], np.float64)
    pmi = np.log2((count + 1) * (sum(singles.values()) + 1) / (by_chance + 1))
    values = (pmi + 20).clip(1, 63).astype(np.uint64)
    for size in (right, left):
        values = values << 4 | np.log2(size + 1).clip(0, 15).astype(np.uint64)
    keys, first = np.unique(word_hashes(string_units(strings)) & ~_VALUE_MASK, return_index=True)
    return build_slots(keys | values[first], len(keys))


@kernel
def measure(
    slots: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write COLUMNS into the zeros of `out`, for the strings that begin at each unit."""
    for s in range(len(bounds) - 1):
        for i in range(bounds[s], bounds[s + 1]):
            key = SEED
            for k in range(min(LONGEST, bounds[s + 1] - i)):
                for c in range(starts[i + k], ends[i + k]):
                    key = mix(key, np.uint64(table[NORM, min(codes[c], LAST_CODE)]))
                if k:
                    value = np.intp(slots[locate(slots, key, _VALUE_MASK)] & _VALUE_MASK)
                    if not value:  # No longer string is commoner than its beginning.
                        break
                    out[2 * k - 1, i], out[2 * k, i] = value & 15, value >> 4 & 15
                    if k == 1:
                        out[0, i] = value >> 8
