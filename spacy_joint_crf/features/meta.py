"""Meta features (Chen et al.): how often a feature fired with a label in machine-labelled text.

A record is one uint64: a feature's key, with its template's number and a lane in the low 24 bits.
The lane is a label's number, or an arc's direction and distance.

A record's grade is 4 * level + bucket. The bucket ranks its wins within its template. That mostly
tells how common the feature is, so the level adds what share of its chances it won.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import srsly

from ..textfiles import FileError

OTHER, LOW, MIDDLE, HIGH = range(4)
BUCKETS, LEVELS = 4, 6

KEY = ~np.uint64(2**24 - 1)

_MAX_TEMPLATES, _MAX_LANES = 256, 1024
_LANE_BITS = 16
_TOPS = 0.1, 0.3  # of a template's records, that are HIGH, and MIDDLE or HIGH
_LEVEL_EDGES = [0.03, 0.15, 0.4, 0.7, 0.95]
_LARGEST_COUNT = 2**16 - 1  # larger counts are not told apart
_PART = 4_000_000  # records that are merged at a time
_FORMAT = 1


class Fired(NamedTuple):
    """The features of some candidate labels or arcs."""

    keys: np.ndarray  # (templates, candidates)
    lanes: np.ndarray
    won: np.ndarray  # whether each is part of the best analysis


def count_records(fired: Fired) -> np.ndarray:
    """uint64 (2, records): the sorted records, and how often each lost << 32 | it fired."""
    templates = np.arange(len(fired.keys), dtype=np.uint64)[:, None] << _LANE_BITS
    every = fired.keys & KEY | templates | fired.lanes.astype(np.uint64)
    records, counts = np.unique(every, return_counts=True)
    losers, losses = np.unique(every[:, ~fired.won], return_counts=True)
    counts[records.searchsorted(losers)] += losses << 32
    return np.array([records, counts], np.uint64)


def check_size(templates: Sequence[str], lanes: Sequence[str]) -> None:
    if len(templates) > _MAX_TEMPLATES or len(lanes) > _MAX_LANES:
        raise ValueError(
            f"Meta features take up to {_MAX_TEMPLATES} templates and {_MAX_LANES} labels, not "
            f"{len(templates)} and {len(lanes)}."
        )


def template_of(records: np.ndarray) -> np.ndarray:
    return (records >> _LANE_BITS).astype(np.uint8)


def lane_of(records: np.ndarray) -> np.ndarray:
    return records.astype(np.uint16)


@dataclass
class MetaTable:
    templates: list[str]
    lanes: list[str]
    records: np.ndarray  # sorted
    grades: np.ndarray

    @classmethod
    def from_counts(
        cls,
        templates: list[str],
        lanes: list[str],
        files: Sequence[Path],
        limit: int,
        lanes_compete: bool,
    ) -> MetaTable:
        """Grade what `count_records` found, saved in `.npy` files, and keep the commonest.

        Within a template, the top tenth is HIGH, the next fifth MIDDLE and the rest LOW. Records
        with as many wins share the lower bucket, those with under two are OTHER, and those that
        fired once are dropped.

        lanes_compete: a feature's firing in one lane was a chance for all the others.
        """
        by_wins = np.zeros((len(templates), _LARGEST_COUNT + 1), np.int64)
        by_count, least = np.zeros(_LARGEST_COUNT + 1, np.int64), 2
        records, facts = np.zeros(0, np.uint64), np.zeros((3, 0), np.uint16)
        for more, counts, wins in _merged(files):
            chances = counts
            if lanes_compete:
                _, features = np.unique(more >> _LANE_BITS, return_inverse=True)
                chances = np.bincount(features, counts)[features]
            levels = np.digitize(wins / chances, _LEVEL_EDGES)
            own = np.minimum([counts, wins, levels], _LARGEST_COUNT).astype(np.uint16)
            np.add.at(by_wins, (template_of(more), own[1]), 1)
            np.add.at(by_count, own[0], 1)
            least = max(least, int(np.count_nonzero(by_count[::-1].cumsum() > limit)))
            old, new = facts[0] >= least, own[0] >= least
            records = np.append(records[old], more[new])
            facts = np.hstack([facts[:, old], own[:, new]])
        _, wins, levels = facts
        ranks, owners = by_wins[:, ::-1].cumsum(1)[:, ::-1], template_of(records)
        buckets = LOW + sum(ranks[owners, wins] <= top * ranks[owners, 2] for top in _TOPS)
        grades = BUCKETS * levels + np.where(wins > 1, buckets, OTHER)
        return cls(templates, lanes, records, grades.astype(np.uint8))

    def renumbered(self, templates: Sequence[str], lanes: Sequence[str]) -> MetaTable:
        """The table for a model with these templates and lanes. What it lacks is dropped."""
        check_size(templates, lanes)

        def numbers(old: Iterable[str], new: Sequence[str]) -> np.ndarray:
            return np.array([new.index(name) if name in new else -1 for name in old])

        t = numbers(self.templates, templates)[template_of(self.records)]
        lane = numbers(self.lanes, lanes)[lane_of(self.records)]
        kept = (t >= 0) & (lane >= 0)
        records = self.records[kept] & KEY | (t[kept] << _LANE_BITS | lane[kept]).astype(np.uint64)
        return MetaTable(list(templates), list(lanes), records, self.grades[kept])

    def to_disk(self, path: Path) -> None:
        srsly.write_msgpack(path, {"format": _FORMAT, **vars(self)})

    @classmethod
    def from_disk(cls, path: str | Path) -> MetaTable:
        try:
            data = srsly.msgpack_loads(Path(path).read_bytes())
            if data.pop("format") > _FORMAT:
                raise FileError(path, None, "is from a newer release: upgrade spacy-joint-crf")
            return cls(**data)
        except FileError:
            raise
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise FileError(
                path, None, f"is not a whole table of meta features: {error}"
            ) from error


def _merged(files: Sequence[Path]) -> Iterator[tuple[np.ndarray, ...]]:
    """The records with their total counts and wins, one range of keys at a time."""
    sizes = (np.load(file, mmap_mode="r").shape[1] for file in files)
    parts = sum(sizes) // _PART + 1
    edges = [(k * 2**40 // parts) << 24 for k in range(parts)]
    for low, high in zip(edges, [*edges[1:], 2**64 - 1], strict=True):
        pieces = []
        for file in files:
            counted = np.load(file, mmap_mode="r")
            start, end = counted[0].searchsorted(np.array([low, high], np.uint64))
            pieces.append(np.array(counted[:, start:end]))
        records, both = np.hstack(pieces)
        records, which = np.unique(records, return_inverse=True)
        counts = np.bincount(which, both.astype(np.uint32))
        yield records, counts, counts - np.bincount(which, both >> 32)
