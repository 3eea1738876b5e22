"""Marks for corpora in which not every entity is labelled."""

from collections.abc import Sequence

from spacy.tokens import Doc, Span

from ..gold import ENTITY_TYPES


def forget_outside(doc: Doc) -> None:
    """Make every token that is in no entity unknown, instead of "O"."""
    doc.set_ents(list(doc.ents), default="missing")


def record_entity_types(doc: Doc, types: Sequence[str]) -> None:
    """Say that "O" rules out these types only."""
    doc.spans[ENTITY_TYPES] = [Span(doc, 0, len(doc), label) for label in types]
