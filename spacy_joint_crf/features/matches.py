"""Attribute columns that say how a lexicon matches at each unit.

The best path covers a sequence with entries so that their frequencies have the highest product,
as a dictionary segmenter would. Without frequencies it is the cover with the fewest pieces.
"""

import math

import numpy as np

from ..compiled.jit import kernel
from .hashing import SEED, chance
from .lexicon import (
    IS_ENTRY,
    IS_PREFIX,
    MAX_WEIGHT,
    TAG_SHIFT,
    WEIGHT_SHIFT,
    extend,
    fetch_prefixes,
    look_up,
)

COLUMNS = (
    "begin",  # the set of lengths of the entries of two or more units that begin here
    "end",  # ... that end here
    "inside",  # ... that continue through here
    "begin_tag",  # the tag of the longest of them that begins here
    "end_tag",
    "begin_word",  # that entry itself
    "end_word",
    "own_tag",  # the tag of the entry that is exactly this unit
    "own_freq",
    "path",  # where this unit lies in its piece of the best path, and the piece's length
    "place",  # the same without the length: alone, first, middle or last
    "tag",  # the tag of that piece
    "freq",
    "word",
)
(_BEGIN, _END, _INSIDE, _BEGIN_TAG, _END_TAG, _BEGIN_WORD, _END_WORD) = range(7)
(_OWN_TAG, _OWN_FREQ, _PATH, _PLACE, _TAG, _FREQ, _WORD) = range(7, 14)
_LONGEST = 5  # longer entries count as this long
_PIECE_COST = 54  # the weight of the whole corpus that the frequencies come from
_FREQ_STEP = 6  # frequencies are told apart by factors of e**2


def frequency_weight(frequency: float) -> int:
    """An entry's weight in a lexicon whose matches are features."""
    return min(round(3 * math.log(max(frequency, 1))), _PIECE_COST - 1)


@kernel
def _are_han(a: int, b: int) -> bool:
    return 0x3400 <= a <= 0x9FFF and 0x3400 <= b <= 0x9FFF


@kernel
def match(
    slots: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    bridges: bool,
    dropout: float,
    salt: int,
    best: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write COLUMNS into the zeros of `out`, hiding a random share of the entries.

    bridges: a space between two Chinese characters only parts tokens, and an entry may span it.
    """
    # best[:, i] is the cost of the best path from unit i on, and its first piece's last unit,
    # value and key.
    for s in range(len(bounds) - 1):
        first, end = bounds[s], bounds[s + 1]
        fetch_prefixes(slots, codes, table, starts[first:end], ends[end - 1])
        for i in range(end - 1, first - 1, -1):
            best[0, i], best[1, i] = best[0, i + 1] + _PIECE_COST + 1, i
            key, j = SEED, i
            for c in range(starts[i], ends[end - 1]):
                if c < starts[j] and bridges and _are_han(codes[ends[j - 1] - 1], codes[starts[j]]):
                    continue
                key = extend(key, table, codes[c])
                value = look_up(slots, key)
                if c + 1 == ends[j]:
                    if value & IS_ENTRY and (dropout == 0.0 or chance(key, salt + s) >= dropout):
                        weight, tag = value >> WEIGHT_SHIFT & MAX_WEIGHT, 1 + (value >> TAG_SHIFT)
                        cost = best[0, j + 1] + _PIECE_COST - weight
                        if cost <= best[0, i]:
                            best[0, i], best[1, i], best[2, i], best[3, i] = cost, j, value, key
                        if j == i:
                            out[_OWN_TAG, i], out[_OWN_FREQ, i] = tag, 1 + weight // _FREQ_STEP
                        else:
                            bit = np.uint64(1 << (j - i if j - i < _LONGEST else _LONGEST - 1))
                            out[_BEGIN, i] |= bit
                            out[_END, j] |= bit
                            for k in range(i + 1, j):
                                out[_INSIDE, k] |= bit
                            out[_BEGIN_TAG, i] = out[_END_TAG, j] = tag
                            out[_BEGIN_WORD, i] = out[_END_WORD, j] = key
                    j += 1
                if not value & IS_PREFIX:
                    break
        i = first
        while i < end:
            last, value = best[1, i], best[2, i]
            for k in range(i, last + 1):
                place = (k > i) + 2 * (k < last)
                out[_PLACE, k] = place
                out[_PATH, k] = place + 4 * (last - i if last - i < _LONGEST else _LONGEST - 1)
                if value:
                    out[_TAG, k], out[_WORD, k] = 1 + (value >> TAG_SHIFT), best[3, i]
                    out[_FREQ, k] = 1 + (value >> WEIGHT_SHIFT & MAX_WEIGHT) // _FREQ_STEP
            i = last + 1
