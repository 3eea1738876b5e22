"""What is known about each code point, as rows of one table that kernels index."""

from codecs import utf_32_le_encode
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
import regex

# Planes 0 to 3 hold every script and emoji. Anything above reads the last entry.
LAST_CODE = 0x3FFFF

HAN = regex.compile(r"\p{Han}")

# The rows of the table.
FOLDED = 0  # half-width and simplified
NORM = 1  # folded, lower case, and every digit 0
KIND = 2  # for the text rules
TYPE = 3  # punctuation, alphabet, date, number or other
SHAPE = 4  # digit, lower case, upper case or other
UPPER = 5
RADICAL = 6
CONSTANT = 7  # the same for all, so that its hash over a word tells the length

# Values of KIND. MARK is whatever may belong to a grapheme cluster of several code points.
OTHER, LETTER, DIGIT, PUNCTUATION, MARK, CONTROL, SPACE, LINE_BREAK = range(8)

_ALPHABET = r"[\p{L}&&[\p{Latin}\p{Greek}\p{Cyrillic}]]"
_CLUSTERING = "Extend ZWJ SpacingMark Prepend Regional_Indicator L V T"
_CLASSES = {
    KIND: {
        LETTER: _ALPHABET,
        DIGIT: r"\p{Nd}",
        PUNCTUATION: r"[\p{P}\p{S}]",
        CONTROL: r"[\p{Cc}\p{Cf}]",
        MARK: "[" + "".join(rf"\p{{GCB={name}}}" for name in _CLUSTERING.split()) + "]",
        SPACE: r"[\s\x1c-\x1f]",  # as `str.isspace`
        LINE_BREAK: r"[\n\r\v\f\x85\u2028\u2029]",
    },
    TYPE: {
        1: r"[\p{P}\p{S}]",
        2: _ALPHABET,
        3: "[年月日时分秒]",
        4: r"[\p{Nd}〇○零一二两三四五六七八九十百千万亿]",
    },
    SHAPE: {1: r"\p{Nd}", 2: r"\p{Ll}", 3: r"\p{Lu}"},
    UPPER: {1: r"\p{Lu}"},
}


def encode(text: str) -> np.ndarray:
    """The code points of a text. The array is writable, which numba recognises sooner."""
    try:
        return np.frombuffer(bytearray(utf_32_le_encode(text)[0]), np.uint32)
    except UnicodeEncodeError as error:
        raise ValueError(
            f"The text has a lone surrogate, U+{ord(text[error.start]):04X}, at offset "
            f"{error.start}. It is half of a character, left by cutting or wrongly decoding a "
            "string. Remove it with text.encode('utf8', 'replace').decode('utf8')."
        ) from None


def translate(text: str, row: int) -> str:
    """The text as the row FOLDED or NORM spells it. Its length stays the same."""
    codes = encode(text)
    codes = np.where(codes < LAST_CODE, character_table()[row].take(codes, mode="clip"), codes)
    return codes.tobytes().decode("utf-32-le")


def _data_lines(name: str) -> list[str]:
    return (files(__package__) / "data" / name).read_text(encoding="utf8").split()


@cache
def character_table() -> np.ndarray:
    """uint32 (rows, LAST_CODE + 1)."""
    table = np.zeros((CONSTANT + 1, LAST_CODE + 1), np.uint32)
    # Planes 2 and 3 are all ideographs, which belong to none of the classes.
    everything = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")

    def runs(pattern: str) -> Iterator[slice]:
        return (slice(*run.span()) for run in regex.finditer(f"(?V1){pattern}+", everything))

    for row, classes in _CLASSES.items():
        for value, pattern in classes.items():
            for run in runs(pattern):
                table[row, run] = value
    table[KIND, LAST_CODE] = MARK  # Plane 14 has emoji tags and variation selectors.
    for radical, characters in enumerate(_data_lines("radicals.txt"), 1):
        table[RADICAL, encode(characters)] = radical

    folded = table[FOLDED]
    folded[:] = np.arange(LAST_CODE + 1)
    folded[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)
    traditional, simplified = encode("".join(_data_lines("simplified.txt"))).reshape(-1, 2).T
    folded[traditional] = simplified
    folded[encode("「」『』﹁﹂‧・〇")] = encode("“”‘’“”··○")

    table[NORM] = folded
    for code in np.flatnonzero(table[UPPER]):
        table[NORM, code] = ord(chr(folded[code]).lower()[0])
    table[NORM, table[KIND] == DIGIT] = ord("0")
    for row in (TYPE, RADICAL):
        table[row] = table[row, folded]
    return table
