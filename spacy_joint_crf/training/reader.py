"""The corpus reader."""

from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.training.corpus import FILE_TYPE, walk_corpus


def create_reader(
    path: str | Path | None, gold_tokens: bool = False, limit: int = 0
) -> Callable[[Language], Iterator[Example]]:
    """Read a `.spacy` file or a folder of them, once however often it is asked for.

    gold_tokens: use the corpus's own tokens, not the tokenizer's. Unlike `gold_preproc`, this
        keeps each `Doc` whole, with its span groups.
    limit: read no more `Doc`s than this, unless it is 0.
    """
    references: list[Doc] = []

    def read(nlp: Language) -> Iterator[Example]:
        if path is None or not Path(path).exists():
            raise ValueError(
                f"There is no corpus at {path}. Name the .spacy files with --paths.train and "
                "--paths.dev."
            )
        if not references or references[0].vocab is not nlp.vocab:
            files = walk_corpus(path, FILE_TYPE)
            references[:] = Corpus(path, limit=limit).read_docbin(nlp.vocab, files)
        for doc in references:
            yield Example(bare_copy(doc) if gold_tokens else nlp.make_doc(doc.text), doc)

    return read


def bare_copy(doc: Doc) -> Doc:
    """The tokens without their annotation."""
    return Doc(
        doc.vocab, doc.to_array("ORTH").tolist(), doc.to_array("SPACY").astype(bool).tolist()
    )
