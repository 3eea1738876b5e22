"""Segmented text, a paragraph to a line: all the words (SIGHAN), or only some boundaries."""

import re
from collections.abc import Iterator

from spacy.tokens import Doc

from ..gold import UNSEGMENTED
from .documents import Word, build_doc, characters
from .source import Source
from .spacing import add_spaces, mark_characters

_INNER_SPACE = re.compile("(?<=.)␣(?=.)")
_PIECE = re.compile(r"\{(?P<word>(?:\\.|[^\\{}|])+)\}|(?P<text>(?:\\.|[^\\{}|])+)|\||(?P<stray>.)")


def escape_spaces(word: str) -> str:
    """Where spaces separate words, the open box stands for one inside a word: `Nova␣Pad`."""
    return "␣".join(word.split())


def unescape_spaces(word: str) -> str:
    return _INNER_SPACE.sub(" ", word)


def read_words(source: Source) -> list[Doc]:
    docs = []
    for _, line in source.filled_lines():
        words = [Word(unescape_spaces(text)) for text in line.split()]
        add_spaces(words, source.chinese)
        docs.append(build_doc(source.nlp.vocab, words))
    if source.chinese:
        mark_characters(source, docs)
    return docs


def read_boundaries(source: Source) -> Iterator[Doc]:
    """Read raw text in which `|` marks a known boundary and `{...}` a known word."""
    for number, line in source.filled_lines():
        words: list[Word] = []
        unknown = []
        if not set("{|") & set(line):
            source.note("lines with no half-width { or |, which teach nothing", f"line {number}")
        for piece in _PIECE.finditer(line.strip()):
            if stray := piece["stray"]:
                cause = f"stray {stray} in column {piece.start() + 1}: as text, write it \\{stray}"
                raise source.error(number, cause)
            text = re.sub(r"\\(.)", r"\1", piece["word"] or piece["text"] or "")
            if words:
                words[-1].after += text.removesuffix(text.lstrip())
            if not (text := text.lstrip()):
                continue
            if piece["word"]:
                words.append(Word(text.rstrip(), text.removeprefix(text.rstrip())))
            else:
                start = len(words)
                words.extend(characters(text))
                unknown.append((start, len(words)))
        if words:
            doc = build_doc(source.nlp.vocab, words)
            starts = [token.i for token in doc if not token.is_space]
            doc.spans[UNSEGMENTED] = [doc[starts[a] : starts[b - 1] + 1] for a, b in unknown]
            yield doc
