"""Layers from two corpora over the same sentences, in one set of `Doc`s."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..gold import UNSEGMENTED
from .entities import Mention, set_mentions
from .source import Source

_TOKEN_LAYERS: tuple[list[int | str], ...] = (
    ["TAG"],
    ["POS"],
    ["LEMMA"],
    ["MORPH"],
    ["DEP", "HEAD"],
)


def merge_layers(docs: Sequence[Doc], others: Sequence[Doc], source: Source) -> None:
    """Give `docs` the layers that they lack from `others`, which were read from `source`."""
    for number, (doc, other) in enumerate(zip(docs, others, strict=False), 1):
        if "".join(doc.text.split()) != "".join(other.text.split()):
            cause = f"text {number} is {other.text[:60]!r}, but the input has {doc.text[:60]!r}"
            raise source.error(None, cause)
        _merge_tokens(doc, other, source, number)
        if other.has_annotation("ENT_IOB") and doc.has_annotation("ENT_IOB"):
            source.note("texts that have entities already, and keep them", f"text {number}")
        elif other.has_annotation("ENT_IOB"):
            _merge_entities(doc, other, source, number)
    if len(docs) != len(others):
        raise source.error(None, f"it has {len(others)} texts, but the input has {len(docs)}")


def fill_tags(docs: Sequence[Doc]) -> bool:
    """Give a corpus that has universal tags alone those as its fine tags, which a tagger learns."""
    if any(doc.has_annotation("TAG") for doc in docs):
        return False
    tagged = [doc for doc in docs if doc.has_annotation("POS")]
    for doc in tagged:
        doc.from_array(["TAG"], doc.to_array("POS"))
    return bool(tagged)


def _merge_tokens(doc: Doc, other: Doc, source: Source, number: int) -> None:
    if UNSEGMENTED in doc.spans and UNSEGMENTED not in other.spans:
        raise source.error(None, "it has words and the input has none: swap the two")
    for attrs in _TOKEN_LAYERS:
        if other.has_annotation(attrs[0]) and not doc.has_annotation(attrs[0]):
            if [token.text for token in doc] != [token.text for token in other]:
                raise source.error(None, f"text {number} has other words than in the input")
            doc.from_array(attrs, other.to_array(attrs).reshape(len(doc), len(attrs)))


def _merge_entities(doc: Doc, other: Doc, source: Source, number: int) -> None:
    """Go by characters, since the two may differ in tokens and in whitespace."""
    offsets = dict(zip(_offsets(other), _offsets(doc), strict=True))

    def move(start: int, text: str) -> tuple[int, int]:
        first, last = start + len(text) - len(text.lstrip()), start + len(text.rstrip()) - 1
        return offsets[first], offsets[last] + 1

    entities = [span for span in other.ents if span.text.strip()]
    mentions = [Mention(*move(span.start_char, span.text), span.label_) for span in entities]
    set_mentions(source, f"text {number}", doc, mentions)
    unknown = (token for token in other if not token.ent_iob and not token.is_space)
    spans = (doc.char_span(*move(t.idx, t.text), alignment_mode="expand") for t in unknown)
    if indices := {token.i for span in spans if span for token in span}:
        doc.set_ents([], missing=[doc[i : i + 1] for i in indices], default="unmodified")


def _offsets(doc: Doc) -> list[int]:
    return [i for i, character in enumerate(doc.text) if not character.isspace()]
