"""Gold trees on predicted tokens."""

import numpy as np
from spacy.attrs import DEP, HEAD

from ..crf.tree import UNKNOWN
from ..features.token_sentences import given_starts
from ..features.units import token_array
from .alignment import Alignment, Side


def own_heads(side: Side) -> np.ndarray:
    """The unit that heads each unit. An arc without a label, or from whitespace, is UNKNOWN."""
    positions = side.units.positions
    assert positions is not None
    offsets, labels = token_array(side.units.docs, [HEAD, DEP]).T
    numbers = np.full(len(offsets), UNKNOWN)
    numbers[positions] = np.arange(len(positions))
    heads = numbers[positions + offsets[positions].view(np.int64)]
    return np.where(labels[positions] == 0, UNKNOWN, heads)


def same_units(side: Side, other: Side) -> np.ndarray:
    """For each unit of `side`, the unit of `other` with its span. A last entry maps UNKNOWN."""
    firsts, lasts, aligned = other.find(side.starts, side.ends)
    return np.append(np.where(aligned & (firsts == lasts), firsts, UNKNOWN), UNKNOWN)


def gold_heads(alignment: Alignment) -> np.ndarray:
    """The gold head of each predicted unit. It is UNKNOWN unless both tokens are gold words."""
    predicted, gold = alignment.predicted, alignment.gold
    heads = np.append(own_heads(gold), UNKNOWN)
    return same_units(gold, predicted)[heads[same_units(predicted, gold)[:-1]]]


def training_starts(alignment: Alignment, heads: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """The gold sentence starts and the predicted ones, `opens`, that no known arc crosses."""
    gold, tokens = alignment.gold, np.arange(len(heads))
    # spaCy starts a sentence after any token without a head, so such a start says nothing.
    stated = given_starts(gold.units) & (np.roll(own_heads(gold), 1) != UNKNOWN)
    ends = np.where(heads == UNKNOWN, tokens, heads)
    crossing = np.bincount(np.minimum(tokens, ends) + 1, minlength=len(heads) + 1)
    crossing -= np.bincount(np.maximum(tokens, ends) + 1, minlength=len(heads) + 1)
    opens = opens | np.isin(alignment.predicted.starts, gold.starts[stated])
    return opens & (np.cumsum(crossing[:-1]) == 0)
