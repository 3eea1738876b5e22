"""The rule-based Chinese sentence splitter.

A sentence ends at a line break, or at a run of end marks with the closing quotes and brackets
that follow it. An end mark ends nothing inside a URL or a short 《title》, or before a comma.
"""

from functools import cache

import numpy as np

from ..compiled.jit import kernel
from .characters import KIND, LINE_BREAK, SPACE, character_table, encode
from .rules import JOIN

_NONE, _END, _CLOSE, _QUOTE, _GOES_ON, _TITLE_OPEN, _TITLE_CLOSE, _SPACE, _LINE_BREAK = range(9)
_LONGEST_TITLE = 40


@cache
def sentence_roles() -> np.ndarray:
    kinds = character_table()[KIND, :0x10000]
    roles = np.zeros(0x10000, np.uint8)
    roles[kinds == SPACE] = _SPACE
    roles[kinds == LINE_BREAK] = _LINE_BREAK
    marks = {_END: "。｡！？!?", _CLOSE: "”’」』）)】〕]］〉…", _QUOTE: '"＂'}
    marks |= {_GOES_ON: ",;:，；：、", _TITLE_OPEN: "《", _TITLE_CLOSE: "》"}
    for role, characters in marks.items():
        roles[encode(characters)] = role
    return roles


def find_sentences(codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Whether a sentence other than the first starts at each code point."""
    opens = np.zeros(len(codes), np.bool_)
    split_sentences(codes, sentence_roles(), gaps, opens)
    return opens


@kernel
def split_sentences(
    codes: np.ndarray, roles: np.ndarray, gaps: np.ndarray, opens: np.ndarray
) -> None:
    """`find_sentences`, into the zeros of `opens`."""
    begun = ended = new_line = quoted = False
    title_end = 0
    for i in range(len(codes)):
        role = roles[codes[i]] if codes[i] < len(roles) else np.uint8(_NONE)
        if role == _LINE_BREAK:
            new_line, quoted, title_end = True, False, 0
        if role >= _SPACE or gaps[i] == JOIN:
            continue
        ended = ended and role != _GOES_ON
        closes = role == _END or role == _CLOSE or role == _TITLE_CLOSE
        if new_line or (ended and not (closes or (role == _QUOTE and quoted))):
            opens[i] = begun
            ended = new_line = False
        begun = True
        if role == _END:
            ended = i >= title_end
        elif role == _QUOTE:
            quoted = not quoted
        elif role == _TITLE_OPEN:
            for j in range(i + 1, len(codes)):
                if j > i + _LONGEST_TITLE or codes[j] == 10:
                    break
                if codes[j] == codes[i] + 1:
                    title_end = j
                    break
