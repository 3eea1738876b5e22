"""Tables of meta features, counted over raw text that a pipeline labels."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from spacy.language import Language
from weasel.util import get_checksum

from .. import __version__
from ..features.meta import MetaTable, check_size, count_records
from ..loading import load_pipeline
from ..pipeline.base import JointPipe
from ..pipeline.tokenizer import find_words
from ..shards import Shard, WorkerError, map_shards, split_shards
from ..textfiles import replacing

SHARD_CHARACTERS = 400_000

_checksums: WeakKeyDictionary[Language, str] = WeakKeyDictionary()


def count_shard(nlp: Language, shard: Shard, checksum: str) -> dict[str, np.ndarray]:
    """Each component's counts, if the worker has the pipeline that the run began with."""
    if _checksum(nlp) != checksum:
        raise WorkerError(f"{nlp.path} has changed since the run began, or differs on a worker")
    pieces = (
        line[k : k + nlp.max_length]
        for line in shard.lines
        for k in range(0, len(line), nlp.max_length)
    )
    docs, counts, left = [find_words(nlp, piece) for piece in pieces], {}, _counted(nlp)
    for name in nlp.pipe_names:
        if name in left:
            counts[name] = count_records(left.pop(name).fired_features(docs))
        if left:
            docs = list(nlp.pipe(docs, disable={*nlp.pipe_names} - {name}))
    return counts


def build_tables(
    pipeline: str,
    lines: Iterable[str],
    folder: Path,
    limit: int,
    progress: Callable[[int], object],
    *,
    workers: int = 1,
    scheduler: str | None = None,
    code: Path | None = None,
    force: bool = False,
) -> dict[Path, int]:
    """Write a table for each component, and return their numbers of records.

    A shard's counts are kept in `folder` until the end, under a hash of its text, the models and
    `code`, so that an interrupted run resumes. The caller has imported `code`, as workers will.
    """
    nlp = load_pipeline(pipeline)
    pipes = _counted(nlp)
    if not pipes:
        raise ValueError(f"{pipeline} has no joint or discrete CRF component to count features of")
    for pipe in pipes.values():
        check_size(pipe.counted_templates, pipe.lanes)
    paths = {
        name: folder / f"{nlp.get_pipe_meta(name).factory.removeprefix('joint_crf_')}.meta"
        for name in pipes
    }
    if len(set(paths.values())) < len(paths):
        raise ValueError(f"{pipeline} has two components of one kind. Save it with one of each.")
    for path in paths.values():
        if path.exists() and not force:
            raise ValueError(f"{path} already exists. Use --force to overwrite it.")
    models = __version__ + _checksum(nlp) + (get_checksum(code) if code else "")
    scratch = folder / "meta-shards"
    places: list[Path] = []

    def place(shard: Shard) -> Path:
        return scratch / hashlib.sha256("\n".join([models, *shard.lines]).encode()).hexdigest()[:32]

    def unfinished() -> Iterator[Shard]:
        for shard in split_shards(lines, SHARD_CHARACTERS):
            places.append(place(shard))
            if all(_is_whole(places[-1] / f"{name}.npy") for name in pipes):
                progress(sum(map(len, shard.lines)))
            else:
                yield shard

    count = partial(count_shard, checksum=_checksum(nlp))
    results = map_shards(
        count, pipeline, unfinished(), workers=workers, scheduler=scheduler, code=code
    )
    for shard, counts in results:
        for name, counted in counts.items():
            with replacing(place(shard) / f"{name}.npy") as draft:
                np.save(draft, counted)
        progress(sum(map(len, shard.lines)))
    sizes = {}
    with ExitStack() as drafts:  # Either every table is replaced, or none.
        for name, pipe in pipes.items():
            files = [own / f"{name}.npy" for own in places]
            table = MetaTable.from_counts(
                pipe.counted_templates, pipe.lanes, files, limit, pipe.lanes_compete
            )
            if not len(table.records):
                cause = "no feature occurs twice in the raw text, or --limit leaves none"
                raise ValueError(f"{cause}: give much more text, or a higher limit")
            table.to_disk(drafts.enter_context(replacing(paths[name])))
            sizes[paths[name]] = len(table.records)
    for own in set(places):
        shutil.rmtree(own)
    with suppress(OSError):  # Another run's shards stay.
        scratch.rmdir()
    return sizes


def _checksum(nlp: Language) -> str:
    """Of the files that a pipeline was loaded from, as they were when this was first asked."""
    if nlp not in _checksums:
        assert nlp.path is not None
        names = "config.cfg", "vocab", "tokenizer", *nlp.component_names
        parts = (nlp.path / name for name in names)
        _checksums[nlp] = "".join(get_checksum(part) for part in parts if part.exists())
    return _checksums[nlp]


def _is_whole(counts: Path) -> bool:
    try:
        np.load(counts, mmap_mode="r")
    except OSError, EOFError, ValueError:
        return False
    return True


def _counted(nlp: Language) -> dict[str, JointPipe]:
    return {n: p for n, p in nlp.pipeline if isinstance(p, JointPipe) and p.counted_templates}
