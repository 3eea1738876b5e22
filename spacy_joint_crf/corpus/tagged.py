"""`word/tag` text, a paragraph to a line."""

import re
from collections.abc import Iterator

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc

from .documents import Word, build_doc
from .source import Source
from .spacing import add_spaces
from .words import unescape_spaces

NO_TAG = "_"

TAGGED_WORD = re.compile(r"(.+)/([^/]+|/)")
"""The last slash comes before the tag, unless it is the tag, as it can be in UD Chinese."""


def read_tagged(source: Source) -> Iterator[Doc]:
    lines = [
        [parse_word(source, number, item) for item in line.split()]
        for number, line in source.filled_lines()
    ]
    universal = all(word.tag in UNIVERSAL_TAGS for words in lines for word in words if word.tag)
    for words in lines:
        if universal:
            for word in words:
                word.pos = word.tag
        add_spaces(words, source.chinese)
        yield build_doc(source.nlp.vocab, words)


def parse_word(source: Source, line: int, item: str) -> Word:
    match = TAGGED_WORD.fullmatch(item)
    if match is None:
        raise source.error(line, f"expected word/tag, found {item[:40]!r}")
    return Word(unescape_spaces(match[1]), tag=None if match[2] == NO_TAG else match[2])
