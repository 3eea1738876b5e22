"""Files of word vectors and word clusters."""

import re
from pathlib import Path

import numpy as np

from ..textfiles import FileError, read_lines

_BITS = re.compile("[01]+")
_SEPARATOR = re.compile("[ \t]+")


def read_vectors(path: str | Path) -> tuple[list[str], np.ndarray]:
    """A word2vec or GloVe text file."""
    words: list[str] = []
    rows: list[np.ndarray] = []
    for number, line in enumerate(read_lines(path), 1):
        fields = _SEPARATOR.split(line.strip(" \t"))
        is_header = not rows and len(fields) == 2 and all(map(str.isdecimal, fields))
        if is_header or not line.strip():
            continue
        size = len(rows[0]) if rows else len(fields) - 1
        try:
            row = np.array(fields[-size:], np.float32)
        except ValueError:
            row = np.zeros(0, np.float32)
        if not 0 < len(row) == size < len(fields) or not np.isfinite(row).all():
            raise FileError(path, number, f"expected a word and {size or 'some'} numbers")
        words.append(" ".join(fields[:-size]))
        rows.append(row)
    if not rows:
        raise FileError(path, None, "there are no vectors in it")
    return words, np.array(rows)


def read_clusters(path: str | Path) -> dict[str, str]:
    """A Brown cluster file, with lines of a bit path, a word and perhaps a count."""
    counted = []
    filled = ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())
    for k, (number, line) in enumerate(filled):
        fields = line.strip().split("\t") if "\t" in line else line.split()
        if len(fields) in (2, 3) and _BITS.fullmatch(fields[0]):
            count = int(fields[2]) if fields[2:] and fields[2].isdecimal() else 0
            counted.append((count, fields[1], fields[0]))
        elif k:  # The first line may be a title.
            raise FileError(
                path, number, "expected a path of 0s and 1s, a word and perhaps a count"
            )
    if not counted:
        raise FileError(path, None, "there are no clusters in it")
    # The commonest spelling comes first, and speaks for those that differ only in case.
    return {word: bits for _, word, bits in sorted(counted, key=lambda item: -item[0])}
