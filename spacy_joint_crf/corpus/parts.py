"""A corpus cut into training, development and test parts, and its sentences into paragraphs."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from spacy.tokens import Doc

from .spacing import needs_space, with_spaces


def split(docs: Sequence[Doc], held_out: Sequence[float]) -> list[Sequence[Doc]]:
    """Cut off the given shares from the end, in order. The first part is what remains."""
    ends = accumulate(held_out, initial=1 - sum(held_out))
    # Rounding keeps an error in the last bit of a share from moving a cut.
    cuts = [0, *(int(round(end * len(docs), 6)) for end in ends)]
    return [docs[start:end] for start, end in pairwise(cuts)]


def group(docs: Sequence[Doc], size: int, chinese: bool) -> list[Doc]:
    """Join every `size` sentences into a paragraph."""
    return [_join(docs[i : i + size], chinese) for i in range(0, len(docs), size)]


def _join(docs: Sequence[Doc], chinese: bool) -> Doc:
    sentences = []
    for doc, following in pairwise(docs):
        if needs_space(doc[-1].text, following[0].text, chinese):
            doc = with_spaces(doc, [*(bool(token.whitespace_) for token in doc[:-1]), True])
        sentences.append(doc)
    return Doc.from_docs([*sentences, docs[-1]], ensure_whitespace=False)
