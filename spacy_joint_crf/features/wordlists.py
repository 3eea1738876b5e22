"""Word list files, as jieba and pkuseg read them: a word, then perhaps a frequency and a tag."""

import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import regex
from spacy.parts_of_speech import IDS

from ..textfiles import FileError, read_lines
from .characters import HAN
from .lexicon import MAX_ENTRY_LENGTH, Entry
from .matches import frequency_weight

_NUMBER = re.compile(r"(\d{1,3}(,\d{3})+|\d+)(\.\d+)?([eE][+-]?\d+)?")
_TAG = re.compile(r"[A-Za-z][A-Za-z0-9_.$-]*")
_QUOTED = r'"(?:[^"]|"")*+"'
_CELLS = {
    comma: re.compile(rf"(?:^|{comma})\s*+({_QUOTED}(?=\s*+(?:{comma}|$))|[^{comma}]*)")
    for comma in ",;，；"
}
_THOUSANDS = re.compile(r"\d[,，]\d{3}(?!\d)")  # 41,250
_HTML = r"&(amp|apos|gt|lt|nbsp|quot|#\w{1,7});"
_SEMICOLONS = regex.compile(rf";(?<!{_HTML})(\S|(?<=\w;))")  # not those of &nbsp; or ^_^;
_LATIN_END = re.compile(r"[A-Za-z0-9]$")
_MAY_END_EARLIER = re.compile(r"[\u3400-\u9fff][\s,;]|^\d+\s+[\u3400-\u9fff]")
_TITLE = re.compile(
    r'("?(words?|keywords?|term|text|entry|entity|name|freq|frequency|count|weight|tag|pos|type'
    r"|label|category|(关键|单)?词|词[语条汇频性]|(实体)?(名称|类型|类别)|实体|频率|频次|权重|标签)"
    r'"?([\s,，;；]+|$)){2,3}',
    re.IGNORECASE,
)
# The tags of jieba and the People's Daily, and of the Chinese and Penn Treebanks, and of NER.
_TAG_SETS = """
    a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nw nx nz o p q r
    rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq w x y z zg Ag Dg Ng Tg Vg
    AD CC CS DT FW IJ JJ LC NN NR NT OD PN PU VA VC VE VV NNP NNS VB RB PER PERSON LOC ORG GPE
"""
_COMMON_TAGS = {*_TAG_SETS.split(), *(universal for universal in IDS if len(universal) > 2)}
_ANY_CASE = {tag.lower() for tag in _COMMON_TAGS if len(tag) > 1}
_PACKAGE = str(Path(__file__).parents[1])


class Listed(NamedTuple):
    word: str
    frequency: float
    tag: str


def read_entries(
    path: str | Path, tags: Collection[str] = (), encoding: str | None = None, closed: bool = False
) -> list[Entry]:
    """`read_word_list` for a lexicon, the commonest last: of 后 and 後, the last counts."""
    listed = sorted(read_word_list(path, tags, encoding, closed), key=lambda one: one.frequency)
    return [Entry(word, tag, frequency_weight(frequency)) for word, frequency, tag in listed]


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
    lines, doubts = _filled_lines(path, encoding), []
    has_cells = _has_cells([line for _, line in lines], spellings)
    for number, line in lines:
        if "\t" in line:
            word, *fields = _split_tabs(line, spellings)
        else:
            cells = _split_cells(line, spellings, has_cells)
            word, *fields = cells or _split_spaces(line, spellings)
            if _MAY_END_EARLIER.search(word) or (not (cells or fields) and _may_end_in_field(word)):
                doubts.append(f"line {number}: {word!r}")
        numbers = [field for field in fields if _NUMBER.fullmatch(field)]
        names = [field for field in fields if not _NUMBER.fullmatch(field)]
        is_numbered = word.isdecimal() and any(not (n.isascii() or n in tags) for n in names)
        if len(numbers) > 1 or len(names) > 1 or is_numbered or not word:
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
        others = f", as were {len(doubts) - 1} more like it" if doubts[1:] else ""
        warnings.warn(
            f"{path}, {doubts[0]} was read as one word{others}. To say where a word ends, put a "
            "tab after it.",
            skip_file_prefixes=(_PACKAGE,),
        )


def unknown_type(word: str, tag: str, tags: Collection[str]) -> str:
    return (
        f"{word!r} has {f'the type {tag!r}' if tag else 'no type'}. Give each name a type that the "
        f"model was trained on: {', '.join(tags)}. For other types, use an entity_ruler."
    )


