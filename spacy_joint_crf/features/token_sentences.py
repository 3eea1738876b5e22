"""Sentences among tokens: those that are set, and by rule where a `Doc` leaves them undecided.

The rule is that of `sentences`, with one code point to stand for each token. So a mark inside a
token ends nothing, and a full stop that is a token of its own ends a sentence.
"""

from collections.abc import Sequence

import numpy as np
from spacy.attrs import IS_DIGIT, IS_STOP, IS_TITLE, SENT_START
from spacy.tokens import Doc

from .characters import KIND, LAST_CODE, LINE_BREAK, character_table
from .sentences import find_sentences
from .units import Units, doc_slices, token_array

_MARKS = [ord(mark) for mark in "!?"]
_GOES_ON = [ord(mark) for mark in ",;:，；："]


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
    undecided = ~opens & (token_array(units.docs, SENT_START)[units.positions] == 0)
    if undecided.any():
        opens |= undecided & _by_rule(units, opens, wrapped)
    return opens


def _by_rule(units: Units, opens: np.ndarray, wrapped: bool) -> np.ndarray:
    firsts, lasts = units.codes[units.starts], units.codes[units.ends - 1]
    single = units.ends - units.starts == 1
    stops, marks = single & (firsts == ord(".")), np.isin(firsts, _MARKS) & np.isin(lasts, _MARKS)
    feeds = units.codes == ord("\n")
    breaks = character_table()[KIND, np.minimum(units.codes, LAST_CODE)] == LINE_BREAK
    count = np.append(0, np.cumsum(feeds if wrapped else breaks))
    lines = count[units.starts] - count[np.append(0, units.ends[:-1])] > wrapped
    codes = np.empty((len(units), 2), units.codes.dtype)
    codes[:, 0] = np.where(opens | lines, ord("\n"), ord(" "))
    codes[:, 1] = np.where(stops | marks, ord("!"), np.where(single, firsts, ord("x")))
    attached = units.starts == np.roll(units.ends, 1)
    codes[attached & (codes[:, 1] == ord("'")), 1] = ord("’")
    found = find_sentences(codes.ravel(), np.zeros(codes.size, np.int8))[1::2]
    # "Why?" he asked.
    lower = (firsts >= ord("a")) & (firsts <= ord("z")) & ~np.roll(stops, 1)
    found &= ~np.isin(firsts, _GOES_ON) & ~(lower & wrapped)
    flags = token_array(units.docs, [IS_DIGIT, IS_STOP, IS_TITLE])[units.positions]
    is_number, is_common, is_title = flags.astype(bool).T
    # An abbreviation keeps its stop: "in the U.S. He", "at 5 p.m. Then", but not "Dr. Who".
    before_name = (
        is_title & (units.ends - units.starts > 2) & (units.codes[units.ends - 2] >= ord("a"))
    )
    found |= np.roll((lasts == ord(".")) & ~single & ~before_name, 1) & is_common & is_title
    # "1. Open the box."
    found &= ~(np.roll(is_number & (opens | lines | found), 2) & np.roll(stops, 1))
    return lines | found
