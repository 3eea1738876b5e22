"""Meta features (Chen et al.): how often a feature fired with a label in machine-labelled text.

A record is one uint64: a feature's key, with its template's number and a lane in the low 24 bits.
The lane is a label's number, or an arc's direction and distance.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import srsly

from ..textfiles import FileError

OTHER, LOW, MIDDLE, HIGH = range(4)

KEY = ~np.uint64(2**24 - 1)
MAX_TEMPLATES = 256
MAX_RECORDS = 2**24 - 2

_LANE_BITS = 16
_SHARES = {HIGH: 0.1, MIDDLE: 0.3}
_LARGEST_COUNT = 2**16  # larger counts are not told apart
_PART = 4_000_000  # records that are merged at a time
_FORMAT = 1


def count_records(keys: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """uint64 (2, records): the sorted records of features[t, i] firing in lanes[i], and counts."""
    if len(keys) > MAX_TEMPLATES:
        raise ValueError(f"Meta features take up to {MAX_TEMPLATES} templates, not {len(keys)}.")
    templates = np.arange(len(keys), dtype=np.uint64)[:, None] << _LANE_BITS
    records = keys & KEY | templates | lanes.astype(np.uint64)
    return np.array(np.unique(records, return_counts=True), np.uint64)


def template_of(records: np.ndarray) -> np.ndarray:
    return (records >> _LANE_BITS).astype(np.uint8)


def lane_of(records: np.ndarray) -> np.ndarray:
    return records.astype(np.uint16)


@dataclass
class MetaTable:
    templates: list[str]
    lanes: list[str]
    records: np.ndarray  # sorted
    buckets: np.ndarray

    @classmethod
    def from_counts(
        cls, templates: list[str], lanes: list[str], files: Sequence[Path], limit: int
    ) -> MetaTable:
        """Rank what `count_records` found, saved in `.npy` files, and keep the commonest.

        Within a template, the top tenth is HIGH, the next fifth MIDDLE and the rest LOW. Records
        with the same count share the lower bucket, and those seen once are dropped.
        """
        histogram = np.zeros((len(templates), _LARGEST_COUNT + 1), np.int64)
        records, counts, least = np.zeros(0, np.uint64), np.zeros(0, np.uint32), 2
        for more, totals in _merged(files):
            totals = np.minimum(totals, _LARGEST_COUNT).astype(np.uint32)
            np.add.at(histogram, (template_of(more), totals), 1)
            at_least = histogram.sum(0)[::-1].cumsum()[::-1]
            least = max(least, int(np.count_nonzero(at_least > limit)))
            records = np.append(records[counts >= least], more[totals >= least])
            counts = np.append(counts[counts >= least], totals[totals >= least])
        ranks = histogram[:, ::-1].cumsum(1)[:, ::-1]
        shares = ranks[template_of(records), counts] / ranks[template_of(records), 2]
        buckets = LOW + sum((shares <= share).astype(np.uint8) for share in _SHARES.values())
        return cls(templates, lanes, records, np.asarray(buckets))

    def renumbered(self, templates: Sequence[str], lanes: Sequence[str]) -> MetaTable:
        """The table for a model with these templates and lanes. What it lacks is dropped."""

        def numbers(old: Iterable[str], new: Sequence[str]) -> np.ndarray:
            return np.array([new.index(name) if name in new else -1 for name in old])

        t = numbers(self.templates, templates)[template_of(self.records)]
        lane = numbers(self.lanes, lanes)[lane_of(self.records)]
        kept = (t >= 0) & (lane >= 0)
        records = self.records[kept] & KEY | (t[kept] << _LANE_BITS | lane[kept]).astype(np.uint64)
        return MetaTable(list(templates), list(lanes), records, self.buckets[kept])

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


def _merged(files: Sequence[Path]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The records seen more than once with their total counts, one range of keys at a time."""
    sizes = (np.load(file, mmap_mode="r").shape[1] for file in files)
    parts = sum(sizes) // _PART + 1
    edges = [k * 2**64 // parts for k in range(parts)]
    for low, high in zip(edges, [*edges[1:], 2**64 - 1], strict=True):
        pieces = []
        for file in files:
            counted = np.load(file, mmap_mode="r")
            start, end = counted[0].searchsorted(np.array([low, high], np.uint64))
            pieces.append(np.array(counted[:, start:end]))
        records, counts = np.hstack(pieces)
        records, which = np.unique(records, return_inverse=True)
        totals = np.bincount(which, counts)
        yield records[totals > 1], totals[totals > 1]
