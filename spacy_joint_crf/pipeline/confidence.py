"""Setting the probabilities of a `Doc`'s tokens and spans.

Values are written to `doc.user_data` in spaCy's own layout, so they survive whatever keeps
extension values: `n_process`, `Doc.from_docs` and a `DocBin` with `store_user_data=True`.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from spacy.attrs import IDX
from spacy.tokens import Doc, Span

from ..features.units import Units, doc_slices
from .extensions import SPAN, key


def set_token_probabilities(
    doc: Doc, name: str, offsets: Iterable[int], probabilities: Iterable[float]
) -> None:
    keys = [key(name, offset) for offset in offsets]
    doc.user_data.update(zip(keys, probabilities, strict=True))


def set_unit_probabilities(
    docs: Sequence[Doc], name: str, units: Units, probabilities: np.ndarray
) -> None:
    """For units that are the tokens of `docs`. Whitespace is certain."""
    values = np.ones(sum(map(len, docs)))
    values[units.positions] = probabilities
    for doc, rows in doc_slices(docs):
        set_token_probabilities(doc, name, doc.to_array(IDX).tolist(), values[rows].tolist())


def set_span_probability(span: Span, probability: float) -> None:
    """spaCy keys a span's values by its offsets alone, so the labels over one span share a dict."""
    labels = span.doc.user_data.setdefault(key(SPAN, span.start_char, span.end_char), {})
    labels[span.label_] = probability


def copy_without(doc: Doc, name: str) -> Doc:
    """A copy that lacks one kind of probability."""
    doc, prefix = doc.copy(), key(name, 0)[:2]
    for place in list(doc.user_data):
        if isinstance(place, tuple) and place[:2] == prefix:
            del doc.user_data[place]
    return doc
