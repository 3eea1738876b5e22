"""Character vectors from a tagged word list.

A dictionary knows which characters end place names or spell foreign ones, where a small corpus
has seen few of them. A character is described by its places in the entries of each tag, and by
its neighbours in entries.
"""

from collections.abc import Sequence

import numpy as np

from .characters import LAST_CODE, NORM, character_table, encode
from .lexicon import Entry

_MIN_COUNT = 3
_NEIGHBOURS = 300  # the commonest characters, which are counted as neighbours
_NEIGHBOUR_WEIGHT = 0.4


def character_vectors(entries: Sequence[Entry]) -> tuple[list[str], np.ndarray]:
    """The characters that the entries use often enough, and a long vector for each."""
    codes = np.minimum(encode("".join(entry.word for entry in entries)), LAST_CODE)
    known, rows, counts = np.unique(
        character_table()[NORM, codes], return_inverse=True, return_counts=True
    )
    lengths = np.array([len(entry.word) for entry in entries])
    tags = np.unique([entry.tag for entry in entries], return_inverse=True)[1].repeat(lengths)
    is_last = np.zeros(len(codes), bool)
    is_last[lengths.cumsum() - 1] = True
    is_first = np.roll(is_last, 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[rows]

    def association(columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """How much more often than by chance each character has each column, smoothed."""
        width = columns[wanted].max(initial=0) + 1
        cells = np.bincount(rows[wanted] * width + columns[wanted], minlength=len(known) * width)
        table = cells.reshape(-1, width).astype(np.float32)
        expected = table.sum(1, keepdims=True) * table.sum(0) / (table.sum() or 1)
        return np.log((table + 1) / (expected + 1))

    blocks = [association(4 * tags + 2 * is_first + is_last, np.ones_like(is_last))]
    for shift, at_edge in ((1, is_first), (-1, is_last)):
        neighbours = np.roll(ranks, shift)
        blocks.append(
            _NEIGHBOUR_WEIGHT * association(neighbours, ~at_edge & (neighbours < _NEIGHBOURS))
        )
    kept = counts >= _MIN_COUNT
    return list(map(chr, known[kept].tolist())), np.hstack(blocks)[kept]
