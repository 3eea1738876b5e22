"""Predicted units against gold tokens, by offsets that do not count whitespace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.errors import Errors
from spacy.tokens import Doc, Span

from ..features.characters import KIND, LAST_CODE, NORM, SPACE, character_table
from ..features.units import Units, token_array, token_units
from ..gold import BEGINS, INSIDE


class Entities(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    types: np.ndarray  # hashes


class Side:
    """One analysis of the texts. Its `starts` and `ends` count only what is not whitespace."""

    def __init__(self, units: Units) -> None:
        self.units = units
        codes = np.minimum(units.codes, LAST_CODE)
        solid = character_table()[KIND, codes] < SPACE
        self.text = character_table()[NORM, codes[solid]]
        self._offsets = np.concatenate([[0], np.cumsum(solid)])
        self.starts, self.ends = self._offsets[units.starts], self._offsets[units.ends]

    def column(self, attribute: int) -> np.ndarray:
        """A token attribute, for each unit."""
        return token_array(self.units.docs, attribute)[self.units.positions]

    def names(self, hashes: np.ndarray) -> np.ndarray:
        """The strings of a column's values."""
        strings = self.units.docs[0].vocab.strings
        distinct, which = np.unique(hashes, return_inverse=True)
        return np.array([strings[key] for key in distinct.tolist()], str)[which]

    def entities(self) -> Entities:
        iob, types = token_array(self.units.docs, [ENT_IOB, ENT_TYPE]).T
        numbers = np.cumsum(iob == BEGINS) * (((iob == BEGINS) | (iob == INSIDE)) & (types != 0))
        numbers, types = numbers[self.units.positions], types[self.units.positions]
        firsts = np.flatnonzero((numbers > 0) & (np.diff(numbers, prepend=0) != 0))
        lasts = np.flatnonzero((numbers > 0) & (np.diff(numbers, append=0) != 0))
        return Entities(self.starts[firsts], self.ends[lasts], types[firsts])

    def group(self, key: str) -> Iterator[tuple[int, int, Span]]:
        """The start and end of each span in the span groups of this name."""
        return self.spans(lambda doc: doc.spans.get(key, ()))

    def spans(self, find: Callable[[Doc], Iterable[Span]]) -> Iterator[tuple[int, int, Span]]:
        offset = 0
        for doc in self.units.docs:
            for span in find(doc):
                start, end = self._offsets[[offset + span.start_char, offset + span.end_char]]
                yield start, end, span
            offset += (doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0) + 1

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for each character, from one for each unit."""
        return np.repeat(values, self.ends - self.starts)

    def find(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each span's first and last unit, and whether its ends are theirs."""
        firsts = np.searchsorted(self.starts[:-1], starts)
        lasts = np.searchsorted(self.ends[:-1], ends)
        return firsts, lasts, (self.starts[firsts] == starts) & (self.ends[lasts] == ends)

    def texts(self, starts: np.ndarray, ends: np.ndarray) -> Iterator[str]:
        """Each span of whole units, as it is written."""
        (firsts, lasts, _), units = self.find(starts, ends), self.units
        spans = zip(units.starts[firsts].tolist(), units.ends[lasts].tolist(), strict=True)
        return (units.text[start:end] for start, end in spans)


class Alignment:
    def __init__(self, units: Units, references: Sequence[Doc]) -> None:
        self.predicted, self.gold = Side(units), Side(token_units(references))
        if not np.array_equal(self.predicted.text, self.gold.text):
            ours, theirs = self.predicted.text, self.gold.text
            size = min(len(ours), len(theirs))
            at = np.append(ours[:size] != theirs[:size], True).argmax()
            x, y = ("".join(map(chr, text[max(at - 10, 0) : at + 10])) for text in (ours, theirs))
            raise ValueError(Errors.E949.format(x=repr(x), y=repr(y)))

    def gold_column(self, attribute: int) -> np.ndarray:
        """For each predicted unit, the attribute of the gold token with its span, or else 0."""
        firsts, lasts, aligned = self.gold.find(self.predicted.starts, self.predicted.ends)
        return self.gold.column(attribute)[firsts] * (aligned & (firsts == lasts))


def touches(flags: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each span has a character whose flag is set."""
    counts = np.concatenate([[0], np.cumsum(flags)])
    return counts[ends] > counts[starts]
