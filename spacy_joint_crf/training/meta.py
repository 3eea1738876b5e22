"""Tables of meta features, counted over raw text that a pipeline labels."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from spacy.language import Language

from ..features.meta import MetaTable, count_records
from ..loading import load_pipeline
from ..pipeline.base import JointPipe
from ..pipeline.tokenizer import find_words
from ..shards import Shard, map_shards, split_shards
from ..textfiles import replacing

SHARD_CHARACTERS = 400_000


def count_shard(nlp: Language, shard: Shard) -> dict[str, np.ndarray]:
    """Each component's counts."""
    pieces = (
        line[k : k + nlp.max_length]
        for line in shard.lines
        for k in range(0, len(line), nlp.max_length)
    )
    docs, counts, left = [find_words(nlp, piece) for piece in pieces], {}, _counted(nlp)
    for name, pipe in nlp.pipeline:
        if name in left:
            counts[name] = count_records(*left.pop(name).fired_features(docs))
        if left:
            docs = list(pipe.pipe(docs) if hasattr(pipe, "pipe") else map(pipe, docs))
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

    A shard's counts are kept in `folder` until the end, under a hash of its text and of the models,
    so that an interrupted run resumes. `code` is for the workers: the caller has imported it.
    """
    nlp = load_pipeline(pipeline)
    pipes = _counted(nlp)
    if not pipes:
        raise ValueError(f"{pipeline} has no joint or discrete CRF component to count features of")
    paths = {
        name: folder / f"{nlp.get_pipe_meta(name).factory.removeprefix('joint_crf_')}.meta"
        for name in pipes
    }
    for path in paths.values():
        if path.exists() and not force:
            raise ValueError(f"{path} already exists. Use --force to overwrite it.")
    models = hashlib.sha256(nlp.to_bytes(exclude=["vocab", "meta.json"])).digest()
    scratch = folder / "meta-shards"
    places: list[Path] = []

    def place(shard: Shard) -> Path:
        return scratch / hashlib.sha256(models + "\n".join(shard.lines).encode()).hexdigest()[:32]

    def unfinished() -> Iterator[Shard]:
        for shard in split_shards(lines, SHARD_CHARACTERS):
            places.append(place(shard))
            if all((places[-1] / f"{name}.npy").exists() for name in pipes):
                progress(sum(map(len, shard.lines)))
            else:
                yield shard

    results = map_shards(
        count_shard, pipeline, unfinished(), workers=workers, scheduler=scheduler, code=code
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
            table = MetaTable.from_counts(pipe.counted_templates, pipe.lanes, files, limit)
            if not len(table.records):
                shutil.rmtree(scratch)
                raise ValueError("no feature occurs twice in the raw text: give much more of it")
            table.to_disk(drafts.enter_context(replacing(paths[name])))
            sizes[paths[name]] = len(table.records)
    shutil.rmtree(scratch)
    return sizes


def _counted(nlp: Language) -> dict[str, JointPipe]:
    return {n: p for n, p in nlp.pipeline if isinstance(p, JointPipe) and p.counted_templates}
