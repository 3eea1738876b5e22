"""The corpus reader."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.training.corpus import FILE_TYPE, walk_corpus

from ..gold import mark_unsegmented, posing_as_words

_NEW_SHARE = 0.1


def create_reader(
    path: str | Path | None, gold_tokens: bool = False, limit: int = 0, mix: str | None = None
) -> Callable[[Language], Iterator[Example]]:
    """Read a `.spacy` file or a folder of them, once however often it is asked for.

    gold_tokens: use the corpus's own tokens, not the tokenizer's. Unlike `gold_preproc`, this
        keeps each `Doc` whole, with its span groups.
    limit: read no more `Doc`s than this from `path`, unless it is 0.
    mix: an older corpus to mix in. `path` is repeated to make up a tenth of the tokens at least.
    """
    references: list[Doc] = []

    def read(nlp: Language) -> Iterator[Example]:
        if not references or references[0].vocab is not nlp.vocab:
            references[:] = _read_docs(nlp, path, limit)
            if mix and references:
                old = _read_docs(nlp, mix, 0)
                wanted = sum(map(len, old)) * _NEW_SHARE / (1 - _NEW_SHARE)
                references[:] = references * max(round(wanted / sum(map(len, references))), 1) + old
        for doc in references:
            yield Example(bare_copy(doc) if gold_tokens else nlp.make_doc(doc.text), doc)

    return read


def _read_docs(nlp: Language, path: str | Path | None, limit: int) -> list[Doc]:
    if path is None or not (files := Path(path).exists() and walk_corpus(path, FILE_TYPE)):
        raise ValueError(
            f"There is no corpus at {path}. Name the .spacy files with --paths.train and "
            "--paths.dev, and any old corpus with --paths.mix."
        )
    docs = (doc for file in files for doc in _read_file(nlp, file, limit))
    return list(islice(docs, limit or None))


def _read_file(nlp: Language, file: Path, limit: int) -> list[Doc]:
    docs = list(islice(Corpus(file).read_docbin(nlp.vocab, [file]), limit or None))
    for doc in posing_as_words(docs) if nlp.lang == "zh" else ():
        mark_unsegmented(doc)
    return docs


def bare_copy(doc: Doc) -> Doc:
    """The tokens without their annotation."""
    return Doc(
        doc.vocab, doc.to_array("ORTH").tolist(), doc.to_array("SPACY").astype(bool).tolist()
    )
