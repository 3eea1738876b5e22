"""Gold trees on predicted tokens, and attachment scores by character offsets."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD
from spacy.scorer import PRFScore
from spacy.training import Example

from ..crf.tree import UNKNOWN
from ..features.token_sentences import given_starts
from ..features.units import token_array
from .alignment import Alignment, Side, touches
from .scorers import align_examples, count_hits, prf_figures, unsegmented


def own_heads(side: Side) -> np.ndarray:
    """The unit that heads each unit. An arc without a label, or from whitespace, is UNKNOWN."""
    positions = side.units.positions
    assert positions is not None
    offsets, labels = token_array(side.units.docs, [HEAD, DEP]).T
    numbers = np.full(len(offsets), UNKNOWN)
    numbers[positions] = np.arange(len(positions))
    heads = numbers[positions + offsets[positions].view(np.int64)]
    return np.where(labels[positions] == 0, UNKNOWN, heads)


def _matches(side: Side, other: Side) -> np.ndarray:
    """For each unit of `side`, the unit of `other` with its span. A last entry maps UNKNOWN."""
    firsts, lasts, aligned = other.find(side.starts, side.ends)
    return np.append(np.where(aligned & (firsts == lasts), firsts, UNKNOWN), UNKNOWN)


def gold_heads(alignment: Alignment) -> np.ndarray:
    """The gold head of each predicted unit. It is UNKNOWN unless both tokens are gold words."""
    predicted, gold = alignment.predicted, alignment.gold
    heads = np.append(own_heads(gold), UNKNOWN)
    return _matches(gold, predicted)[heads[_matches(predicted, gold)[:-1]]]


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


def score_trees(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """The F1 of arcs, punctuation included, which on gold tokens is the attachment score.

    An arc is right if both its tokens are. Labels are compared whole, with their subtypes.
    """
    unlabelled, sentences = PRFScore(), PRFScore()
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for alignment in align_examples(examples):
        predicted, gold = alignment.predicted, alignment.gold
        unknown = unsegmented(gold) | gold.spread(own_heads(gold) == UNKNOWN)
        judged, wanted = (~touches(unknown, side.starts, side.ends) for side in (predicted, gold))
        heads = own_heads(predicted)
        right = (heads == gold_heads(alignment)) & (heads != UNKNOWN)
        unlabelled += count_hits(right[judged], int(wanted.sum()))
        labels, gold_labels = _labels(predicted), _labels(gold)
        right &= labels == np.append(gold_labels, "")[_matches(predicted, gold)[:-1]]
        for label in {*labels.tolist(), *gold_labels.tolist()} - {""}:
            n_gold = int((gold_labels[wanted] == label).sum())
            by_label[label] += count_hits(right[judged & (labels == label)], n_gold)
        ours, theirs = _sentences(predicted, unknown), _sentences(gold, unknown)
        sentences += PRFScore(tp=len(ours & theirs), fp=len(ours - theirs), fn=len(theirs - ours))
    known = len(unlabelled) > 0
    per_type = {name: score.to_dict() for name, score in sorted(by_label.items()) if len(score)}
    return {
        "dep_uas": unlabelled.fscore if known else None,
        "dep_las": sum(by_label.values(), PRFScore()).fscore if known else None,
        "dep_las_per_type": per_type or None,
        **prf_figures("sents", sentences),
    }


def _labels(side: Side) -> np.ndarray:
    """In lower case, as in spaCy's scores: a corpus may well spell ROOT "root"."""
    return np.strings.lower(side.names(side.column(DEP)))


def _sentences(side: Side, unknown: np.ndarray) -> set[tuple[int, int]]:
    """The spans of the sentences that have no unknown character."""
    edges = np.append(side.starts[given_starts(side.units)], len(side.text))
    known = ~touches(unknown, edges[:-1], edges[1:])
    return set(zip(edges[:-1][known].tolist(), edges[1:][known].tolist(), strict=True))


def make_tree_scorer() -> Callable[..., dict[str, Any]]:
    return score_trees
