"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc

from .columns import TEXT_COMMENT
from .documents import Word, build_doc
from .entities import to_iob2
from .source import Source
from .spacing import copy_spaces, mark_characters, repair_spaces

ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
"""How `SpacesAfter` and `SpacesBefore` write whitespace. The rest is written `\\uXXXX`."""

_UNESCAPES = {escape: character for character, escape in ESCAPES.items()}
_ENTITY_KEYS = ("ne", "ner", "name")
_ROW_WITH_ENTITY = re.compile(
    rf"\s*\d+\s.*[\s|]({'|'.join(_ENTITY_KEYS)})=(O\b|.-|-)", re.IGNORECASE
)


class _Row(NamedTuple):
    line: int
    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    misc: dict[str, str]


def read_conllu(source: Source) -> list[Doc]:
    has_entities = any(map(_ROW_WITH_ENTITY.match, source.lines))
    docs = []
    for block in source.blocks():
        rows = [_parse_row(source, n, line) for n, line in block if line.lstrip()[0] != "#"]
        word_rows = [row for row in rows if row.id.isdecimal()]
        if not word_rows:
            continue
        words = [_word(source, row, i, len(word_rows)) for i, row in enumerate(word_rows)]
        _check_tree(source, word_rows, words)
        if has_entities:
            labels = to_iob2(source, ((row.line, _entity_label(row)) for row in word_rows))
            for word, label in zip(words, labels, strict=True):
                word.entity = label
        _set_spaces(source, block, rows, words)
        docs.append(build_doc(source.nlp.vocab, words, sentence=True))
    if source.chinese:
        docs = repair_spaces(source, docs)
        mark_characters(source, docs)
    return docs


def split_row(line: str) -> list[str]:
    line = line.strip()
    fields = [field.strip() for field in line.split("\t")]
    return fields if len(fields) == 10 else line.split()


def _parse_row(source: Source, number: int, line: str) -> _Row:
    fields = split_row(line)
    if len(fields) != 10:
        raise source.error(number, f"expected CoNLL-U's 10 columns, found {len(fields)}")
    if not re.fullmatch(r"[0-9]+([-.][0-9]+)?", fields[0]):
        raise source.error(number, f"{fields[0]!r} is not a word's number")
    if not fields[1]:
        raise source.error(number, "the word is empty")
    if "." in fields[0]:
        source.note("empty nodes, which have no text, skipped", f"line {number}: {fields[1]}")
    pairs = (item.partition("=") for item in fields[9].split("|"))
    misc = {key.lower(): value for key, _, value in pairs}
    id_, form, lemma, upos, xpos, feats, head, deprel = (field or "_" for field in fields[:8])
    return _Row(number, id_, form, lemma, upos.upper(), xpos, feats, head, deprel, misc)


def _word(source: Source, row: _Row, index: int, length: int) -> Word:
    if int(row.id) != index + 1:
        cause = (
            f"expected word {index + 1}, found word {row.id}: is a line or a blank line missing?"
        )
        raise source.error(row.line, cause)
    word = Word(row.form, tag=_value(row.xpos), lemma=_value(row.lemma), morph=_value(row.feats))
    if word.morph and not re.fullmatch(r"[^|=]+=[^|=]+(\|[^|=]+=[^|=]+)*", word.morph):
        source.note("features that are not Name=Value, left out", f"line {row.line}: {row.feats}")
        word.morph = None
    if row.upos in UNIVERSAL_TAGS:
        word.pos = row.upos
    elif row.upos != "_":
        source.note("UPOS tags that are not universal, left out", f"line {row.line}: {row.upos}")
    if row.head != "_":
        if not row.head.isdecimal() or int(row.head) > length:
            raise source.error(row.line, f"the head {row.head!r} is not between 0 and {length}")
        if int(row.head) == 0:
            word.head, word.dep = index, "ROOT"
        else:
            # spaCy takes an arc without a label for no arc, and has "dep" for the purpose.
            word.head, word.dep = int(row.head) - 1, _value(row.deprel) or "dep"
    return word


def _value(field: str) -> str | None:
    return None if field == "_" else field


def _entity_label(row: _Row) -> str:
    return next((row.misc[key] for key in _ENTITY_KEYS if key in row.misc), "O")


def _check_tree(source: Source, rows: Sequence[_Row], words: Sequence[Word]) -> None:
    reached_from: dict[int, int] = {}
    for start in range(len(words)):
        i: int | None = start
        while i is not None and i not in reached_from:
            reached_from[i] = start
            i = None if int(_value(rows[i].head) or 0) == 0 else words[i].head
        if i is not None and reached_from[i] == start:
            raise source.error(rows[i].line, f"the heads form a cycle through word {i + 1}")


def _set_spaces(
    source: Source, block: Sequence[tuple[int, str]], rows: Sequence[_Row], words: list[Word]
) -> None:
    word_rows = [row for row in rows if row.id.isdecimal()]
    for word, row in zip(words, word_rows, strict=True):
        word.after = _spaces_after(row)
    for row in rows:
        if "-" in row.id:
            _join_parts(source, row, words)
    if "spacesafter" not in word_rows[-1].misc:
        words[-1].after = ""
    if not any("spaceafter" in row.misc or "spacesafter" in row.misc for row in rows):
        for _, line in block:
            if match := TEXT_COMMENT.fullmatch(line.strip()):
                copy_spaces(words, match[1])
    if before := _unescape(word_rows[0].misc.get("spacesbefore", "")):
        for word in words:
            word.head = None if word.head is None else word.head + 1
        first = words[0]
        head = None if first.head is None else 1
        words.insert(
            0, Word(before, head=head, dep=first.dep and "dep", entity=first.entity and "O")
        )


def _join_parts(source: Source, token: _Row, words: Sequence[Word]) -> None:
    """Write the words of a multiword token together, if they spell it: `do` `n't`."""
    first, last = map(int, token.id.split("-"))
    if not 1 <= first <= last <= len(words):
        raise source.error(token.line, f"the sentence has no words {token.id}")
    parts = words[first - 1 : last]
    if "".join(part.text for part in parts) == token.form:
        for part in parts:
            part.after = ""
    else:
        remark = "multiword tokens that their words do not spell, replaced by the words"
        source.note(remark, f"line {token.line}: {token.form}")
    parts[-1].after = _spaces_after(token)


def _spaces_after(row: _Row) -> str:
    if "spacesafter" in row.misc:
        return _unescape(row.misc["spacesafter"])
    return "" if row.misc.get("spaceafter", "").lower() == "no" else " "


def _unescape(spaces: str) -> str:
    return re.sub(
        r"\\[stnr]|\\u([0-9A-Fa-f]{4})",
        lambda match: chr(int(match[1], 16)) if match[1] else _UNESCAPES[match[0]],
        spaces,
    )
