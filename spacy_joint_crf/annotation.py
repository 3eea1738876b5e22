"""Raw text to labelled text, a shard at a time."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from spacy.attrs import SPACY
from spacy.language import Language
from spacy.tokens import Doc

from .corpus.detection import read_raw_text
from .corpus.files import list_files
from .corpus.writers import WRITERS, sentence_words, write_task
from .pipeline.base import JointPipe
from .pipeline.chain import ChainPipe
from .pipeline.ner import EntityRecognizer
from .pipeline.tokenizer import find_words
from .shards import Shard, WorkerError, split_shards
from .textfiles import STDIN, FileError, read_lines

Records = list[tuple[str, float]]
"""Texts to write, each with its uncertainty if they are to be ranked."""


def read_shards(path: str, encoding: str | None, size: int) -> Iterator[Shard]:
    """The raw text of a file, a folder or standard input."""
    is_folder = path != STDIN and Path(path).is_dir()
    for file in map(str, list_files(Path(path)) if is_folder else [path]):
        # Telling a corpus from raw text would hold back the first lines of a stream.
        lines = read_lines(file, encoding) if file == STDIN else read_raw_text(Path(file), encoding)
        for shard in split_shards(lines, size):
            yield shard._replace(path=file)


def annotate_shard(
    format: str | None, confidence: bool, rank: bool, nlp: Language, shard: Shard
) -> Records:
    """A record for each line, or with `rank` for each sentence."""
    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ChainPipe if rank else JointPipe)]
    if (confidence or rank) and not pipes:
        raise WorkerError("this pipeline has no joint CRF component to give probabilities")
    for pipe in pipes:
        pipe.confidence |= confidence
    docs = nlp.pipe(_tokenize(nlp, shard))
    if rank:
        return _tasks(docs, pipes)
    write = WRITERS[format or _plainest_format(nlp)]
    return [(write(doc), 0.0) for doc in docs]


def least_sure(uncertainties: dict[str, float], n: int) -> dict[str, float]:
    return dict(heapq.nlargest(n, uncertainties.items(), key=lambda item: item[1]))


def _tokenize(nlp: Language, shard: Shard) -> Iterator[Doc]:
    for number, line in enumerate(shard.lines, shard.first):
        if len(line) > nlp.max_length:
            cause = f"{len(line):,} characters are over the limit of {nlp.max_length:,} to a line"
            raise FileError(shard.path, number, cause)
        try:
            yield find_words(nlp, line)
        except ValueError as error:
            raise FileError(shard.path, number, str(error)) from error


def _tasks(docs: Iterable[Doc], pipes: Sequence[JointPipe]) -> Records:
    """Each sentence as a labelling task, judged by the last NER or else the last of `pipes`."""
    sentences = [
        doc[words[0].i : words[-1].i + 1].as_doc(copy_user_data=True)
        for doc in docs
        for words in sentence_words(doc)
    ]
    for sentence in sentences:
        sentence.from_array([SPACY], np.append(sentence.to_array(SPACY)[:-1], np.uint64(0)))
    judge = max(reversed(pipes), key=lambda pipe: isinstance(pipe, EntityRecognizer))
    values = judge.uncertainty(sentences).tolist()
    return [(write_task(doc, value), value) for doc, value in zip(sentences, values, strict=True)]


def _plainest_format(nlp: Language) -> str:
    assigned = {name for pipe in nlp.pipe_names for name in nlp.get_pipe_meta(pipe).assigns}
    return "tagged" if "token.tag" in assigned else "jsonl" if "doc.ents" in assigned else "words"
