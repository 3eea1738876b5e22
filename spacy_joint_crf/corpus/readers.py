"""A corpus file in any format as gold `Doc`s."""

from collections.abc import Callable, Iterable
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..features.characters import HAN
from ..textfiles import FileError, detect_encoding, read_lines
from .columns import read_columns
from .conllu import read_conllu
from .detection import detect_format
from .docbin import read_docbin
from .files import extracted
from .jsonl import read_jsonl
from .peoples_daily import read_peoples_daily
from .source import Source
from .tagged import read_tagged
from .words import read_boundaries, read_words

READERS: dict[str, Callable[[Source], Iterable[Doc]]] = {
    "words": read_words,
    "boundaries": read_boundaries,
    "tagged": read_tagged,
    "peoples-daily": read_peoples_daily,
    "conllu": read_conllu,
    "bio": read_columns,
    "jsonl": read_jsonl,
}


def read_file(
    path: Path,
    nlp: Language,
    format: str | None = None,
    encoding: str | None = None,
    member: str | None = None,
) -> tuple[list[Doc], Source]:
    """Read a file, or a member of an archive. The `Source` says how it was read."""
    source = Source(f"{path}:{member}" if member else str(path), nlp, [], format or "", encoding)
    if member is None:
        return _read(source, path), source
    with extracted(path, member) as copy:
        return _read(source, copy), source


def _read(source: Source, path: Path) -> list[Doc]:
    if source.format == "spacy" or (not source.format and path.suffix == ".spacy"):
        source.format, source.encoding = "spacy", None
        docs = read_docbin(source, path)
    else:
        _load_lines(source, path)
        source.format = source.format or detect_format(source)
        docs = list(READERS[source.format](source))
        source.lines = []
    if not docs:
        raise source.error(None, "; ".join(["the file holds no usable text", *source.notes]))
    _check_language(source, "".join(doc.text for doc in docs[:100]))
    return docs


def _load_lines(source: Source, path: Path) -> None:
    if {".tar", ".tgz", ".zip"} & set(path.suffixes[-2:]):
        raise source.error(None, "this is an archive: name a file in it with --member")
    try:
        source.encoding = source.encoding or detect_encoding(path)
        source.lines = list(read_lines(path, source.encoding))
    except FileError as error:
        raise FileError(source.name, error.line, error.cause) from error
    if not any(line.strip() for line in source.lines):
        raise source.error(None, "the file holds no text")
    # Later on, one is a stray control character, which is text like any other.
    if "\0" in source.lines[0]:
        cause = "a NUL character: this is not text, or it is UTF-16 and needs --encoding utf-16-le"
        raise FileError(source.name, 1, cause)


def _check_language(source: Source, text: str) -> None:
    """The language decides the spacing, so the wrong one would spoil the corpus unseen."""
    han = len(HAN.findall(text))
    if source.chinese and not han:
        source.note("the text has no Chinese characters: is --lang zh right?")
    elif not source.chinese and 2 * han > len(text.replace(" ", "")):
        source.note(f"the text is mostly Chinese characters: is --lang {source.nlp.lang} right?")
