"""`python -m benchmarks.commands CORPORA`: the commands' wall time and memory. Linux only."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

from spacy_joint_crf.evaluation.tables import make_table
from spacy_joint_crf.textfiles import read_lines

from .raw import wikipedia
from .training import Run


def measure(source: Path, demo: Path, work: Path) -> Iterator[list[str]]:
    news = source / "peoples-daily-1998/199801.txt"
    yield ["convert, 1.1M words", *_run("convert", news, work / "news.spacy")]
    text = _first(wikipedia(source, "zh"), 9 * 10**6, len, work / "zh.txt")
    for workers in (1, 2):
        figures = _run("annotate", demo, text, "--output", work / "out.txt", "--workers", workers)
        yield [f"annotate, 9M characters, --workers {workers}", *figures]
    tagger = Run("ewt", "tagger", "discrete").pipeline(source)
    for words in (10**6, 10**7):
        text = _first(wikipedia(source, "en"), words, lambda s: len(s.split()), work / "en.txt")
        yield [f"meta, {words:,} English words", *_run("meta", tagger, text, work / str(words))]


def _first(raw: Path, size: int, length: Callable[[str], int], path: Path) -> Path:
    """A file with this much of a text, which starts again if it is too short."""
    with path.open("w", encoding="utf8") as file:
        for line in cycle(read_lines(raw)):
            print(line, file=file)
            if (size := size - length(line)) <= 0:
                break
    return path


def _run(*arguments: object) -> list[str]:
    command = [sys.executable, "-m", "spacy", "joint-crf", *map(str, arguments)]
    start = perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return [f"{perf_counter() - start:.0f}", f"{usage.ru_maxrss / 1000:,.0f}"]


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
    demo: Annotated[Path, Option(exists=True, help="What `make demo` trained.")] = Path(
        "training/news/model-best"
    ),
) -> None:
    """Print the table, start-up included. Run it on an idle machine."""
    with TemporaryDirectory() as work:
        lines = list(measure(corpora, demo, Path(work)))
    Console().print(make_table("Commands", ["", "Seconds", "Largest process, MB"], lines))


if __name__ == "__main__":
    typer.run(main)
