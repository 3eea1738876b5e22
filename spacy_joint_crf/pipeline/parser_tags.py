"""Training tags with the errors that a tagger makes on unseen text.

After a few epochs a tagger is 99% right on its training set, even under dropout, and a parser
that saw only those tags would trust tags too much. But the tags that a sentence got when it first
came by were predicted before the tagger had learned from it. Mixing those back in gives what
jackknifing gives, without training more taggers.
"""

from itertools import pairwise

import numpy as np

from ..features.spelling import word_hashes
from ..features.units import Units

_CAPACITY = 2**21  # tokens; a corpus with more has few epochs


class FirstTags:
    """The tags that each training sentence had the first time. They are not saved."""

    def __init__(self) -> None:
        self._tags: dict[int, np.ndarray] = {}
        self._size = 0

    def mix(self, units: Units, share: float) -> np.ndarray:
        """The tags of `units`, with about `share` of them replaced by their first ones."""
        assert units.tags is not None
        words, first = word_hashes(units), units.tags.copy()
        for start, end in pairwise(units.bounds.tolist()):
            key = hash(words[start:end].tobytes())
            if key in self._tags:
                first[start:end] = self._tags[key]
            elif self._size < _CAPACITY:
                self._tags[key] = first[start:end]
                self._size += end - start
        return np.where(np.random.random(len(first)) < share, first, units.tags)
