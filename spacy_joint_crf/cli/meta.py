"""`spacy joint-crf meta`: tables of meta features from raw text."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option

from .options import Code, Scheduler, Workers, check_workers, reporting


def meta(
    pipeline: Annotated[str, Argument(metavar="PIPELINE", help="A trained pipeline.")],
    raw: Annotated[
        Path,
        Argument(
            metavar="RAW.txt",
            help="A file or folder of raw text, a paragraph to a line: plain, .gz or .xz.",
        ),
    ],
    folder: Annotated[
        Path, Argument(metavar="DIR", file_okay=False, help="For init-config --resources.")
    ],
    limit: Annotated[
        int,
        Option(min=1, max=16_000_000, help="The most features to keep for a component."),
    ] = 4_000_000,
    encoding: Annotated[
        str | None, Option(help="The encoding of RAW.txt, if it is not to be worked out.")
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    code: Code = None,
    force: Annotated[bool, Option("--force", "-F", help="Overwrite earlier tables.")] = False,
) -> None:
    """Label raw text, and grade each template's features by how often they fire and win there.

    Writes a table for each component. Train again with them through init-config --resources DIR.
    An interrupted run resumes from its finished shards.
    """
    from spacy.cli._util import import_code
    from tqdm import tqdm

    from ..corpus.detection import read_raw_text
    from ..corpus.files import list_files
    from ..shards import WorkerError
    from ..training.meta import build_tables

    check_workers(workers, scheduler)
    if raw.resolve() == folder.resolve():
        raise BadParameter("DIR must be another folder than the one that holds the text")
    import_code(code)
    with (
        reporting(OSError, ValueError, WorkerError),
        tqdm(unit=" characters", unit_scale=True) as bar,
    ):
        is_inside = raw.resolve().is_relative_to(folder.resolve())
        files = list_files(raw, () if is_inside else set(folder.resolve().rglob("*")))
        lines = (line for file in files for line in read_raw_text(file, encoding))
        sizes = build_tables(
            pipeline,
            lines,
            folder,
            limit,
            bar.update,
            workers=workers,
            scheduler=scheduler,
            code=code,
            force=force,
        )
    for path, size in sizes.items():
        typer.secho(f"Wrote {path}: {size:,} features", fg="green")
