"""Sentences among tokens: those that are set, and by rule where a `Doc` leaves them undecided.

The rule is that of `sentences`, with one code point to stand for each token. So a mark inside a
token ends nothing, and a full stop that is a token of its own ends a sentence.
"""

from collections.abc import Sequence

import numpy as np
from spacy.attrs import ENT_IOB, IS_DIGIT, IS_LOWER, IS_STOP, IS_TITLE, LOWER, SENT_START
from spacy.pipeline import Sentencizer
from spacy.strings import hash_string
from spacy.tokens import Doc

from ..gold import INSIDE
from .characters import KIND, LAST_CODE, LINE_BREAK, character_table
from .sentences import find_sentences
from .units import Units, doc_slices, token_array

_MARKS = [ord(mark) for mark in "!?"]
_OTHER_MARKS = [ord(mark) for mark in Sentencizer.default_punct_chars]  # such as Hindi's ।
_QUOTES = [ord(mark) for mark in "“‘»«"]
# spaCy's English tokenizer splits the full stop off these.
_ABBREVIATED = "al approx art cf ch dept eq etc fig figs no nos pp ref sec vol"
_ABBREVIATIONS = np.array([hash_string(word) for word in _ABBREVIATED.split()], np.uint64)


def number_sentences(docs: Sequence[Doc]) -> np.ndarray:
    """For each token, which of the sentences that are set it is in, counting from 1."""
    opens = token_array(docs, SENT_START) == 1
    opens[[rows.start for doc, rows in doc_slices(docs) if len(doc)]] = True
    return opens.cumsum()


def given_starts(units: Units) -> np.ndarray:
    """Whether each unit is the first word of a sentence that is set."""
    numbers = number_sentences(units.docs)[units.positions]
    return numbers != np.append(0, numbers[:-1])


def sentence_starts(units: Units, *, wrapped: bool) -> np.ndarray:
    """Whether each unit starts a sentence.

    wrapped: a line break may fall inside a sentence, and only an empty line ends one.
    """
    opens = given_starts(units)
    starts, entities = token_array(units.docs, [SENT_START, ENT_IOB])[units.positions].T
    undecided = ~opens & (starts == 0) & (entities != INSIDE)
    if undecided.any():
        opens |= undecided & _by_rule(units, opens, wrapped)
    return opens


def _by_rule(units: Units, opens: np.ndarray, wrapped: bool) -> np.ndarray:
    firsts, lasts = units.codes[units.starts], units.codes[units.ends - 1]
    single = units.ends - units.starts == 1
    stops, marks = single & (firsts == ord(".")), np.isin(firsts, _MARKS) & np.isin(lasts, _MARKS)
    marks |= wrapped & single & np.isin(firsts, _OTHER_MARKS)
    lines = _line_breaks(units) > wrapped
    codes = np.empty((len(units), 2), units.codes.dtype)
    codes[:, 0] = np.where(opens | lines, ord("\n"), ord(" "))
    codes[:, 1] = np.where(stops | marks, ord("!"), np.where(single, firsts, ord("x")))
    attached = units.starts == np.roll(units.ends, 1)
    # These quotes open or close by language, but one that opens touches the next word.
    closes = np.isin(codes[:, 1], _QUOTES) & ~np.roll(attached, -1) & wrapped
    closes &= attached | (firsts == ord("»"))
    codes[closes | (attached & (codes[:, 1] == ord("'"))), 1] = ord("’")
    found = find_sentences(codes.ravel(), np.zeros(codes.size, np.int8))[1::2]
    table = token_array(units.docs, [LOWER, IS_DIGIT, IS_STOP, IS_TITLE, IS_LOWER])[
        units.positions
    ].T
    is_number, is_common, is_title, is_lower = table[1:].astype(bool)
    lower = np.where(firsts < 128, (firsts >= ord("a")) & (firsts <= ord("z")), is_lower)
    after_stop = np.roll(stops, 1)
    # "Why?" he asked.
    found &= ~(lower & ~after_stop & wrapped)
    # "Fig. 3a", "et al. in"
    numeral = (firsts >= ord("0")) & (firsts <= ord("9"))
    found &= ~(np.roll(np.isin(table[0], _ABBREVIATIONS), 2) & after_stop & (lower | numeral))
    # An abbreviation keeps its stop: "in the U.S. He", "at 5 p.m. Then", but not "Dr. Who".
    before_name = (
        is_title & (units.ends - units.starts > 2) & (units.codes[units.ends - 2] >= ord("a"))
    )
    found |= np.roll((lasts == ord(".")) & ~single & ~before_name, 1) & is_common & is_title
    # "1. Open the box."
    found &= ~(np.roll(is_number & (opens | lines | found), 2) & after_stop)
    return lines | found


def _line_breaks(units: Units) -> np.ndarray:
    """How many come before each unit. CRLF is one, and a paragraph separator two."""
    codes = units.codes
    breaks = character_table()[KIND, np.minimum(codes, LAST_CODE)] == LINE_BREAK
    breaks[:-1] &= (codes[:-1] != ord("\r")) | (codes[1:] != ord("\n"))
    count = np.append(0, np.cumsum(breaks) + np.cumsum(codes == 0x2029))
    return count[units.starts] - count[np.append(0, units.ends[:-1])]
