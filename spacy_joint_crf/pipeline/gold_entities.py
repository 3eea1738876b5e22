"""What gold data says about the entity labels of the predicted tokens."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH
from spacy.errors import Errors
from spacy.strings import get_string_id
from spacy.training import Example

from ..gold import MISSING, OUTSIDE
from .alignment import Alignment, touches
from .schemes import ChunkScheme
from .scorers import align_examples, unmarked_types


def allowed_labels(
    alignment: Alignment, scheme: ChunkScheme, numbers: Mapping[str, int]
) -> np.ndarray:
    """bool (units, width). Missing annotation and misaligned entities allow every label."""
    ours, gold = alignment.predicted, alignment.gold
    iob = gold.column(ENT_IOB)
    may_be_entity = (iob == MISSING) | ((iob != OUTSIDE) & (gold.column(ENT_TYPE) != 0))
    outside = ~touches(gold.spread(may_be_entity), ours.starts, ours.ends)
    allowed = np.ones((len(outside), len(scheme.types)), bool)
    allowed[outside] = scheme.types < 0
    for name, flags in unmarked_types(gold, numbers).items():
        allowed[outside & touches(flags, ours.starts, ours.ends)] |= scheme.types == numbers[name]
    kinds = {get_string_id(name): number for name, number in numbers.items()}
    entities = gold.entities()
    for k, first, end in _aligned(alignment, entities.starts, entities.ends):
        labels = scheme.labels(kinds[int(entities.types[k])], end - first)
        allowed[first:end] = labels[:, None] == np.arange(allowed.shape[1])
    return allowed


def gold_marks(examples: Sequence[Example]) -> set[int]:
    """The values of ENT_IOB in the gold data."""
    return {mark for eg in examples for mark in set(eg.reference.to_array(ENT_IOB).tolist())}


def misaligned_entities(examples: Sequence[Example]) -> Iterator[str]:
    """The gold entities that have an edge inside a predicted token."""
    suspects = (
        example
        for example in examples
        if not np.array_equal(example.predicted.to_array(ORTH), example.reference.to_array(ORTH))
        and example.reference.ents
    )
    for alignment in align_examples(suspects):
        starts, ends, _ = alignment.gold.entities()
        fits = alignment.predicted.find(starts, ends)[2]
        yield from alignment.gold.texts(starts[~fits], ends[~fits])


def incorrect_spans(
    alignment: Alignment, scheme: ChunkScheme, numbers: Mapping[str, int], key: str
) -> Iterator[tuple[int, np.ndarray]]:
    """The first unit and the labels of each span in the group `key`, which is known to be wrong."""
    spans = list(alignment.gold.group(key))
    starts, ends = np.array([item[:2] for item in spans], np.intp).reshape(-1, 2).T
    for k, first, end in _aligned(alignment, starts, ends):
        span = spans[k][2]
        if any((e.start, e.end, e.label) == (span.start, span.end, span.label) for e in span.ents):
            raise ValueError(Errors.E868)
        if span.label_ in numbers:
            yield first, scheme.labels(numbers[span.label_], end - first)
        elif span.label_ == "O":
            yield first, np.zeros(end - first, np.intp)


def _aligned(
    alignment: Alignment, starts: np.ndarray, ends: np.ndarray
) -> Iterator[tuple[int, int, int]]:
    """The index, first unit and end of each span that is whole units of one sequence."""
    firsts, lasts, fits = alignment.predicted.find(starts, ends)
    bounds = alignment.predicted.units.bounds
    fits &= bounds.searchsorted(firsts, "right") == bounds.searchsorted(lasts, "right")
    for k in np.flatnonzero(fits & (firsts <= lasts)).tolist():
        yield k, int(firsts[k]), int(lasts[k]) + 1
