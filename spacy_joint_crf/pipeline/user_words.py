"""Words that a user lists, which take effect without training."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from ..features.characters import DIGIT, LETTER, character_table
from ..features.hashing import SEED
from ..features.lexicon import (
    IS_ENTRY,
    IS_PREFIX,
    TAG_SHIFT,
    WEIGHT_SHIFT,
    Entry,
    Lexicon,
    extend,
    look_up,
)
from ..features.rules import FREE, JOIN, kind_at
from ..features.units import Units

Words = Iterable[str] | Mapping[str, str | None]


class Match(NamedTuple):
    first: int
    end: int  # the unit after the last
    tag: str


def as_entries(words: Words) -> list[Entry]:
    if isinstance(words, str):
        raise TypeError(f"Give a list of words or a dict of word to tag, as in [{words!r}].")
    pairs = words.items() if isinstance(words, Mapping) else ((word, None) for word in words)
    entries = []
    for word, tag in pairs:
        if not isinstance(word, str) or not isinstance(tag, str | None):
            raise TypeError(f"A word and its tag must be strings, not {word!r} and {tag!r}.")
        if word := word.strip():
            entries.append(Entry(word, tag or ""))
    return entries


def with_force(entries: Iterable[Entry], force: bool) -> list[Entry]:
    """Entries whose weight says whether they are forced. One with a tag outlasts one without."""
    in_order = sorted(entries, key=lambda entry: bool(entry.tag))
    return [Entry(word, tag, int(force)) for word, tag, _ in in_order]


def find_matches(lexicon: Lexicon, units: Units) -> np.ndarray:
    """(matches, 3): the first unit, the unit after the last and the entry's value, in order.

    A match covers whole units, and neither of its ends is inside what the text rules join,
    or between a digit and a letter.
    """
    links = units.links()
    text = units.codes, character_table(), units.starts, units.ends, links
    out = np.empty((len(units), 3), np.intp)
    while (count := _match(lexicon.slots, *text, out)) > len(out):
        out = np.empty((count, 3), np.intp)
    return out[:count]


def matches_in(matches: np.ndarray, run: slice) -> np.ndarray:
    """The matches that lie in a run of units, counted from its start."""
    inside = matches[slice(*matches[:, 0].searchsorted([run.start, run.stop]))]
    return inside[inside[:, 1] <= run.stop] - (run.start, run.start, 0)


def is_forced(matches: np.ndarray) -> np.ndarray:
    return (matches[:, 2] >> WEIGHT_SHIFT & 1) == 1


def longest_first(lexicon: Lexicon, matches: np.ndarray) -> list[Match]:
    """Matches that do not overlap: forced ones win, then the longest, then the leftmost."""
    order = np.lexsort((matches[:, 0] - matches[:, 1], ~is_forced(matches)))
    taken, chosen = bytearray(matches[:, 1].max(initial=0)), []
    for first, end, value in matches[order].tolist():
        if 1 not in taken[first:end]:
            taken[first:end] = b"\1" * (end - first)
            chosen.append(Match(first, end, lexicon.tags[value >> TAG_SHIFT]))
    return chosen


@kernel
def _is_edge(
    codes: np.ndarray, table: np.ndarray, starts: np.ndarray, links: np.ndarray, i: int
) -> bool:
    if i == 0 or i == len(starts):
        return True
    before, after = kind_at(codes, table, starts[i] - 1), kind_at(codes, table, starts[i])
    return links[i] != JOIN and not (links[i] == FREE and before == DIGIT and after == LETTER)


@kernel
def _match(
    slots: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    links: np.ndarray,
    out: np.ndarray,
) -> int:
    """Return the number of matches, and write as many as fit."""
    count = 0
    for i in range(len(starts)):
        key, j = SEED, i
        for c in range(starts[i], ends[-1] if _is_edge(codes, table, starts, links, i) else 0):
            key = extend(key, table, codes[c])
            value = look_up(slots, key)
            if c + 1 == ends[j]:
                j += 1
                if value & IS_ENTRY and _is_edge(codes, table, starts, links, j):
                    if count < len(out):
                        out[count, 0], out[count, 1], out[count, 2] = i, j, value
                    count += 1
            if not value & IS_PREFIX:
                break
    return count
