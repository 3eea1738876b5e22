"""The raw text of the accuracy benchmark, without any sentence that a score is taken on."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex
import spacy

from spacy_joint_crf.textfiles import read_lines, replacing

from .corpora import WORK, converted, read_docs

_CHINESE = ("pku", "msra", "gsd", "resume", "weibo")
_SENTENCE = regex.compile(r"[^。！？!?\n]+[。！？!?]*")
_SHORTEST = 6  # letters and digits: a shorter sentence, such as "谢谢", is any text's


def wikipedia(source: Path, lang: str) -> Path:
    return source / f"raw-{lang}/wikipedia.txt.xz"


def raw_text(source: Path, lang: str, without: str = "") -> Path:
    """Wikipedia, and for Chinese also the text of the training sets, `without` one corpus's."""
    if lang != "zh":
        return wikipedia(source, lang)
    if not (path := WORK / f"raw-zh{without and '-without-'}{without}.txt").exists():
        left_out = [*_texts(source, "dev"), *_texts(source, "test")]
        left_out += _texts(source, "train", [without]) if without else []
        taken = {_bare(sentence) for text in left_out for sentence in _SENTENCE.findall(text)}
        taken = {sentence for sentence in taken if len(sentence) >= _SHORTEST}
        with replacing(path) as draft, draft.open("w", encoding="utf8") as file:
            for line in (*read_lines(wikipedia(source, lang)), *_texts(source, "train")):
                if kept := [s for s in _SENTENCE.findall(line) if _bare(s) not in taken]:
                    print("".join(kept), file=file)
    return path


def _texts(source: Path, part: str, corpora: Sequence[str] = _CHINESE) -> Iterator[str]:
    nlp = spacy.blank("zh")
    for corpus in corpora:
        yield from (doc.text for doc in read_docs(converted(source, corpus) / f"{part}.spacy", nlp))


def _bare(sentence: str) -> str:
    """PKU and MSRA share articles, but differ in their widths and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", sentence)))
