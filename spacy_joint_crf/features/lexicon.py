"""Word lists, and finding their entries in a text.

A lexicon is a trie kept in a hash table: the hash of every prefix of every entry has a slot.
Entries match whatever their width or script, and only in their own letter case.
"""

import copy
import hashlib
import threading
import zlib
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import srsly

from ..compiled.jit import kernel
from ..compiled.simd import prefetch
from .characters import FOLDED, LAST_CODE, character_table, encode, translate
from .hashing import SEED, build_slots, home, locate, mix

MAX_ENTRY_LENGTH = 200
MAX_TAGS = 1023
MAX_WEIGHT = 63

# A slot's value is, from the lowest bit: is an entry, is a proper prefix, weight, tag number.
IS_ENTRY, IS_PREFIX = 1, 2
WEIGHT_SHIFT, TAG_SHIFT = 2, 8
VALUE_MASK = np.uint64(2**18 - 1)

_Change = list[bytes]  # words, their lengths and their values, each compressed
_loaded: WeakValueDictionary[bytes, Lexicon] = WeakValueDictionary()
_writing = threading.Lock()  # One for all lists, as a lock of their own could not be pickled.


class Entry(NamedTuple):
    word: str
    tag: str = ""
    weight: int = 0  # 0 to MAX_WEIGHT; what it means is up to the lexicon's owner


