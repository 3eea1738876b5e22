"""What several commands share: options, notes, and how they fail."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option, secho

Code = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="A Python file that registers your own attributes."),
]
Workers = Annotated[int, Option("--workers", "-w", min=1, help="Processes on this machine.")]
Scheduler = Annotated[
    str | None, Option(metavar="URL", help="A Dask scheduler whose workers can load PIPELINE.")
]


@contextmanager
def reporting(*kinds: type[Exception]) -> Iterator[None]:
    """End the command with the message of such an error, and no traceback."""
    try:
        yield
    except kinds as error:
        secho(f"Error: {error}", fg="red", err=True)
        raise Exit(1) from error


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        secho(f"Note: {note}", fg="yellow")


def check_workers(workers: int, scheduler: str | None) -> None:
    if scheduler and workers > 1:
        raise BadParameter("give --workers or --scheduler: a cluster has its own workers")
