"""The format of a corpus file, from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

from ..features.characters import HAN
from ..textfiles import FileError, read_lines
from . import columns, conllu
from .entities import LABEL, UNKNOWN
from .peoples_daily import CLOSING_BRACKET, standard_tag
from .source import Source
from .tagged import TAGGED_WORD

_SAMPLE_LINES = 500
_FEWEST_LINES = 10  # Fewer lines of raw text may look labelled by chance.
# Chinese words average under two characters, and the clauses of raw text about ten.
_LONGEST_MEAN_WORD = 4
# As other segmenters write: 迈向_v, 迈向#VV, 迈向/ and 迈向 / 充满.
_MARKUP = re.compile(r".+[_#|][A-Za-z]+|.*[/|]")
_PAIRS = re.compile(r'(\[\s*){1,2}"([^"\\]|\\.)*+",')  # [["a text", {"entities": ...
_ADDRESS = re.compile(r"://|\.[a-z]{2,3}/")


def detect_format(source: Source) -> str:
    """Go by most of the lines, so that a bad one is reported by the right reader."""
    lines = _sample(source.lines)
    if _PAIRS.match("".join(lines[:3])):
        return "jsonl"
    found = _labelled_format(lines, source.chinese, share=0.5)
    items = [item for line in lines for item in line.split()]
    if found not in ("jsonl", "conllu", "bio") and _have_chunk_labels(items):
        raise source.error(
            None,
            "this looks like entity or B M E S labels with a sentence to a line. Write a token and "
            "its label to a line, with blank lines between sentences. If they are tags or words, "
            "name the format with --format",
        )
    if found:
        return found
    if source.chinese and len(marked := list(filter(_MARKUP.fullmatch, items))) > len(items) / 3:
        raise source.error(
            None,
            f"many items are like {marked[0][:40]!r}. Part words by spaces alone, and write tags "
            "as word/tag. If these are words, give --format words",
        )
    if source.chinese and _are_words(lines):
        return "words"
    raise source.error(
        None,
        "cannot tell the format: this looks like raw text, or a table with over six columns or "
        "other separators than tabs or spaces. If it is annotated, name its format with --format",
    )


def read_raw_text(path: Path, encoding: str | None) -> Iterator[str]:
    """The lines of a file, unless it is a labelled corpus, whose labels would pass for words."""
    lines = read_lines(path, encoding)
    first = list(islice(lines, _SAMPLE_LINES))
    sample = _sample(first)
    if len(sample) >= _FEWEST_LINES and (found := _labelled_format(sample, False, share=0.9)):
        cause = f"this looks like a corpus in the {found} format: give its text alone"
        raise FileError(path, None, cause)
    yield from chain(first, lines)


def _sample(lines: Iterable[str]) -> list[str]:
    sample = list(islice((line.strip() for line in lines if line.strip()), _SAMPLE_LINES))
    return [line for line in sample if not line.startswith("#")] or sample


def _labelled_format(lines: Sequence[str], chinese: bool, share: float) -> str | None:
    """The format that at least a share of the lines or items are in."""

    def enough(votes: Iterable[object]) -> bool:
        return fmean(map(bool, votes)) >= share

    if enough(re.match(r'[\[{\s]*("[^"]*"\s*:|[\[\]{}],?$)', line) for line in lines):
        return "jsonl"
    if enough(_is_conllu(conllu.split_row(line)) for line in lines):
        return "conllu"
    if enough(_is_labelled(columns.split_row(line)) for line in lines):
        return "bio"
    items = [item for line in lines for item in line.split()]
    matches = (TAGGED_WORD.fullmatch(item) for item in items if not _ADDRESS.search(item))
    tags = [match[2] for match in matches if match and match[2].isascii()]
    if len(tags) >= share * len(items):
        standard = sum(standard_tag(tag) is not None for tag in tags) >= 0.95 * len(tags)
        bracketed = any(map(CLOSING_BRACKET.fullmatch, items))
        return "peoples-daily" if chinese and (standard or bracketed) else "tagged"
    return None


def _have_chunk_labels(items: Sequence[str]) -> bool:
    """Whether "O", or the "B" that begins a word, is far too common for a word or a tag."""
    endings = Counter(item.rpartition("/")[2].upper() for item in items)
    return max(endings["O"], endings["B"]) > max(len(items) / 5, 1)


def _is_conllu(fields: Sequence[str]) -> bool:
    numbered = re.fullmatch(r"[0-9]+([-.][0-9]+)?", fields[0]) is not None
    return numbered and len(fields) >= 8 and re.fullmatch("[0-9]+|_", fields[6]) is not None


def _is_labelled(fields: Sequence[str]) -> bool:
    if len(fields) < 2 or len(fields) > 6:
        return False
    if fields[-1] == UNKNOWN or columns.WORD_LABEL.fullmatch(fields[-1]):
        return True
    candidates = fields if len(fields) == 2 else fields[1:]
    return any(field != UNKNOWN and LABEL.fullmatch(field) for field in candidates)


def _are_words(lines: Sequence[str]) -> bool:
    rows = [line.split() for line in lines]
    chinese = [item for row in rows for item in row if HAN.search(item)]
    if not chinese or sum(map(len, chinese)) > _LONGEST_MEAN_WORD * len(chinese):
        return False
    # Neither a list of words nor a table of words and tags is running text.
    widths = {len(row) for row in rows}
    table = len(rows) > 1 and len(widths) == 1 and all(row[-1].isascii() for row in rows)
    return 2 * sum(len(row) > 1 for row in rows) >= len(rows) and not (table and max(widths) < 4)
