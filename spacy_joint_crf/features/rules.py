"""Where a word boundary may not fall, and where one must, whatever a model says.

The rules read the text as written. Letters and digits may be full-width, but a full-width comma
or colon is Chinese punctuation, which joins nothing.
"""

import numpy as np
import regex

from ..compiled.jit import kernel
from .characters import CONTROL, DIGIT, KIND, LAST_CODE, LETTER, MARK, OTHER, character_table

FREE, JOIN, BREAK = 0, 1, 2

_ALNUM = "0-9A-Za-z０-９Ａ-Ｚａ-ｚÀ-ÖØ-öø-ɏḀ-ỿ\u0300-\u036f"
_LETTER = "A-Za-zＡ-Ｚａ-ｚ"
_URL_PART = rf"{_ALNUM}\-._~:/?#@!$&*+,;=%|'"
_BRACKETED = rf"\([{_URL_PART}]{{0,200}}\) | \[[{_URL_PART}]{{0,200}}\]"
_URL_REST = rf"(?: [{_URL_PART}] | {_BRACKETED} )+ (?<![.:?!,;*'])"
_TOP_DOMAIN = rf"(?: com|org|net|edu|gov|cn|tw|hk|io ) (?![{_ALNUM}])"
_HOST = rf"(?: [{_ALNUM}\-]{{1,63}}+\. ){{1,8}}"
_ADDRESS = regex.compile(
    rf"""(?<![{_LETTER}]) [{_LETTER}][{_ALNUM}+\-]{{1,23}}+:// {_URL_REST}
    | (?<![{_ALNUM}])
      (?: [wWｗＷ]{{3}}\. {_URL_REST}
        | [{_ALNUM}_][{_ALNUM}_.%+'\-]{{0,63}}+ @ {_HOST} [{_ALNUM}\-]+
        | {_HOST} {_TOP_DOMAIN} (?: (?=[/?]|:\d) {_URL_REST} )?
      )""",
    regex.VERBOSE,
)
_CLUSTER = regex.compile(r"\X")
_FLAG = regex.compile(r"\p{Regional_Indicator}{2}")

_HAS_MARK, _MAY_HAVE_ADDRESS = 1, 2
_DOT, _WIDE_DOT, _COMMA, _SLASH, _AT, _SOFT_HYPHEN = map(ord, ".．,/@\xad")
_PERCENT, _WIDE_PERCENT, _PER_MILLE, _APOSTROPHE, _CURLY_APOSTROPHE = map(ord, "%％‰'’")


def find_gaps(text: str, codes: np.ndarray) -> np.ndarray:
    """FREE, JOIN or BREAK before each code point and after the last."""
    gaps = np.zeros(len(codes) + 1, np.int8)
    found = _join_words_and_numbers(codes, character_table(), gaps)
    if found & _MAY_HAVE_ADDRESS:
        for address in _ADDRESS.finditer(text):
            start, end = address.span()
            gaps[start + 1 : end] = JOIN
            gaps[start] = gaps[end] = BREAK
    if found & _HAS_MARK:
        # `\X` counts back over a run of flags at every step, so mask them to stay linear.
        for cluster in _CLUSTER.finditer(_FLAG.sub("⚑\ufe0f", text)):
            start, end = cluster.span()
            if end - start > 1 and cluster[0] != "\r\n":
                gaps[start + 1 : end] = JOIN
    return gaps


@kernel
def kind_at(codes: np.ndarray, table: np.ndarray, i: int) -> np.intp:
    if i >= len(codes):
        return np.intp(OTHER)
    return np.intp(table[KIND, codes[i] if codes[i] < LAST_CODE else LAST_CODE])


@kernel
def _join_words_and_numbers(codes: np.ndarray, table: np.ndarray, gaps: np.ndarray) -> int:
    """Fill in the common rules, and say which of the rare ones need a look."""
    found = digits = 0
    in_word = False  # a run of letters and digits that began with a letter, such as "mp3"
    for i in range(len(codes)):
        code, kind = codes[i], kind_at(codes, table, i)
        if kind == OTHER:
            in_word, digits = False, 0
            continue
        if kind == MARK:
            found |= _HAS_MARK
            continue
        is_inner = code == _APOSTROPHE or code == _CURLY_APOSTROPHE or code == _SOFT_HYPHEN
        if (in_word and kind <= DIGIT) or (digits > 0 and kind == DIGIT):
            gaps[i] = JOIN
        elif in_word and is_inner and kind_at(codes, table, i + 1) == LETTER:
            gaps[i] = gaps[i + 1] = JOIN
        elif kind >= CONTROL:
            gaps[i] = gaps[i + 1] = BREAK
        elif digits > 0 and (code == _PERCENT or code == _WIDE_PERCENT or code == _PER_MILLE):
            gaps[i] = JOIN
        elif digits > 0 and kind_at(codes, table, i + 1) == DIGIT:
            group = 1
            while group < 4 and kind_at(codes, table, i + 1 + group) == DIGIT:
                group += 1
            if code == _DOT or code == _WIDE_DOT or (code == _COMMA and digits <= 3 == group):
                gaps[i] = gaps[i + 1] = JOIN
        if (
            code == _AT
            or code == _SLASH
            or (code == _DOT and kind_at(codes, table, i + 1) == LETTER)
        ):
            found |= _MAY_HAVE_ADDRESS
        in_word = kind == LETTER or (in_word and kind == DIGIT)
        digits = digits + 1 if kind == DIGIT else 0
    gaps[0] = gaps[len(codes)] = BREAK
    return found
