"""A token and its label to a line, with blank lines between sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from spacy.tokens import Doc

from ..gold import are_characters, mark_unsegmented
from .documents import Word, build_doc
from .entities import LABEL, LABEL_HELP, UNKNOWN, to_iob2
from .merging import merge_layers
from .source import Source
from .spacing import add_spaces, copy_spaces, repair_spaces

TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)", re.IGNORECASE)
WORD_LABEL = re.compile("[BMIES]", re.IGNORECASE)
"""A character's place in its word."""

_COMMENT = re.compile(r"# ?[A-Za-z][\w ]* = .*")
_HEADING = re.compile(r"words?|tokens?|char(acter)?s?|text|labels?|tags?|ner|字|词|标签", re.I)
# Weibo follows each character with its position in an automatically found word.
_WITH_POSITION = re.compile(r"(\D+|\d)\d+")


@dataclass
class _Sentence:
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    text: str | None = None


def read_columns(source: Source) -> list[Doc]:
    sentences = list(_sentences(source))
    if not sentences:
        return []
    width = _check_widths(source, sentences)
    rows = [fields for sentence in sentences for _, fields in sentence.rows]
    if width == 2 and _label_comes_first(rows):
        for row in rows:
            row.reverse()
    numbered = width > 2 and all(row[0].isdecimal() for row in rows)
    token_at = int(numbered)
    if source.chinese and all(_WITH_POSITION.fullmatch(row[token_at]) for row in rows):
        source.note("the position digit after each character was removed")
        for row in rows:
            row[token_at] = _WITH_POSITION.sub(r"\1", row[token_at])
    columns = {at: [row[at] for row in rows] for at in range(token_at + 1, width)}
    places = [at for at, values in columns.items() if _mostly(WORD_LABEL, values)]
    if source.chinese and places:
        words = [_join_words(source, sentence, token_at, places[-1]) for sentence in sentences]
        for at, values in columns.items():
            if _holds_labels(values):
                merge_layers(words, _entity_docs(source, sentences, token_at, at), source)
        return words

    # CoNLL-2003 has chunks before its entities, Universal NER has remarks after them.
    candidates = range(2, width) if numbered else range(width - 1, 0, -1)
    label_at = next((i for i in candidates if _holds_labels(columns[i])), width - 1)
    if not {"O", "o", UNKNOWN} & set(columns[label_at]):
        source.note('no label is "O": if the types are parts of speech, write them as word/tag')
    return _entity_docs(source, sentences, token_at, label_at)


def _entity_docs(
    source: Source, sentences: Sequence[_Sentence], token_at: int, label_at: int
) -> list[Doc]:
    tokens = [row[token_at] for sentence in sentences for _, row in sentence.rows]
    unsegmented = source.chinese and are_characters(tokens, len(tokens))
    has_tags = label_at > token_at + 1 and not unsegmented
    _note_cut_entities(source, sentences, label_at)

    docs = []
    for sentence in sentences:
        labels = to_iob2(source, ((line, row[label_at]) for line, row in sentence.rows))
        words = [
            Word(row[token_at], entity=label, tag=_tag(row[token_at + 1]) if has_tags else None)
            for (_, row), label in zip(sentence.rows, labels, strict=True)
        ]
        if not (sentence.text and copy_spaces(words, sentence.text)) and not unsegmented:
            add_spaces(words, source.chinese)
        docs.append(build_doc(source.nlp.vocab, words, sentence=True))
        if unsegmented:
            mark_unsegmented(docs[-1])
    return repair_spaces(source, docs) if source.chinese else docs


def split_row(line: str) -> list[str]:
    """Split at tabs if there are any, since a token may then hold a space."""
    fields = line.split("\t") if "\t" in line.strip() else line.split()
    # A spreadsheet quotes a quotation mark, and doubles it.
    return ['"' if field == '""""' else field for field in map(str.strip, fields) if field]


def _sentences(source: Source) -> Iterator[_Sentence]:
    at_top = True
    for block in source.blocks():
        sentence = _Sentence()
        for number, line in block:
            fields = split_row(line)
            if fields[0].upper() == "-DOCSTART-":
                continue
            if not sentence.rows and _is_comment(line, fields):
                if match := TEXT_COMMENT.fullmatch(line.strip()):
                    sentence.text = match[1]
            elif at_top and len(fields) > 1 and all(map(_HEADING.fullmatch, fields)):
                source.note("column headings, skipped", f"line {number}: {' '.join(fields)}")
            else:
                sentence.rows.append((number, fields))
                at_top = False
        if sentence.rows:
            yield sentence


def _is_comment(line: str, fields: Sequence[str]) -> bool:
    """`#` and hashtags are tokens too, but then a label follows."""
    if not line.lstrip().startswith("#"):
        return False
    labelled = any(map(_is_label, fields[1:]))
    keyed = _COMMENT.fullmatch(line.strip()) is not None
    return keyed or not (labelled or "\t" in line.strip())


def _is_label(field: str) -> bool:
    return bool(LABEL.fullmatch(field) or WORD_LABEL.fullmatch(field))


def _check_widths(source: Source, sentences: Sequence[_Sentence]) -> int:
    """Return the number of columns, which every row then has."""
    widths = Counter(len(fields) for sentence in sentences for _, fields in sentence.rows)
    width = max(2, widths.most_common(1)[0][0])
    for sentence in sentences:
        for number, fields in sentence.rows:
            line = source.lines[number - 1]
            if len(fields) == width - 1 and line[0].isspace() and _is_label(fields[-1]):
                fields.insert(0, line[0].replace("\t", " "))
                source.note("labels with no token, read as whitespace", f"line {number}")
            elif len(fields) != width:
                cause = f"expected {width} columns, found {len(fields)} in {line.strip()[:40]!r}"
                raise source.error(number, cause)
    return width


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    matching = (count for value, count in Counter(values).items() if pattern.fullmatch(value))
    return 2 * sum(matching) > len(values)


def _holds_labels(values: Sequence[str]) -> bool:
    return _mostly(LABEL, values) and any(value != UNKNOWN for value in values)


def _label_comes_first(rows: Sequence[Sequence[str]]) -> bool:
    first, second = zip(*rows, strict=True)
    return _holds_labels(first) and not _mostly(LABEL, second) and not _mostly(WORD_LABEL, second)


def _note_cut_entities(source: Source, sentences: Sequence[_Sentence], label_at: int) -> None:
    for sentence, following in pairwise(sentences):
        line, row = following.rows[0]
        last, first = sentence.rows[-1][1][label_at].upper(), row[label_at].upper()
        if last[0] in "BIM" and first[0] in "IMEL" and last[1:] == first[1:]:
            source.note("entities that a blank line may have cut in two", f"line {line}")


def _tag(value: str) -> str | None:
    return None if value in ("_", "-X-", UNKNOWN) else value


def _join_words(source: Source, sentence: _Sentence, token_at: int, label_at: int) -> Doc:
    """Read characters that are labelled with their place in a word."""
    pieces: list[list[str]] = []
    is_open = False
    for line, row in sentence.rows:
        if not WORD_LABEL.fullmatch(row[label_at]):
            cause = f"{row[label_at]!r} is not one of B M I E S, which mark words in this file"
            raise source.error(line, f"{cause}. Entity labels are {LABEL_HELP}")
        label = row[label_at].upper()
        if label in "BS" or not is_open:
            pieces.append([])
        pieces[-1].append(row[token_at])
        is_open = label in "BMI"
    words = [Word("".join(piece)) for piece in pieces]
    add_spaces(words, chinese=True)
    return build_doc(source.nlp.vocab, words, sentence=True)