def _filled_lines(path: str | Path, encoding: str | None) -> list[tuple[int, str]]:
    """The numbered lines, without a title or a spreadsheet's empty rows. A last tab is kept."""
    lines = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if "\0" in line:
            raise FileError(path, number, "found a NUL: if this is UTF-16, save it as UTF-8")
        if (line := line.strip() + "\t" * ("\t" in line.lstrip())).strip(",; "):
            lines.append((number, line))
    return lines[1:] if lines and _TITLE.fullmatch(lines[0][1]) else lines


def _is_known(field: str, tags: Collection[str], any_case: bool = False) -> bool:
    lower = field.lower()
    return field in _COMMON_TAGS or lower in tags or (any_case and lower in _ANY_CASE)


def _may_end_in_field(word: str) -> bool:
    """As "Kubeflow NZ" and "G20,500" do, but also "Air NZ" and "$1,500"."""
    last = word.replace(",", " ").rpartition(" ")[2]
    if last.isdecimal():
        return last != word and not _NUMBER.fullmatch(word)
    return last != word and last.isupper() and last.lower() in _ANY_CASE


def _has_cells(lines: list[str], tags: Collection[str]) -> bool:
    """Whether more lines have their fields after a comma than after a space."""
    clear = [line for line in lines if "\t" not in line and not _THOUSANDS.search(line)]
    rest = [line for line in clear if len(_split_cells(line, tags)) < 2]
    rows = len(clear) - len(rest)
    return rows > 0 and rows > sum(len(_split_spaces(line, tags)) > 1 for line in rest)


def _split_cells(line: str, tags: Collection[str], has_cells: bool = False) -> list[str]:
    """The cells of a spreadsheet's row, or none if the commas belong to a word or a number.

    has_cells: the other lines are such rows, so "iPhone 15,300" is one too.
    """
    for comma, pattern in _CELLS.items():
        if comma not in line or (comma == ";" and not _SEMICOLONS.search(line)):
            continue
        first, *rest = pattern.findall(line)
        word, cells = _unquoted(first), [cell for cell in map(_unquoted, rest) if cell]
        if not (word and rest):
            continue
        has_tag = any(_is_known(cell, tags, any_case=has_cells) for cell in cells)
        numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
        if not cells or word != first.strip() or (has_tag and (numbers or len(cells) <= 2)):
            return [word, *cells]
        if comma in ",，" and _THOUSANDS.match(line, len(first) - 1):
            numbers = numbers if has_cells and not cells[0].startswith("0") else []
        # 1,2,3-三氯丙烷 is a word.
        if len(cells) <= 2 and numbers and sum(cell[0].isdigit() for cell in cells) == len(numbers):
            return [word, *cells]
    return []


def _split_tabs(line: str, tags: Collection[str]) -> list[str]:
    word, _, rest = line.partition("\t")
    if not rest and len(fields := _split_spaces(word, tags)) == 3:
        first, _, tag = fields
        if tag.islower() and tag in _COMMON_TAGS and HAN.search(first):
            return fields  # jieba's line, with a stray tab
    return list(map(_unquoted, [word, *rest.split()]))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    is_quoted = cell.startswith('"') and re.fullmatch(_QUOTED, cell)
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell


def _split_spaces(line: str, tags: Collection[str]) -> list[str]:
    fields = line.rsplit(None, 2)
    if len(fields) == 3:
        word, second, last = fields
        is_latin = _LATIN_END.search(word)
        is_plain = _TAG.fullmatch(last) and (last.islower() or last.isupper())
        if _NUMBER.fullmatch(last):
            is_whole = _is_known(second, tags)
        else:
            is_tag = bool(is_plain) or not is_latin or _is_known(last, tags, any_case=True)
            is_whole = is_tag and bool(_NUMBER.fullmatch(second))
        if is_whole:
            return [_unquoted(word), second, last]
    if len(fields) > 1:
        word, last = line.rsplit(None, 1)
        is_latin = _LATIN_END.search(word)
        is_tag = not is_latin and bool(_TAG.fullmatch(last)) and last.islower()
        if is_tag or _NUMBER.fullmatch(last) or _is_known(last, tags):
            return [_unquoted(word), last]
    return [_unquoted(line)]
