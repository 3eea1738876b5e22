"""`spacy joint-crf pretrain`: vectors and clusters from raw text."""

from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option

from .options import Code, reporting


def pretrain(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="RAW.txt",
            help="Files or folders of raw text, a paragraph to a line: plain, .gz or .xz.",
        ),
    ],
    folder: Annotated[
        Path, Argument(metavar="DIR", file_okay=False, help="The resources folder to write into.")
    ],
    lang: Annotated[str, Option("--lang", "-l", help="The language.")] = "zh",
    pipeline: Annotated[
        str | None,
        Option(
            "--pipeline",
            "-p",
            help="The pipeline whose tokenizer finds the words.",
            show_default="jieba for Chinese, else spaCy's rules",
        ),
    ] = None,
    encoding: Annotated[str | None, Option(help="The encoding, if not to be worked out.")] = None,
    width: Annotated[int, Option(min=2, help="The size of a vector.")] = 64,
    epochs: Annotated[int, Option(min=1, help="Passes over the text.")] = 5,
    min_count: Annotated[int, Option(min=1, help="Leave out what is rarer than this.")] = 4,
    limit: Annotated[int, Option(min=2, help="The most entries that a file may have.")] = 100_000,
    seed: Annotated[int, Option(min=0, max=2**31, help="The random seed.")] = 0,
    workers: Annotated[
        int, Option("--workers", "-w", min=1, help="Threads. Only one gives repeatable results.")
    ] = 1,
    code: Code = None,
    force: Annotated[bool, Option("--force", "-F", help="Overwrite earlier files.")] = False,
) -> None:
    """Learn vectors, clusters and accessor variety from raw text, for init-config --resources."""
    if not find_spec("gensim"):
        raise BadParameter(
            "pretrain needs gensim. In a clone of spacy-joint-crf, run "
            "`python scripts/install_gensim.py`, then `pip install '.[pretrain]'`."
        )

    from spacy.cli._util import import_code
    from tqdm import tqdm

    from ..corpus.detection import read_raw_text
    from ..corpus.files import list_files
    from ..textfiles import replacing
    from ..training.pretraining import file_names, write_resources
    from ..training.rawtext import split_words

    import_code(code)
    lang = lang.lower()
    outputs = [folder / name for name in file_names(lang)]
    for path in outputs:
        if path.is_dir() or (path.exists() and not force):
            raise BadParameter(f"{path} already exists. Use --force to overwrite a file.")
    with reporting(ValueError):
        excluded = {path.resolve() for path in outputs}
        files = [file for path in inputs for file in list_files(path, excluded)]
        lines = (line for file in files for line in read_raw_text(file, encoding))
        with ExitStack() as stack:
            drafts = {path.name: stack.enter_context(replacing(path)) for path in outputs}
            progress = stack.enter_context(tqdm(lines, "reading", unit=" lines", unit_scale=True))
            sizes = write_resources(
                split_words(progress, lang, pipeline),
                drafts,
                min_count=min_count,
                limit=limit,
                width=width,
                epochs=epochs,
                seed=seed,
                workers=workers,
            )
    for path in outputs:
        typer.secho(f"Wrote {path}: {sizes[path.stem]:,} {path.stem}", fg="green")
