"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

Code = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="A Python file that registers your own attributes."),
]
Workers = Annotated[int, Option("--workers", "-w", min=1, help="Processes on this machine.")]
Scheduler = Annotated[
    str | None, Option(metavar="URL", help="A Dask scheduler whose workers can load PIPELINE.")
]


def check_workers(workers: int, scheduler: str | None) -> None:
    if scheduler and workers > 1:
        raise BadParameter("give --workers or --scheduler: a cluster has its own workers")
