"""Word list files, as jieba and pkuseg read them: a word, then perhaps a frequency and a tag."""

import csv
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from spacy.parts_of_speech import IDS

from ..textfiles import FileError, read_lines
from .lexicon import MAX_ENTRY_LENGTH

_NUMBER = re.compile(r"(\d{1,3}(,\d{3})+|\d+)(\.\d+)?([eE][+-]?\d+)?")
_TAG = re.compile(r"[A-Za-z][A-Za-z0-9_.$-]*")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"\s*([,;]|$)')
_THOUSANDS = re.compile(r"\d[,，]\d{3}(?!\d)")  # 41,250
_SEMICOLONS = re.compile(r";\S")  # as between cells, and not in &nbsp; or ^_^;
_LATIN_END = re.compile(r"[A-Za-z0-9]$")
_MAY_END_EARLIER = re.compile(r"[\u3400-\u9fff][\s,;]|^\d+\s+[\u3400-\u9fff]")
_TITLE = re.compile(
    r'("?(words?|term|entry|entity|name|freq|frequency|count|tag|pos|type|label'
    r'|词|词语|词条|词汇|单词|名称|实体|词频|频率|频次|词性|类型|类别|标签)"?([\s,，;]+|$)){2,3}',
    re.IGNORECASE,
)
# The tags of jieba and the People's Daily, and of the Chinese and Penn Treebanks, and of NER.
_TAG_SETS = """
    a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nw nx nz o p q r
    rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq w x y z zg Ag Dg Ng Tg Vg
    AD CC CS DT FW IJ JJ LC NN NR NT OD PN PU VA VC VE VV NNP NNS VB RB PER PERSON LOC ORG GPE
"""
_COMMON_TAGS = {*_TAG_SETS.split(), *(universal for universal in IDS if len(universal) > 2)}


class Listed(NamedTuple):
    word: str
    frequency: float
    tag: str


def read_word_list(
    path: str | Path, tags: Collection[str] = (), encoding: str | None = None, closed: bool = False
) -> Iterator[Listed]:
    """A file's entries. Those of frequency 0, which jieba takes for deletions, are left out.

    Tabs always separate fields, and commas or semicolons do if a frequency or a known tag follows
    them. A space may also be part of the word, so what follows the last one is a tag only if it
    follows a frequency, is a well-known tag or one of `tags`, or is in lower case after a Chinese
    word.

    closed: every entry needs one of `tags`.
    """
    spellings = {tag.lower(): tag for tag in tags} | {tag: tag for tag in tags}
    is_first, doubts = True, []
    for number, line in enumerate(read_lines(path, encoding), 1):
        has_tabs, line = "\t" in line.lstrip(), line.strip()
        if not line:
            continue
        if is_first:
            is_first = False
            if _TITLE.fullmatch(line):
                continue
        if "\0" in line:
            raise FileError(path, number, "found a NUL: if this is UTF-16, save it as UTF-8")
        if has_tabs:
            word, *fields = _split_tabs(line)
        else:
            word, *fields = _split_commas(line, spellings) or _split_spaces(line, spellings)
            if _MAY_END_EARLIER.search(word):
                doubts.append(f"line {number}: {word!r}")
        numbers = [field for field in fields if _NUMBER.fullmatch(field)]
        names = [field for field in fields if field not in numbers]
        is_numbered = word.isdecimal() and any(not (n.isascii() or n in tags) for n in names)
        if len(numbers) > 1 or len(names) > 1 or is_numbered:
            cause = f"expected a word, then at most a frequency and a tag, but found {line[:60]!r}"
            raise FileError(path, number, cause)
        if len(word) > MAX_ENTRY_LENGTH:
            cause = f"a word may have {MAX_ENTRY_LENGTH} characters, but this has {len(word)}"
            raise FileError(path, number, cause)
        frequency = float(numbers[0].replace(",", "")) if numbers else 1.0
        tag = names[0] if names else ""
        tag = spellings.get(tag) or spellings.get(tag.lower(), tag)
        if closed and frequency and tag not in tags:
            raise FileError(path, number, unknown_type(word, tag, tags))
        if frequency:
            yield Listed(word, frequency, tag)
    if doubts:
        warnings.warn(
            f"{path}, {doubts[0]} was read as one word, space or comma and all ({len(doubts)} such "
            "lines). To say where a word ends, put a tab after it.",
            stacklevel=2,
        )


def unknown_type(word: str, tag: str, tags: Collection[str]) -> str:
    return (
        f"{word!r} has {f'the type {tag!r}' if tag else 'no type'}. Give each name a type that the "
        f"model was trained on: {', '.join(tags)}. For other types, use an entity_ruler."
    )


def _split_commas(line: str, tags: Collection[str]) -> list[str]:
    """The cells of a spreadsheet's row, or none if the commas belong to the word."""
    if quoted := _QUOTED.match(line):
        row = next(csv.reader([line], delimiter=quoted[2] or ",", skipinitialspace=True))
        word, *cells = (cell.strip() for cell in row)
        return [word, *filter(None, cells)] if word else []
    for comma in ",;，":
        word, *cells = (_unquoted(cell.strip()) for cell in line.split(comma))
        if not (word and cells) or (comma == ";" and not _SEMICOLONS.search(line)):
            continue
        cells = [cell for cell in cells if cell]
        has_tag = any(cell in _COMMON_TAGS or cell.lower() in tags for cell in cells)
        if comma != ";" and _THOUSANDS.search(line, len(word) - 1, len(word) + 5) and not has_tag:
            continue
        if len(cells) <= 2 and (not cells or has_tag or any(map(_NUMBER.fullmatch, cells))):
            return [word, *cells]
    return []


def _split_tabs(line: str) -> list[str]:
    word, _, rest = line.partition("\t")
    return list(map(_unquoted, [word.strip(), *rest.split()]))


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def _split_spaces(line: str, tags: Collection[str]) -> list[str]:
    fields = line.rsplit(None, 2)
    if len(fields) == 1:
        return fields
    word, last = line.rsplit(None, 1)
    if _NUMBER.fullmatch(last):
        swapped = len(fields) == 3 and (fields[1] in _COMMON_TAGS or fields[1].lower() in tags)
        return fields if swapped else [word, last]
    is_known = last in _COMMON_TAGS or last.lower() in tags
    if len(fields) == 3 and _NUMBER.fullmatch(fields[1]):
        is_plain = _TAG.fullmatch(last) and (last.islower() or last.isupper())
        is_tag = is_known or is_plain or not _LATIN_END.search(fields[0])
        return fields if is_tag else [line]
    if is_known or (_TAG.fullmatch(last) and last.islower() and not _LATIN_END.search(word)):
        return [word, last]
    return [line]
