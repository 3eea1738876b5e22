"""The commonest short strings of a text, and how many different characters stand next to each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..features.variety import LONGEST
from .rawtext import EDGE, FIRST, RARE, Stream

_BLOCK = 1 << 21
_MOST_COUNTED = 4_000_000
_BITS = 16  # for each character of a string's key
_SKETCH = 64  # A string's neighbours each set one of this many bits, so memory does not grow.


def write_variety(path: Path, characters: Stream, min_count: int, limit: int) -> int:
    """Write up to `limit` strings of each length, and return their number."""
    written = 0
    with path.open("w", encoding="utf8") as file:
        for length in range(1, LONGEST + 1):
            keys = _commonest(characters, length, min_count, limit)
            for key, *figures in zip(
                keys.tolist(), *_measure(characters, length, keys), strict=True
            ):
                numbers = (key >> _BITS * k & 2**_BITS - 1 for k in range(length))
                string = "".join(characters.units[number - FIRST] for number in numbers)
                print(string, *figures, sep="\t", file=file)
            written += len(keys)
    return written


def _strings(characters: Stream, length: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a block at a time, each string's key, and the characters before and after it."""
    for start in range(0, len(characters), _BLOCK):
        numbers = characters.read(start - 1, min(start + _BLOCK, len(characters)) + length)
        numbers = np.where(numbers < 2**_BITS, numbers, RARE).astype(np.uint64)
        windows = np.lib.stride_tricks.sliding_window_view(numbers, length + 2)
        windows = windows[(windows[:, 1:-1] >= FIRST).all(1)]
        keys = windows[:, 1:-1] @ (1 << _BITS * np.arange(length, dtype=np.uint64))
        yield keys, windows[:, [0, -1]].T


def _commonest(characters: Stream, length: int, min_count: int, limit: int) -> np.ndarray:
    """Sorted keys. In a long text, strings that are rare so far are forgotten on the way."""

    def top(size: int) -> np.ndarray:
        return np.sort(np.argsort(-counts, kind="stable")[:size])

    keys, counts = np.zeros(0, np.uint64), np.zeros(0)
    for more, _ in _strings(characters, length):
        kept = top(max(_MOST_COUNTED, 2 * limit))
        keys, which = np.unique(np.append(keys[kept], more), return_inverse=True)
        counts = np.bincount(which, np.append(counts[kept], np.ones(len(more))))
    kept = top(limit)
    return keys[kept][counts[kept] >= min_count]


def _measure(characters: Stream, length: int, keys: np.ndarray) -> list[list[int]]:
    """The strings' counts, and their left and right varieties.

    Punctuation and the edge of a line count as another neighbour each time.
    """
    is_edge = np.array([False] * FIRST + [not unit.isalnum() for unit in characters.units])
    is_edge[EDGE] = True
    counts, edges = np.zeros(len(keys), np.int64), np.zeros((2, len(keys)), np.int64)
    sketches = np.zeros((2, len(keys)), np.uint64)
    for found, sides in _strings(characters, length) if len(keys) else ():
        rows = keys[:-1].searchsorted(found)
        is_kept = keys[rows] == found
        rows, sides = rows[is_kept], sides[:, is_kept]
        np.add.at(counts, rows, 1)
        for side, neighbours in enumerate(sides):
            at_edge = is_edge[neighbours]
            np.add.at(edges[side], rows[at_edge], 1)
            np.bitwise_or.at(sketches[side], rows[~at_edge], 1 << neighbours[~at_edge] % _SKETCH)
    # Linear counting: n neighbours leave a share exp(-n / bits) of the bits unset.
    unset = np.maximum(_SKETCH - np.bitwise_count(sketches), 0.5) / _SKETCH
    varieties = np.rint(-_SKETCH * np.log(unset, dtype=np.float64)).astype(np.int64) + edges
    return [counts.tolist(), *varieties.tolist()]
