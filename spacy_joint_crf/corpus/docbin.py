"""spaCy's own `.spacy` files."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from spacy.attrs import TAG
from spacy.strings import get_string_id
from spacy.tokens import Doc, DocBin

from ..features.units import token_array
from ..textfiles import replacing
from .entities import UNKNOWN
from .source import Source
from .spacing import mark_characters, repair_spaces


def read_docbin(source: Source, path: Path) -> list[Doc]:
    """Load a file, and undo what would make a segmenter's task look solved."""
    try:
        docs = list(DocBin().from_disk(path).get_docs(source.nlp.vocab))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise source.error(None, "not a .spacy file, or a damaged one") from error
    if empty := [number for number, doc in enumerate(docs, 1) if not len(doc)]:
        source.notes["empty texts, skipped"].extend(f"text {number}" for number in empty)
        docs = [doc for doc in docs if len(doc)]
    if set(token_array(docs, TAG).tolist()) == {get_string_id(UNKNOWN)}:
        source.note(
            f"every tag is {UNKNOWN!r}, as `spacy convert` writes for none, so they were removed"
        )
        for doc in docs:
            doc.from_array([TAG], np.zeros(len(doc), np.uint64))
    if source.chinese:
        docs = repair_spaces(source, docs)
        mark_characters(source, docs)
    return docs


def write_docbins(parts: Mapping[Path, Iterable[Doc]]) -> None:
    """Write all the files before any of them takes the place of an older one."""
    with ExitStack() as drafts:
        for path, docs in parts.items():
            DocBin(docs=docs, store_user_data=True).to_disk(drafts.enter_context(replacing(path)))
