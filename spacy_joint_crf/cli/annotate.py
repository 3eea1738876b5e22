"""`spacy joint-crf annotate`: raw text through a pipeline, as a stream."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer
from spacy.language import Language
from typer import Argument, BadParameter, Option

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
            help="Raw text, a paragraph to a line: plain, .gz or .xz.",
            show_default="standard input",
        ),
    ] = "-",
    format: Annotated[
        Format, Option("--format", "-f", case_sensitive=False, help="What to write.")
    ] = Format.tagged,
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
    workers: Annotated[
        int, Option("--workers", "-w", min=1, help="Processes on this machine.")
    ] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="URL", help="A Dask scheduler whose workers can load PIPELINE.")
    ] = None,
) -> None:
    """Label raw text with a pipeline, in order, on one core, many or a cluster.

    The convert command reads every format back.
    """
    from tqdm import tqdm

    from ..shards import SHARD_CHARACTERS, WorkerError, map_shards, split_shards
    from ..textfiles import STDIN, FileError, read_lines

    if scheduler and workers > 1:
        raise BadParameter("give --workers or --scheduler: a cluster has its own workers")
    if output and output.resolve() == Path(input_path).resolve():
        raise BadParameter(f"{output} is the input", param_hint="--output")
    # Someone who types expects an answer to each line.
    typed = input_path == STDIN and sys.stdin.isatty()
    shards = split_shards(read_lines(input_path, encoding), 1 if typed else SHARD_CHARACTERS)
    task = partial(_annotate_shard, format.value, input_path)
    results = map_shards(task, pipeline, shards, workers=workers, scheduler=scheduler)
    try:
        with (
            _open_output(output) as file,
            tqdm(unit=" characters", unit_scale=True, disable=typed) as progress,
            closing(results),
        ):
            for shard, text in results:
                # The bar and the text may share a terminal or a log.
                with tqdm.external_write_mode():
                    file.write(text.encode())
                    file.flush()
                progress.update(sum(map(len, shard.lines)))
    except (FileError, WorkerError) as error:
        typer.secho(f"Error: {error}", fg="red", err=True)
        raise typer.Exit(1) from error


def _annotate_shard(format: str, path: str, nlp: Language, shard: "Shard") -> str:
    from ..corpus.writers import WRITERS
    from ..textfiles import FileError

    for number, line in enumerate(shard.lines, shard.first):
        if len(line) > nlp.max_length:
            cause = f"{len(line):,} characters are over the limit of {nlp.max_length:,} to a line"
            raise FileError(path, number, cause)
    return "".join(map(WRITERS[format], nlp.pipe(shard.lines)))


@contextmanager
def _open_output(path: Path | None) -> Iterator[IO[bytes]]:
    import smart_open

    from ..textfiles import replacing

    if path is None:
        yield sys.stdout.buffer
    else:
        with replacing(path) as draft, smart_open.open(draft.absolute(), "wb") as file:
            yield file
