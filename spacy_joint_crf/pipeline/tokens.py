"""From the ends of words to a `Doc` whose tokens rebuild the text exactly."""

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..compiled.jit import kernel
from ..features.units import Units

START, END, HAS_SPACE, OPENS, FIRST_UNIT = range(5)
"""The rows of an array of tokens, unsigned as in spaCy. FIRST_UNIT is -1 for whitespace."""


def list_tokens(units: Units, closes: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """The words that end at the units in `closes`, and the whitespace between them.

    As in spaCy, one space after a word belongs to that word. `opens` marks the code points at
    which sentences start.
    """
    tokens = np.empty((5, len(units.codes)), np.uint64)
    return tokens[:, : write_tokens(units.codes, units.starts, units.ends, closes, opens, tokens)]


def token_texts(text: str, tokens: np.ndarray) -> list[str]:
    text = str.__str__(text)  # The slices of a subclass may keep its type, which spaCy refuses.
    starts, ends = tokens[:HAS_SPACE].tolist()
    return [text[start:end] for start, end in zip(starts, ends)]  # noqa: B905


def make_doc(vocab: Vocab, text: str, tokens: np.ndarray) -> Doc:
    doc = Doc(vocab, token_texts(text, tokens), tokens[HAS_SPACE].tolist())
    return doc.from_array([SENT_START], tokens[OPENS])


@kernel
def write_tokens(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    closes: np.ndarray,
    opens: np.ndarray,
    out: np.ndarray,
) -> int:
    """`list_tokens`, into `out`. Return their number."""
    n = done = first = 0
    for i in range(len(starts) + 1):
        if i == first:
            upto = starts[i] if i < len(starts) else len(codes)
            if n > 0 and done < upto and codes[done] == 32:
                out[HAS_SPACE, n - 1] = 1
                done += 1
            if done < upto:
                out[START, n], out[END, n], out[HAS_SPACE, n] = done, upto, 0
                out[OPENS, n], out[FIRST_UNIT, n] = -1 if n else 1, -1
                n += 1
        if i < len(starts) and closes[i]:
            out[START, n], out[END, n], out[HAS_SPACE, n] = starts[first], ends[i], 0
            out[OPENS, n], out[FIRST_UNIT, n] = 1 if n == 0 or opens[starts[first]] else -1, first
            n, done, first = n + 1, ends[i], i + 1
    return n
