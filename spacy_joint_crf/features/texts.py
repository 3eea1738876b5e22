"""The text of some `Doc`s. `Doc.text` makes a `Token` and decodes a string for every word."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc, Token

_MOST_WORDS = 2**14
_LONGEST = 32
# ORTH is a hash of the word alone, so a key means the same in every vocabulary and memory zone.
_written: dict[int, str] = {}


def joined_text(docs: Sequence[Doc], orths: np.ndarray, spaces: np.ndarray) -> str:
    """The texts with a line break between them, given ORTH and SPACY of all their tokens."""
    keys, known, texts = iter((orths + orths + spaces).tolist()), _written.get, []
    for doc in docs:
        own = zip(range(len(doc)), keys, strict=False)
        texts.append("".join([known(key) or _write(key, doc[t]) for t, key in own]))
    return "\n".join(texts)


def _write(key: int, token: Token) -> str:
    if len(_written) >= _MOST_WORDS:
        _written.clear()
    if len(text := token.text_with_ws) <= _LONGEST:
        _written[key] = text
    return text
