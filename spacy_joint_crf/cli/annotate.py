"""`spacy joint-crf annotate`: raw text through a pipeline, as a stream."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import IO, Annotated

from typer import Argument, BadParameter, Option

from .options import Code, Scheduler, Workers, check_workers, reporting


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

    from ..annotation import annotate_shard, least_sure, read_shards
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
    shards = read_shards(input_path, encoding, 1 if typed else SHARD_CHARACTERS)
    task = partial(annotate_shard, format and format.value, confidence, bool(rank))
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
                ranked = least_sure(ranked | dict(records), rank)
            else:
                write(record for record, _ in records)
            progress.update(sum(map(len, shard.lines)))
        write(ranked)


@contextmanager
def _open_output(path: Path | None) -> Iterator[IO[bytes]]:
    import smart_open

    from ..textfiles import replacing

    if path is None:
        yield sys.stdout.buffer
    else:
        with replacing(path) as draft, smart_open.open(draft.absolute(), "wb") as file:
            yield file
