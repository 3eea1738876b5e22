"""`spacy joint-crf annotate`: raw text through a pipeline, as a stream."""

import heapq
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import numpy as np
from spacy.attrs import SPACY
from spacy.language import Language
from spacy.tokens import Doc
from typer import Argument, BadParameter, Option

from .options import Code, Scheduler, Workers, check_workers, reporting

if TYPE_CHECKING:
    from ..shards import Shard


class Format(StrEnum):
    words = "words"
    tagged = "tagged"
    conllu = "conllu"
    bio = "bio"
    jsonl = "jsonl"


def annotate(
    pipeline: Annotated[str, Argument(metavar="PIPELINE", help="A pipeline's name or folder.")],
    input_path: Annotated[
        str,
        Argument(
            metavar="INPUT",
            help="A file or folder of raw text, a paragraph to a line: plain, .gz or .xz.",
            show_default="standard input",
        ),
    ] = "-",
    format: Annotated[
        Format | None,
        Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="What to write.",
            show_default="--output's suffix, else tagged; jsonl for --confidence, or without tags",
        ),
    ] = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Add probabilities, in jsonl or conllu.")
    ] = False,
    rank: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="Write only the N sentences most worth labelling, for doccano or Prodigy: those "
            "of which NER, or else the last of the segmenter and tagger, is least sure.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            dir_okay=False,
            help="The file to write, in UTF-8.",
            show_default="standard output",
        ),
    ] = None,
    encoding: Annotated[
        str | None, Option(help="The encoding of INPUT, if it is not to be worked out.")
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    code: Code = None,
) -> None:
    """Label raw text with a pipeline, in order, on one core, many or a cluster.

    The convert command reads every format back.
    """
    from tqdm import tqdm

    from ..shards import SHARD_CHARACTERS, WorkerError, map_shards
    from ..textfiles import STDIN, FileError

    check_workers(workers, scheduler)
    output = None if str(output) == "-" else output
    if output and output.suffix.lower() == ".spacy":
        raise BadParameter("write a .jsonl file, which convert makes a .spacy file of")
    if (
        output
        and input_path != STDIN
        and output.resolve().is_relative_to(Path(input_path).resolve())
    ):
        raise BadParameter(f"{output} is the input, or lies in it", param_hint="--output")
    formats = [Format.jsonl] if rank else [Format.jsonl, Format.conllu] if confidence else []
    suffixes = [suffix[1:].lower() for suffix in reversed(output.suffixes)] if output else []
    format = format or next((Format(name) for name in suffixes if name in Format), None)
    if formats and format and format not in formats:
        option = "--rank" if rank else "--confidence"
        raise BadParameter(f"{option} writes {' or '.join(formats)}", param_hint="--format")
    format = format or next(iter(formats), None)
    # Someone who types expects an answer to each line.
    typed = input_path == STDIN and sys.stdin.isatty()
    shards = _read_shards(input_path, encoding, 1 if typed else SHARD_CHARACTERS)
    task = partial(_annotate_shard, format and format.value, confidence, rank)
    ranked: dict[str, float] = {}
    results = map_shards(task, pipeline, shards, workers=workers, scheduler=scheduler, code=code)
    with (
        reporting(FileError, WorkerError),
        _open_output(output) as file,
        tqdm(unit=" characters", unit_scale=True, disable=typed) as progress,
        closing(results),
    ):

        def write(records: Iterable[str]) -> None:
            # The bar and the text may share a terminal or a log.
            with tqdm.external_write_mode():
                file.write("".join(records).encode())
                file.flush()

        for shard, records in results:
            if rank:
                ranked = _least_sure(ranked | dict(records), rank)
            else:
                write(record for record, _ in records)
            progress.update(sum(map(len, shard.lines)))
        write(ranked)


def _read_shards(path: str, encoding: str | None, size: int) -> Iterator[Shard]:
    from ..corpus.detection import read_raw_text
    from ..corpus.files import list_files
    from ..shards import split_shards
    from ..textfiles import STDIN, read_lines

    is_folder = path != STDIN and Path(path).is_dir()
    for file in map(str, list_files(Path(path)) if is_folder else [path]):
        # Telling a corpus from raw text would hold back the first lines of a stream.
        lines = read_lines(file, encoding) if file == STDIN else read_raw_text(Path(file), encoding)
        for shard in split_shards(lines, size):
            yield shard._replace(path=file)


def _least_sure(uncertainties: dict[str, float], n: int) -> dict[str, float]:
    return dict(heapq.nlargest(n, uncertainties.items(), key=lambda item: item[1]))


def _annotate_shard(
    format: str | None, confidence: bool, rank: int | None, nlp: Language, shard: Shard
) -> list[tuple[str, float]]:
    """The text to write for each line, or with `rank` for each sentence, and its uncertainty."""
    from ..corpus.writers import WRITERS, sentence_words, write_task
    from ..pipeline.base import JointPipe
    from ..pipeline.chain import ChainPipe
    from ..pipeline.ner import EntityRecognizer
    from ..pipeline.tokenizer import find_words
    from ..shards import WorkerError
    from ..textfiles import FileError

    def tokenize(number: int, line: str) -> Doc:
        try:
            if len(line) > nlp.max_length:
                raise ValueError(
                    f"{len(line):,} characters are over the limit of {nlp.max_length:,} to a line"
                )
            return find_words(nlp, line)
        except ValueError as error:
            raise FileError(shard.path, number, str(error)) from error

    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ChainPipe if rank else JointPipe)]
    if (confidence or rank) and not pipes:
        raise WorkerError("this pipeline has no joint CRF component to give probabilities")
    for pipe in pipes:
        pipe.confidence |= confidence
    docs = nlp.pipe(starmap(tokenize, enumerate(shard.lines, shard.first)))
    if not rank:
        write = WRITERS[format or _plainest_format(nlp)]
        return [(write(doc), 0.0) for doc in docs]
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


@contextmanager
def _open_output(path: Path | None) -> Iterator[IO[bytes]]:
    import smart_open

    from ..textfiles import replacing

    if path is None:
        yield sys.stdout.buffer
    else:
        with replacing(path) as draft, smart_open.open(draft.absolute(), "wb") as file:
            yield file
