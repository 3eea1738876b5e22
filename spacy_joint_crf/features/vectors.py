"""Word vectors and word clusters that users bring."""

import re
from collections.abc import Container
from pathlib import Path

import numpy as np
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ..textfiles import FileError, read_lines

MOST_VECTORS = 200_000
"""Every component carries the vectors that it starts from, and sources list the commonest first."""

_BITS = re.compile("[01]+")
_SEPARATOR = re.compile("[ \t]+")


def read_vectors(path: str | Path, seen: Container[str] = ()) -> tuple[list[str], np.ndarray]:
    """A word2vec or GloVe text file: its first MOST_VECTORS words, and any others in `seen`."""
    words: list[str] = []
    rows: list[np.ndarray] = []
    size = 0
    for number, line in enumerate(read_lines(path), 1):
        text = line.strip(" \t")
        if not text.strip() or not _is_wanted(text.split(None, 1)[0], len(rows), seen):
            continue
        fields = _SEPARATOR.split(text)
        if not size and len(fields) == 2 and all(map(str.isdecimal, fields)):
            size = int(fields[1])
            continue
        if line[0].isspace() and size in (0, len(fields)) and _numbers(fields) is not None:
            continue  # The word is whitespace, which jieba gives as a token.
        size = size or len(fields) - 1
        if not 0 < size < len(fields) or (row := _numbers(fields[-size:])) is None:
            raise FileError(path, number, f"expected a word and {size or 'some'} numbers")
        words.append(" ".join(fields[:-size]))
        rows.append(row)
    if not rows:
        raise FileError(path, None, "there are no vectors in it")
    return words, np.array(rows)


def _is_wanted(word: str, rank: int, seen: Container[str]) -> bool:
    """`seen` is in lower case."""
    return rank < MOST_VECTORS or word.lower() in seen


def _numbers(fields: list[str]) -> np.ndarray | None:
    try:
        row = np.array(fields, np.float32)
    except ValueError:
        return None
    return row if np.isfinite(row).all() else None


def vocab_vectors(vocab: Vocab, seen: Container[str]) -> tuple[list[str], np.ndarray]:
    """A pipeline's first MOST_VECTORS vectors, and those of any other words that are `seen`."""
    rows = {
        vocab.strings[key]: row
        for k, (key, row) in enumerate(vocab.vectors.key2row.items())
        if key in vocab.strings and _is_wanted(vocab.strings[key], k, seen)
    }
    return list(rows), to_numpy(vocab.vectors.data)[list(rows.values())]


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
