"""Raw text as normalised words, and as streams of numbers that are kept on disk."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from gensim.utils import prune_vocab
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from ..features.characters import NORM, translate
from ..loading import blank_pipeline, load_pipeline
from ..pipeline.tokenizer import find_words

EDGE, RARE, FIRST = range(3)
"""In a stream: the end of a line, a unit outside the vocabulary, and the commonest unit."""

_MOST_COUNTED = 3_000_000
_MOST_LEXEMES = 500_000


@dataclass(frozen=True)
class Stream:
    """A text with one number for each unit. `units[i]` is written as `FIRST + i`."""

    units: list[str]  # commonest first
    counts: np.ndarray
    path: Path

    def __len__(self) -> int:
        return self.path.stat().st_size // 4

    def read(self, start: int, end: int) -> np.ndarray:
        """The numbers in a range, which is `EDGE` where it lies outside the text."""
        first = max(start, 0)
        numbers = np.fromfile(self.path, np.int32, max(end - first, 0), offset=4 * first)
        return np.pad(numbers, (first - start, end - first - len(numbers)), constant_values=EDGE)


def split_words(lines: Iterable[str], lang: str, pipeline: str | None) -> Iterator[list[str]]:
    """Each line's words, by a pipeline's tokenizer, or else by jieba or spaCy's own rules."""
    if lang == "zh" and pipeline is None:
        import jieba

        jieba.setLogLevel(logging.WARNING)
        yield from map(jieba.lcut, lines)
        return
    nlp = _load(lang, pipeline)
    for line in lines:
        yield [token.text for token in find_words(nlp, line)]
        # A memory zone would bound the vocabulary too, but it turns the tokenizer's cache off.
        if len(nlp.vocab) > _MOST_LEXEMES:
            nlp = _load(lang, pipeline)


def _load(lang: str, pipeline: str | None) -> Language:
    nlp = blank_pipeline(lang) if pipeline is None else load_pipeline(pipeline)
    if pipeline is not None and nlp.lang != lang:
        raise ValueError(f"{pipeline} is a pipeline for {nlp.lang!r}, but --lang is {lang!r}")
    if isinstance(nlp.tokenizer, Tokenizer):
        nlp.tokenizer.max_cache_size = _MOST_LEXEMES
    return nlp


def normalise(text: str) -> str:
    """The text as the `word` and `char` attributes see it."""
    return translate(text.replace("\ufeff", ""), NORM)


def words(line: str) -> list[str]:
    return line.split()


def characters(line: str) -> list[str]:
    return list("".join(line.split()))


def bigrams(line: str) -> list[str]:
    """The bigram that starts at each character. The last character has the empty one."""
    return [*map("_".join, pairwise(characters(line))), ""]


def make_stream(
    text: Path, split: Callable[[str], list[str]], path: Path, min_count: int, limit: int
) -> Stream:
    """Number the `limit` commonest units of a file of spaced words, and write them to `path`."""
    counts: Counter[str] = Counter()
    floor = 1
    with text.open(encoding="utf8") as lines:
        for line in lines:
            counts.update(split(line))
            if len(counts) > max(_MOST_COUNTED, 2 * limit):
                prune_vocab(counts, floor := floor + 1)
    del counts[""]
    kept = {unit: count for unit, count in counts.most_common(limit) if count >= min_count}
    numbers = {unit: number for number, unit in enumerate(kept, FIRST)}
    with text.open(encoding="utf8") as lines, path.open("wb") as file:
        for line in lines:
            file.write(
                np.array([*(numbers.get(u, RARE) for u in split(line)), EDGE], np.int32).data
            )
    return Stream(list(kept), np.array(list(kept.values())), path)
