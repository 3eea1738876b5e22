"""Universal parts of speech, which follow from a word's fine tag and sometimes from the word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import POS, TAG
from spacy.tokens import Doc
from spacy.util import minibatch

from ..features.attributes import WordClasses
from ..features.spelling import word_hashes
from ..features.units import Units, token_array, token_units

_ENOUGH = 100_000  # tokens


class PartsOfSpeech:
    """The commonest part of speech of each tag, and of each word that differs from its tag's."""

    def __init__(self) -> None:
        self._of_tag = self._of_word = WordClasses(np.zeros(0, np.uint64), np.zeros(0))
        self._tokens: list[np.ndarray]  # blocks with the rows tag, part of speech and word
        self._settle()

    def __call__(self, units: Units, tags: np.ndarray) -> np.ndarray:
        """spaCy's number for each unit's part of speech, or 0."""
        usual = self._of_tag(tags)
        if not len(self._of_word.hashes):
            return usual
        special = self._of_word(word_hashes(units) ^ tags)
        return np.where(special, special, usual)

    def learn(self, references: Sequence[Doc]) -> None:
        """Count on, for the tags that are not settled. Loading or enough tokens settle them."""
        for docs in minibatch(references, 1000):
            tags, parts = token_array(docs, [TAG, POS]).T
            is_open = (tags != 0) & (parts != 0) & (self._settled[0](tags) == 0)
            if is_open.any():
                units = token_units(docs)
                found = [tags[units.positions], parts[units.positions], word_hashes(units)]
                self._tokens.append(np.array(found)[:, is_open[units.positions]])
                if not self._of_tag(tags[is_open]).all():
                    self._counted = 0
        # Counting anew at every step would take longer than the step.
        if sum(block.shape[1] for block in self._tokens) > 1.25 * self._counted:
            self._count()

    def _count(self) -> None:
        self._tokens = [np.hstack(self._tokens)]
        (tags, parts, words), (of_tag, of_word) = self._tokens[0], self._settled
        self._of_tag = _merged(of_tag, *_commonest(tags, parts)[:2])
        keys, commonest, places = _commonest(words ^ tags, parts)
        differs = commonest != self._of_tag(tags[places])
        self._of_word = _merged(of_word, keys[differs], commonest[differs])
        self._counted = len(tags)
        if len(tags) >= _ENOUGH:
            self._settle()

    def _settle(self) -> None:
        self._settled = self._of_tag, self._of_word
        self._tokens = []
        self._counted = 0

    def to_dict(self) -> dict[str, Any]:
        return {"tags": self._of_tag.to_list(), "words": self._of_word.to_list()}

    def from_dict(self, data: dict[str, Any]) -> None:
        self._of_tag, self._of_word = WordClasses(*data["tags"]), WordClasses(*data["words"])
        self._settle()


def _commonest(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each distinct key, its commonest value, and a place where the two occur."""
    pairs = keys << 8 | values  # A part of speech is a number under 256.
    _, places, counts = np.unique(pairs, return_index=True, return_counts=True)
    places = places[np.argsort(-counts, kind="stable")]
    distinct, first = np.unique(keys[places], return_index=True)
    return distinct, values[places[first]], places[first]


def _merged(classes: WordClasses, keys: np.ndarray, values: np.ndarray) -> WordClasses:
    return WordClasses(np.append(classes.hashes, keys), np.append(classes.numbers, values))
