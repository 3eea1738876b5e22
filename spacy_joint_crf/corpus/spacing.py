"""The whitespace between words: neither lost, nor giving Chinese word boundaries away."""

from collections.abc import Sequence
from itertools import pairwise

import regex
from spacy.attrs import SPACY
from spacy.tokens import Doc, Span

from ..features.characters import HAN
from ..gold import have_characters, mark_unsegmented, posing_as_words
from .documents import Word
from .source import Source

_ALPHANUMERIC_PAIR = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Nd}\p{Inherited}]{2}")


def needs_space(left: str, right: str, chinese: bool) -> bool:
    """Whether running text has a space between two words, where the corpus does not say."""
    if chinese:
        # Without one, two Latin words or numbers would read as a single one.
        return _ALPHANUMERIC_PAIR.match(left[-1] + right[0]) is not None
    return not left.isspace()


def add_spaces(words: Sequence[Word], chinese: bool) -> None:
    for left, right in pairwise(words):
        left.after = " " if needs_space(left.text, right.text, chinese) else ""


def copy_spaces(words: Sequence[Word], text: str) -> bool:
    """Give words the whitespace that they have in a text. Fail if they do not spell it."""
    text = text.strip()
    gaps = []
    end = 0
    for word in words:
        if not text.startswith(word.text, end):
            return False
        start = end = end + len(word.text)
        while end < len(text) and text[end].isspace():
            end += 1
        gaps.append(text[start:end])
    if end < len(text):
        return False
    for word, gap in zip(words, gaps, strict=True):
        word.after = gap
    return True


def mark_characters(source: Source, docs: Sequence[Doc]) -> None:
    """Mark Chinese texts as unsegmented if their tokens are characters that pose as words."""
    if unmarked := posing_as_words(docs):
        source.note("the tokens are characters, so the texts are marked as unsegmented")
        for doc in unmarked:
            mark_unsegmented(doc)


def repair_spaces(source: Source, docs: Sequence[Doc]) -> list[Doc]:
    """Remove the spaces from Chinese `Doc`s that have one after every word."""
    spaced = [_all_spaced(doc) for doc in docs]
    # Two or three words can be spaced by chance, so they follow the rest of the file.
    habit = 2 * sum(spaced) > len(docs)
    faulty = [
        doc.has_unknown_spaces or (suspect and (habit or len(doc) > 3))
        for doc, suspect in zip(docs, spaced, strict=True)
    ]
    characters = any(faulty) and have_characters(docs)
    repaired = []
    for number, (doc, is_faulty) in enumerate(zip(docs, faulty, strict=True), 1):
        if is_faulty:
            spaces = [
                needs_space(a.text, b.text, chinese=True)
                and not (characters and len(a) == len(b) == 1)
                for a, b in pairwise(doc)
            ]
            doc = with_spaces(doc, [*spaces, False])
            source.note(
                "texts whose spacing gave their word boundaries away, now without it",
                f"text {number}: {doc.text[:30]}",
            )
        repaired.append(doc)
    return repaired


def with_spaces(doc: Doc, spaces: list[bool]) -> Doc:
    """Copy a `Doc` and its annotation, with other trailing spaces."""
    copy = Doc(doc.vocab, words=[token.text for token in doc], spaces=spaces)
    attrs = [attr for attr in Doc._get_array_attrs() if attr != SPACY]
    copy.from_array(attrs, doc.to_array(attrs))
    copy.cats = doc.cats
    if doc.user_data:
        _copy_user_data(doc, copy)
    for key, group in doc.spans.items():
        copy.spans[key] = [
            Span(copy, s.start, s.end, s.label, kb_id=s.kb_id, span_id=s.id) for s in group
        ]
    return copy


def _copy_user_data(doc: Doc, copy: Doc) -> None:
    """spaCy keys the values of tokens and spans by their offsets, which have moved."""
    starts = {old.idx: new.idx for old, new in zip(doc, copy, strict=True)}
    ends = {old.idx + len(old): new.idx + len(new) for old, new in zip(doc, copy, strict=True)}
    for key, value in doc.user_data.items():
        match key:
            case ("._.", name, start, end):
                copy.user_data["._.", name, starts.get(start), ends.get(end)] = value
            case _:
                copy.user_data[key] = value


def _all_spaced(doc: Doc) -> bool:
    spaced = len(doc) > 1 and all(token.whitespace_ for token in doc[:-1])
    return spaced and HAN.search(doc.text) is not None