class Lexicon:
    """A word list that can change. It keeps no Python object for an entry."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.tags = [""]
        self.slots = build_slots(np.zeros(0, np.uint64), 0)
        self._used = 0
        # The changes so far, in order. Adding a word again replaces it; value 0 removes it.
        self._changes: list[_Change] = []
        self._original: Lexicon | None = None  # the owner of `slots`, until this list changes
        self.add(entries)

    def __bool__(self) -> bool:
        return self._used > 0

    def add(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        _check_lengths(words := [entry.word for entry in entries])
        with _writing:
            tags = list(dict.fromkeys([*self.tags, *(entry.tag for entry in entries)]))
            if len(tags) - 1 > MAX_TAGS:
                raise ValueError(f"A word list may have {MAX_TAGS} tags, not {len(tags) - 1}.")
            self.tags = tags  # First, as another thread may find an entry at once.
            numbers = {tag: number << TAG_SHIFT | IS_ENTRY for number, tag in enumerate(tags)}
            self._change(
                words, [numbers[tag] | weight << WEIGHT_SHIFT for _, tag, weight in entries]
            )

    def merge(self, entries: Sequence[Entry]) -> None:
        """`add`, but a word keeps the tag or the weight that it has, unless given another."""
        merged: dict[str, Entry] = {}
        for key, new in zip(_folded([entry.word for entry in entries]), entries, strict=True):
            if old := merged.get(key) or (self and self.get(new.word)):
                new = Entry(new.word, new.tag or old.tag, new.weight or old.weight)
            merged[key] = new
        self.add(merged.values())

    def remove(self, words: Iterable[str]) -> None:
        _check_lengths(words := list(words))
        with _writing:
            self._change(words, [0] * len(words))

    def get(self, word: str) -> Entry:
        """The entry that `word` matches. If there is none, it has no tag and no weight."""
        return self._entry(word, _value_of(self.slots, encode(word), character_table()))

    def has_untagged(self) -> bool:
        return bool(
            (self.slots & (VALUE_MASK >> TAG_SHIFT << TAG_SHIFT | IS_ENTRY) == IS_ENTRY).any()
        )

    def entries(self) -> list[Entry]:
        """What the list holds now. Spellings that fold alike are one entry, the latest."""
        latest: dict[str, tuple[str, int]] = {}
        for text, lengths, values in map(_unpack, self._changes):
            words = _split(text, lengths.tolist())
            pairs = zip(words, values.tolist(), strict=True)
            latest.update(zip(_folded(words), pairs, strict=True))
        return [self._entry(word, value) for word, value in latest.values() if value]

    def _entry(self, word: str, value: int) -> Entry:
        return Entry(word, self.tags[value >> TAG_SHIFT], value >> WEIGHT_SHIFT & MAX_WEIGHT)

    def to_dict(self) -> dict[str, Any]:
        if len(self._changes) > 1:  # Leave no trace of removed words in a saved pipeline.
            compact = Lexicon()
            compact.tags = self.tags  # Features know a tag by its number.
            compact.add(self.entries())
            return compact.to_dict()
        return {"tags": self.tags, "changes": self._changes}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Lexicon:
        """Equal lists, such as the dictionary that several components carry, share their memory."""
        key = hashlib.sha256(srsly.msgpack_dumps(data)).digest()
        if (original := _loaded.get(key)) is None:
            original = _loaded[key] = cls()
            original.tags = list(data["tags"])
            for change in data["changes"]:
                original._apply(*_unpack(change))
                original._changes.append(change)
        lexicon = copy.copy(original)
        lexicon._original, lexicon._changes = original, list(original._changes)
        return lexicon

    def _change(self, words: Sequence[str], values: Sequence[int]) -> None:
        if not words:
            return
        text = "".join(words)
        change = np.fromiter(map(len, words), np.uint8), np.array(values, "<u4")
        self._apply(text, *change)
        pieces = text.encode("utf-16-le"), *(array.tobytes() for array in change)
        self._changes.append([zlib.compress(piece, 1) for piece in pieces])

    def _apply(self, text: str, lengths: np.ndarray, values: np.ndarray) -> None:
        codes, slots = encode(text), self.slots.copy() if self._original is not None else self.slots
        if self._used + len(codes) > 0.8 * len(slots):
            # A lookup ends only at an empty slot, so even one entry needs room to spare.
            slots = build_slots(slots, 1 + 3 * (self._used + len(codes)) // 4 + self._used // 2)
        self._used += _insert(slots, codes, character_table(), lengths.copy(), values.copy())
        self.slots, self._original = slots, None


def _check_lengths(words: Sequence[str]) -> None:
    for word in (min(words, key=len), max(words, key=len)) if words else ():
        if not 0 < len(word) <= MAX_ENTRY_LENGTH:
            raise ValueError(
                f"A listed word has 1 to {MAX_ENTRY_LENGTH} characters, "
                f"but {word[:20]!r} has {len(word)}."
            )


def _folded(words: Sequence[str]) -> list[str]:
    return _split(translate("".join(words), FOLDED), map(len, words))


def _split(text: str, lengths: Iterable[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]


def _unpack(change: _Change) -> tuple[str, np.ndarray, np.ndarray]:
    text, lengths, values = map(zlib.decompress, change)
    return text.decode("utf-16-le"), np.frombuffer(lengths, np.uint8), np.frombuffer(values, "<u4")


@kernel
def extend(state: np.uint64, table: np.ndarray, code: int) -> np.uint64:
    """The hash of a prefix that is one character longer."""
    return mix(state, np.uint64(table[FOLDED, code] if code < LAST_CODE else code))


@kernel
def look_up(slots: np.ndarray, key: np.uint64) -> np.intp:
    return np.intp(slots[locate(slots, key, VALUE_MASK)] & VALUE_MASK)


@kernel
def _value_of(slots: np.ndarray, codes: np.ndarray, table: np.ndarray) -> np.intp:
    key = SEED
    for code in codes:
        key = extend(key, table, code)
    return look_up(slots, key)


@kernel
def fetch_prefixes(
    slots: np.ndarray, codes: np.ndarray, table: np.ndarray, starts: np.ndarray, end: int
) -> None:
    """Start fetching the first slots that a walk from each start will need, all at once."""
    for start in starts:
        key = SEED
        for c in range(start, start + 3 if start + 3 < end else end):
            key = extend(key, table, codes[c])
            prefetch(slots, home(slots, key))


@kernel
def _insert(
    slots: np.ndarray, codes: np.ndarray, table: np.ndarray, lengths: np.ndarray, values: np.ndarray
) -> int:
    """Set the entries' values, and return the number of slots newly filled."""
    filled = start = 0
    for e in range(len(lengths)):
        key, end = SEED, start + lengths[e]
        for i in range(start, end):
            key = extend(key, table, codes[i])
            slot = locate(slots, key, VALUE_MASK)
            if slots[slot] == 0:
                if values[e] == 0:
                    break
                filled += 1
            value = slots[slot] & VALUE_MASK
            if i < end - 1:
                value |= np.uint64(IS_PREFIX)
            else:
                value = value & np.uint64(IS_PREFIX) | np.uint64(values[e])
            slots[slot] = key & ~VALUE_MASK | value
        start = end
    return filled
