"""Skip-gram vectors whose contexts know their place.

A unit predicts its neighbours, and "the, one to the left" is another context than "the, two to the
right". Units that can stand in for each other then lie together, rather than units on one topic.
gensim's `Word2Vec` has no such contexts. Its bag-of-words `Doc2Vec` is the same skip-gram with
negative sampling, so a "document" here is some of a unit's contexts, tagged with the unit.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from tqdm import tqdm

from .rawtext import FIRST, RARE, Stream

_CONTEXT_UNITS = 10_000  # rarer neighbours count as one
_BLOCK = 1 << 20  # units that are shuffled together
_RUN = 16  # occurrences of a unit in one document
_SAMPLE = 1e-4  # a unit with a greater share of the text is thinned out, as in word2vec
_ENOUGH = 100  # occurrences that are never thinned out, however short the text


class Contexts:
    """The documents of one epoch, sampled anew at each pass."""

    def __init__(
        self, targets: Stream, neighbours: Stream, offsets: Sequence[int], seed: int, progress: tqdm
    ) -> None:
        self._targets, self._neighbours, self._offsets = targets, neighbours, offsets
        self._random = np.random.default_rng(seed)
        self._progress = progress
        often = max(_SAMPLE * len(targets), _ENOUGH)
        self._chances = np.concatenate([np.zeros(FIRST), np.sqrt(often / targets.counts)])
        self._names = np.array(
            [[f"{offset}:{k}" for k in range(_CONTEXT_UNITS)] for offset in offsets], object
        )

    def __iter__(self) -> Iterator[TaggedDocument]:
        size = len(self._targets)
        for start in self._random.permutation(range(0, size, _BLOCK)):
            end = min(start + _BLOCK, size)
            yield from self._documents(start, end)
            self._progress.update(end - start)

    def _documents(self, start: int, end: int) -> Iterator[TaggedDocument]:
        targets = self._targets.read(start, end)
        places = np.flatnonzero(self._random.random(len(targets)) < self._chances[targets])
        places = self._random.permutation(places)
        places = places[np.argsort(targets[places], kind="stable")]
        targets = targets[places]
        columns = []
        for names, offset in zip(self._names, self._offsets, strict=True):
            numbers = self._neighbours.read(start + offset, end + offset)[places]
            columns.append(names[np.where(numbers < _CONTEXT_UNITS, numbers, RARE)])
        contexts = np.stack(columns, axis=1)
        ranks = np.arange(len(targets)) - np.searchsorted(targets, targets)
        runs = list(pairwise([*np.flatnonzero(ranks % _RUN == 0).tolist(), len(targets)]))
        self._random.shuffle(runs)
        for first, last in runs:
            yield TaggedDocument(contexts[first:last].ravel().tolist(), [int(targets[first])])


def train_vectors(
    targets: Stream,
    neighbours: Stream,
    offsets: Sequence[int],
    *,
    width: int,
    epochs: int,
    seed: int,
    workers: int,
) -> np.ndarray:
    """A row for each of `targets.units`. The two streams are views of one text, place by place."""
    # One more pass than there are epochs counts the contexts.
    total = len(targets) * (epochs + 1)
    with tqdm(desc=targets.path.stem, total=total, unit="", unit_scale=True) as progress:
        model = Doc2Vec(
            Contexts(targets, neighbours, offsets, seed, progress),
            dm=0,
            vector_size=width,
            alpha=0.05,
            negative=5,
            sample=0,
            min_count=1,
            epochs=epochs,
            seed=seed,
            workers=workers,
        )
    return model.dv.vectors[FIRST:]


def write_vectors(path: Path, units: Sequence[str], vectors: np.ndarray) -> None:
    """The word2vec text format, with four decimals: gensim's nine digits double the size."""
    numbers = " %.4f" * vectors.shape[1]
    with path.open("w", encoding="utf8") as file:
        print(*vectors.shape, file=file)
        for unit, row in zip(units, vectors, strict=True):
            print(unit + numbers % tuple(row.tolist()), file=file)
