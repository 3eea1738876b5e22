"""How a `Doc` says what is known of it."""

from collections.abc import Iterable
from itertools import islice

import regex
from spacy.tokens import Doc

MISSING, INSIDE, OUTSIDE, BEGINS = range(4)
"""The values of spaCy's ENT_IOB."""

UNSEGMENTED = "crf_unsegmented"
"""The span group of text whose word boundaries are unknown. Its tokens are not gold words, but
the edges of each span and of the entities in it are word boundaries."""

ENTITY_TYPES = "crf_entity_types"
"""One span over the whole `Doc` for each entity type that its annotators looked for. Where the
group exists, "O" rules out those types only."""

SURELY_CHARACTERS = 50
"""So many tokens do not lack a word of two Chinese characters by chance."""

_HAN_WORD = regex.compile(r"\p{Han}{2}")


def mark_unsegmented(doc: Doc) -> None:
    doc.spans[UNSEGMENTED] = [doc[:]]


def are_characters(tokens: Iterable[str], count: int) -> bool:
    """Whether Chinese tokens are characters, not words. Numbers and Latin words may be whole."""
    # In segmented text about half are longer, so the search soon passes a hundredth.
    return not any(islice(filter(_HAN_WORD.search, tokens), count // 100, None))


def posing_as_words(docs: Iterable[Doc], least: int = 0) -> list[Doc]:
    """The Chinese `Doc`s that say nothing of words, if their tokens are `least` or more characters.

    `spacy.blank("zh")` makes such `Doc`s, and a segmenter would learn from them to find no words.
    """
    unmarked = [
        doc
        for doc in docs
        if UNSEGMENTED not in doc.spans and not any(map(doc.has_annotation, ("TAG", "POS", "DEP")))
    ]
    tokens, count = (token.text for doc in unmarked for token in doc), sum(map(len, unmarked))
    return unmarked if count >= least and are_characters(tokens, count) else []
