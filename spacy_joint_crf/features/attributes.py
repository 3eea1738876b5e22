"""The attributes that templates can name, and the columns of their values for a batch."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
import srsly
from spacy.strings import hash_string

from .. import attributes
from ..compiled.jit import allocating_kernel
from . import matches, variety
from .characters import character_table
from .hashing import build_slots
from .lexicon import Lexicon
from .spelling import SPELLINGS, spell, word_hashes
from .units import Units, string_units

_LEXICONS = ("lex", "gaz", "seen")
_CLUSTER_BITS = {"cluster": 32, **{f"cluster{bits}": bits for bits in (4, 6, 8, 10, 12)}}
_CONNECTIVES = ["of", "and", "for", "-"]
_BUILT_IN = {
    *SPELLINGS,
    *(f"{lexicon}_{column}" for lexicon in _LEXICONS for column in matches.COLUMNS),
    *variety.COLUMNS,
    *_CLUSTER_BITS,
    "connect",
    "tag",
}


class WordClasses:
    """A number for each of some words, found by the `word` attribute. Other words have 0."""

    def __init__(self, hashes: np.ndarray, numbers: np.ndarray) -> None:
        self.hashes, first = np.unique(hashes, return_index=True)
        self.numbers = numbers[first].astype(np.uint64)

    def __call__(self, hashes: np.ndarray) -> np.ndarray:
        if not len(self.hashes):
            return np.zeros_like(hashes)
        places = np.searchsorted(self.hashes[:-1], hashes)
        return self.numbers[places] * (self.hashes[places] == hashes)

    def to_list(self) -> list[np.ndarray]:
        return [self.hashes, self.numbers.astype(np.uint32)]


def cluster_classes(paths: Mapping[str, str]) -> WordClasses:
    """Words' paths in a binary cluster tree, each left-aligned in 32 bits and ended by a 1."""
    numbers = [int(f"{path[:31]}1".ljust(32, "0"), 2) for path in paths.values()]
    return WordClasses(word_hashes(string_units(list(paths))), np.array(numbers, np.uint64))


@cache
def _connectives() -> WordClasses:
    return WordClasses(word_hashes(string_units(_CONNECTIVES)), np.arange(1, len(_CONNECTIVES) + 1))


@cache
def _hashed(function: Callable[[str], Any]) -> Callable[[str], int]:
    return lru_cache(maxsize=2**16)(lambda text: hash_string(f"={function(text)}"))


class Attributes:
    """Works out the named attributes, and owns the word lists that some of them read."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)
        self._own = {name: _own_attribute(name) for name in sorted(self.names - _BUILT_IN)}
        self.forget()

        spelled = sorted(self.names & set(SPELLINGS) | {"word"})
        distinct = list(dict.fromkeys(SPELLINGS[name] for name in spelled))
        self._spellings = np.array(distinct, np.intp)
        self.rows = {name: distinct.index(SPELLINGS[name]) for name in spelled}
        self._height = len(distinct)
        self._matched = np.zeros(len(_LEXICONS), np.intp)  # each one's first row, if it is read
        for k, lexicon in enumerate(_LEXICONS):
            columns = [f"{lexicon}_{column}" for column in matches.COLUMNS]
            if self.names & set(columns):
                self._matched[k] = self._add_rows(columns)
        self._measured = self._add_rows(variety.COLUMNS) if self.names & {*variety.COLUMNS} else 0
        self._others = sorted(self.names - set(self.rows))
        self._add_rows(self._others)

    def forget(self) -> None:
        """Empty the word lists."""
        self.lexicons = {name: Lexicon() for name in _LEXICONS}
        self.clusters = WordClasses(np.zeros(0, np.uint64), np.zeros(0))
        self.variety = build_slots(np.zeros(0, np.uint64), 0)

    def _add_rows(self, names: list[str]) -> int:
        first, self._height = self._height, self._height + len(names)
        self.rows.update(zip(names, range(first, self._height), strict=True))
        return first

    def reads(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self.names)

    @property
    def are_compiled(self) -> bool:
        """Whether `compiled_columns` fills every row."""
        return not (self._others or self._measured)

    @property
    def arrays(self) -> tuple:
        slots = tuple([self.lexicons[name].slots for name in _LEXICONS])
        return self._height, self._spellings, slots, self._matched

    def columns(self, units: Units, lexicon_dropout: float = 0.0) -> np.ndarray:
        """uint64 (attributes, units). `rows` tells where each attribute is."""
        text = units.codes, character_table(), units.starts, units.ends, units.bounds
        salt = np.random.randint(2**62) if lexicon_dropout else 0
        out = compiled_columns(self.arrays, *text, units.are_tokens, lexicon_dropout, salt)
        if self._measured:
            variety.measure(self.variety, *text, out[self._measured :])
        clusters = None
        for name in self._others:
            if name in _CLUSTER_BITS:
                if clusters is None:
                    clusters = self.clusters(out[self.rows["word"]])
                out[self.rows[name]] = (clusters >> (32 - _CLUSTER_BITS[name])) + (clusters > 0)
            elif name == "connect":
                out[self.rows[name]] = _connectives()(out[self.rows["word"]])
            elif name == "tag":
                assert units.tags is not None
                out[self.rows[name]] = units.tags
            else:
                out[self.rows[name]] = list(map(_hashed(self._own[name]), units.strings()))
        return out

    def __getstate__(self) -> dict[str, Any]:
        # A new process cannot import a file given with --code, so its functions go by value.
        return {**self.__dict__, "_own": srsly.pickle_dumps(self._own)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _own=srsly.pickle_loads(state["_own"]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "lexicons": {name: lexicon.to_dict() for name, lexicon in self.lexicons.items()},
            "clusters": self.clusters.to_list(),
            **({"variety": self.variety[self.variety != 0]} if self._measured else {}),
        }

    def from_dict(self, data: dict[str, Any]) -> None:
        self.lexicons = {name: Lexicon.from_dict(item) for name, item in data["lexicons"].items()}
        self.clusters = WordClasses(*data["clusters"])
        entries = np.array(data.get("variety", []), np.uint64)
        self.variety = build_slots(entries, len(entries))


@allocating_kernel
def compiled_columns(
    arrays: tuple,
    codes: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    are_tokens: bool,
    dropout: float,
    salt: int,
) -> np.ndarray:
    """The spellings and the matches in word lists, for the `arrays` of some attributes."""
    height, spellings, lexicons, firsts = arrays
    out = np.zeros((height, len(starts)), np.uint64)
    spell(spellings, codes, table, starts, ends, bounds, out)
    for k, slots in enumerate(lexicons):
        if firsts[k] and len(slots) > 1:
            best, own = np.zeros((4, len(starts) + 1), np.intp), out[firsts[k] :]
            own_salt = salt + k * len(bounds)  # Each list hides other entries.
            text = codes, table, starts, ends, bounds
            matches.match(slots, *text, are_tokens, dropout, own_salt, best, own)
    return out


def _own_attribute(name: str) -> Callable[[str], Any]:
    if name in attributes or attributes.get_entry_point(name):
        return attributes.get(name)
    known = sorted(_BUILT_IN | set(attributes.get_all()))
    close = difflib.get_close_matches(name, known, n=1)
    raise ValueError(
        f"Unknown template attribute {name!r}. {f'Did you mean {close[0]!r}? ' if close else ''}"
        f"Use one of {', '.join(known)}; or register your own with "
        "@spacy_joint_crf.attributes.register and pass its file with --code."
    )
