"""How a `Doc` says what is known of it."""

from collections.abc import Iterable, Sequence
from itertools import islice

import regex
from spacy.tokens import Doc, Span

MISSING, INSIDE, OUTSIDE, BEGINS = range(4)
"""The values of spaCy's ENT_IOB."""

UNSEGMENTED = "crf_unsegmented"
"""The span group of text whose word boundaries are unknown. Its tokens are not gold words, but
the edges of each span and of the entities in it are word boundaries."""

ENTITY_TYPES = "crf_entity_types"
"""One span over the whole `Doc` for each entity type that its annotators looked for. Where the
group exists, "O" rules out those types only."""

_NO_CHANCE = 20  # So many words in a row are not all of one character.
_HAN_WORD = regex.compile(r"\p{Han}{2}")


def mark_unsegmented(doc: Doc) -> None:
    doc.spans[UNSEGMENTED] = [doc[:]]


def are_characters(tokens: Iterable[str], count: int) -> bool:
    """Whether Chinese tokens are characters, not words. Numbers and Latin words may be whole."""
    # In segmented text about half are longer, so the search soon passes a hundredth.
    return not any(islice(filter(_HAN_WORD.search, tokens), count // 100, None))


def have_characters(docs: Sequence[Doc]) -> bool:
    return are_characters((token.text for doc in docs for token in doc), sum(map(len, docs)))


def posing_as_words(docs: Iterable[Doc]) -> list[Doc]:
    """A Chinese corpus's `Doc`s that say nothing of words, if together they have characters."""
    unmarked = [doc for doc in docs if UNSEGMENTED not in doc.spans and not _has_word_layers(doc)]
    return unmarked if have_characters(unmarked) else []


def unsegmented_spans(doc: Doc) -> Iterable[Span]:
    """The marked spans, or all of a `Doc` whose tokens are plainly characters.

    `spacy.blank("zh")` makes such `Doc`s, and a segmenter would learn from them to find no words.
    """
    if UNSEGMENTED in doc.spans:
        return doc.spans[UNSEGMENTED]
    if _has_word_layers(doc) or any(_HAN_WORD.search(token.text) for token in doc):
        return ()
    is_long = len(doc) >= _NO_CHANCE and all(len(token) == 1 or token.is_space for token in doc)
    return (
        [doc[:]]
        if (is_long or doc.has_annotation("ENT_IOB")) and _HAN_WORD.search(doc.text)
        else ()
    )


def _has_word_layers(doc: Doc) -> bool:
    return any(map(doc.has_annotation, ("TAG", "POS", "DEP")))
