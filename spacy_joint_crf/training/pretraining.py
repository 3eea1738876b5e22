"""Raw text to the vectors, clusters and varieties of a resources folder."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from . import rawtext
from .clusters import cluster_paths, write_clusters
from .config import VARIETY
from .variety import write_variety
from .word2vec import train_vectors, write_vectors


class Kind(NamedTuple):
    split: Callable[[str], list[str]]
    neighbours: str  # the kind of unit that it predicts
    offsets: tuple[int, ...]
    leaves: int = 0  # the number of clusters


# Most bigrams are too rare to be contexts, so a bigram predicts the characters round it.
KINDS = {
    "words": Kind(rawtext.words, "words", (-2, -1, 1, 2), 1000),
    "characters": Kind(rawtext.characters, "characters", (-2, -1, 1, 2), 256),
    "bigrams": Kind(rawtext.bigrams, "characters", (-2, -1, 2, 3)),
}


def file_names(lang: str) -> list[str]:
    kinds = list(KINDS) if lang == "zh" else ["words"]
    names = [f"{name}.vec" for name in kinds] + [f"{n}.clusters" for n in kinds if KINDS[n].leaves]
    return [*names, VARIETY] if lang == "zh" else names


def write_resources(
    lines: Iterable[list[str]],
    files: Mapping[str, Path],
    *,
    min_count: int,
    limit: int,
    **word2vec: int,
) -> dict[str, int]:
    """Learn from lines of words, and count the entries of each kind.

    files: where to write each of `file_names`.
    word2vec: the options of `train_vectors`.
    """
    kinds = {name: kind for name, kind in KINDS.items() if f"{name}.vec" in files}
    with TemporaryDirectory() as folder:
        text = Path(folder, "text")
        with text.open("w", encoding="utf8") as file:
            for words in lines:
                if normal := rawtext.normalise(" ".join(words)).split():
                    print(" ".join(normal), file=file)
        streams = {
            name: rawtext.make_stream(text, kind.split, Path(folder, name), min_count, limit)
            for name, kind in kinds.items()
        }
        for name, stream in streams.items():
            if len(stream.units) < 2:
                raise ValueError(
                    f"the text is too short: fewer than two {name} occur {min_count} times or more"
                )
        for name, kind in kinds.items():
            stream = streams[name]
            vectors = train_vectors(stream, streams[kind.neighbours], kind.offsets, **word2vec)
            write_vectors(files[f"{name}.vec"], stream.units, vectors)
            if kind.leaves:
                paths = cluster_paths(vectors, kind.leaves)
                write_clusters(files[f"{name}.clusters"], stream.units, paths, stream.counts)
        sizes = {name: len(stream.units) for name, stream in streams.items()}
        if VARIETY in files:
            sizes["strings"] = write_variety(
                files[VARIETY], streams["characters"], min_count, limit
            )
    return sizes
