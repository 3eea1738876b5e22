"""The text of some `Doc`s. `Doc.text` makes a `Token` and decodes a string for every word."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from spacy.strings import StringStore
from spacy.tokens import Doc

_MOST_WORDS = 2**14
_LONGEST = 32
# Words without and with a space, by ORTH: a hash that is the same in every vocabulary.
_written: tuple[dict[int, str], ...] = {}, {}


def joined_text(docs: Sequence[Doc], orths: np.ndarray, spaces: np.ndarray) -> str:
    """The texts with a line break between them, given ORTH and SPACY of all their tokens."""
    tokens, words = zip(orths.tolist(), spaces.tolist(), strict=True), []
    for doc in docs:
        strings = doc.vocab.strings
        words += [
            _written[space].get(orth) or _write(strings, orth, space)
            for orth, space in islice(tokens, len(doc))
        ]
        words.append("\n")
    return "".join(words[:-1])


def _write(strings: StringStore, orth: int, space: int) -> str:
    known, word = _written[space], strings[orth] + " " * space
    if len(known) >= _MOST_WORDS:
        known.clear()
    if len(word) <= _LONGEST:
        known[orth] = word
    return word
