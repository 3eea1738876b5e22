"""A pipeline over a stream of lines: in order, in bounded memory, here or on a cluster."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import torch
from spacy.language import Language
from spacy.util import import_file

from .loading import load_pipeline

SHARD_CHARACTERS = 50_000
"""Enough work to hide the cost of sending it to a worker."""

_CLUSTER_TIMEOUT = 30
# Workers often join a cluster after the job has started, and should find work waiting.
_CLUSTER_BACKLOG = 64
_loaded = threading.local()


class Shard(NamedTuple):
    """Consecutive lines, the number of the first, counted from 1, and their file if known."""

    first: int
    lines: list[str]
    path: str = ""


class WorkerError(RuntimeError):
    """The workers cannot be reached or cannot load the pipeline, or one was lost for good."""


def split_shards(lines: Iterable[str], characters: int = SHARD_CHARACTERS) -> Iterator[Shard]:
    """Cut a stream into at least one shard. The cuts depend on the text alone."""
    shard, size = Shard(1, []), 0
    for line in lines:
        shard.lines.append(line)
        size += len(line) + 1
        if size >= characters:
            yield shard
            shard, size = Shard(shard.first + len(shard.lines), []), 0
    if shard.lines or shard.first == 1:
        yield shard


def map_shards[Result](
    function: Callable[[Language, Shard], Result],
    pipeline: str,
    shards: Iterable[Shard],
    *,
    workers: int = 1,
    scheduler: str | None = None,
    code: Path | None = None,
) -> Generator[tuple[Shard, Result]]:
    """Yield each shard with `function(nlp, shard)`, in order, reading only a few shards ahead.

    Each worker loads `pipeline`, a name or a path, once, after the Python file `code`. `function`
    must be importable by the workers, or a `partial` of such a function. It runs in a memory zone,
    so it must return plain data, not `Doc`s, and on a cluster it may run twice for one shard.
    """
    if Path(pipeline).exists():
        pipeline = str(Path(pipeline).absolute())
    code, job = code and code.absolute(), uuid4().hex
    pending: deque[tuple[Shard, Future[Result]]] = deque()

    def take() -> tuple[Shard, Result]:
        shard, future = pending.popleft()
        return shard, future.result()

    with _cluster(scheduler) if scheduler else _local(workers) as (executor, backlog):
        for shard in shards:
            pending.append((shard, executor.submit(_run, function, pipeline, code, job, shard)))
            while pending and (len(pending) >= backlog or pending[0][1].done()):
                yield take()
        while pending:
            yield take()


def _run[Result](
    function: Callable[[Language, Shard], Result],
    pipeline: str,
    code: Path | None,
    job: str,
    shard: Shard,
) -> Result:
    # A cluster outlives a job, and the pipeline on disk may have been trained again since.
    # Threads have a copy each, because a memory zone belongs to one.
    if getattr(_loaded, "job", None) != job:
        try:
            if code:
                import_file("python_code", code)
            _loaded.nlp, _loaded.job = load_pipeline(pipeline), job
        except (OSError, ValueError, ImportError) as error:
            raise WorkerError(error) from error
    with _loaded.nlp.memory_zone():
        return function(_loaded.nlp, shard)


@contextmanager
def _local(workers: int) -> Iterator[tuple[Executor, int]]:
    """Give an executor on this machine, and the number of shards that keeps it busy."""
    executor: Executor
    if workers == 1:
        executor, backlog = ThreadPoolExecutor(1), 1
    else:
        # A forked worker is spared seconds of imports.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        executor = ProcessPoolExecutor(workers, context, _start_worker)
        backlog = 4 * workers
    try:
        yield executor, backlog
    except BrokenExecutor as error:
        raise WorkerError("a worker was killed: if memory ran out, use fewer workers") from error
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # PyTorch hangs in a forked process unless it keeps to a single thread.
    torch.set_num_threads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A command that is killed cannot stop its workers, which would wait for work for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """The same for a Dask cluster, which runs the shards of a lost worker again on another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise WorkerError("a cluster needs Dask: pip install 'spacy-joint-crf[dask]'") from error
    try:
        client = Client(address, timeout=_CLUSTER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkerError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CLUSTER_TIMEOUT)
        except TimeoutError as error:
            raise WorkerError(f"the cluster has no workers: run dask worker {address}") from error
        backlog = _CLUSTER_BACKLOG + 2 * sum(client.nthreads().values())
        try:
            yield client.get_executor(pure=False), backlog
        except KilledWorker as error:
            raise WorkerError(f"one shard killed several workers: {error}") from error
        except CancelledError as error:
            raise WorkerError(f"the scheduler at {address} was lost") from error
