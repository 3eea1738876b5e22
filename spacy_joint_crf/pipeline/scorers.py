"""Scores by character offsets: a tag or an entity is right only if its span is.

spaCy's own scorers forgive a wrong segmentation. What the gold data leaves unknown counts
neither way.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from spacy.attrs import DEP, ENT_IOB, POS, TAG
from spacy.scorer import PRFScore
from spacy.training import Example
from spacy.util import minibatch

from ..crf.tree import UNKNOWN
from ..features.token_sentences import given_starts
from ..features.units import token_units
from ..gold import ENTITY_TYPES, MISSING, unsegmented_spans
from .alignment import Alignment, Side, touches
from .parser_gold import gold_heads, own_heads, same_units

Items = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The starts, ends and labels of words or entities."""


def align_examples(examples: Iterable[Example]) -> Iterator[Alignment]:
    for batch in minibatch(examples, 256):
        units = token_units([example.predicted for example in batch])
        if len(units):
            yield Alignment(units, [example.reference for example in batch])


def unsegmented(gold: Side) -> np.ndarray:
    """Whether each character lies in text whose words are unknown."""
    flags = np.zeros(len(gold.text), bool)
    for start, end, _ in gold.spans(unsegmented_spans):
        flags[start:end] = True
    return flags


def unmarked_types(gold: Side, types: Iterable[str]) -> dict[str, np.ndarray]:
    """For each entity type, whether each character lies in text not annotated for that type."""
    spans = list(gold.group(ENTITY_TYPES))
    partial = np.zeros(len(gold.text), bool)
    for start, end, _ in spans:
        partial[start:end] = True
    flags = {name: partial.copy() for name in types} if spans else {}
    for start, end, span in spans:
        if span.label_ in flags:
            flags[span.label_][start:end] = False
    return flags


def word_items(alignment: Alignment, attribute: int | None = None) -> tuple[Items, Items]:
    """The predicted and the gold words that can be judged, labelled with an attribute."""
    sides = alignment.predicted, alignment.gold
    labels = [side.column(attribute) if attribute else np.ones_like(side.starts) for side in sides]
    unknown = unsegmented(alignment.gold) | alignment.gold.spread(labels[1] == 0)
    predicted, gold = (
        _without(touches(unknown, side.starts, side.ends), (side.starts, side.ends, column))
        for side, column in zip(sides, labels, strict=True)
    )
    return predicted, gold


def entity_items(alignment: Alignment) -> tuple[Items, Items]:
    """The predicted entities that can be judged, and the gold ones."""
    predicted, gold = alignment.predicted.entities(), alignment.gold
    unknown = touches(gold.spread(gold.column(ENT_IOB) == MISSING), *predicted[:2])
    strings = alignment.predicted.units.docs[0].vocab.strings
    names = {strings[kind]: kind for kind in set(predicted.types.tolist())}
    for name, flags in unmarked_types(gold, names).items():
        unknown |= (predicted.types == names[name]) & touches(flags, *predicted[:2])
    return _without(unknown, predicted), gold.entities()


def _without(dropped: np.ndarray, items: Items) -> Items:
    starts, ends, labels = items
    return starts[~dropped], ends[~dropped], labels[~dropped]


def is_among(items: Items, others: Items) -> np.ndarray:
    """Whether each item is one of the others."""
    if not len(others[0]):
        return np.zeros(len(items[0]), bool)
    places = np.searchsorted(others[0][:-1], items[0])
    return np.all([a == b[places] for a, b in zip(items, others, strict=True)], axis=0)


def _count_hits(right: np.ndarray, n_gold: int) -> PRFScore:
    hits = int(right.sum())
    return PRFScore(tp=hits, fp=len(right) - hits, fn=n_gold - hits)


def _count_words(alignments: Iterable[Alignment], attribute: int | None) -> PRFScore:
    score = PRFScore()
    for alignment in alignments:
        predicted, gold = word_items(alignment, attribute)
        score += _count_hits(is_among(predicted, gold), len(gold[0]))
    return score


def _prf_figures(prefix: str, score: PRFScore) -> dict[str, Any]:
    return {f"{prefix}_{k}": v if len(score) else None for k, v in score.to_dict().items()}


def score_words(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Word precision, recall and F1, as the SIGHAN bakeoffs define them."""
    figures = _prf_figures("token", _count_words(align_examples(examples), None))
    return {"token_acc": figures["token_p"], **figures}


def score_tags(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """The F1 of tagged words, which on gold tokens is the accuracy."""
    alignments = list(align_examples(examples))
    scores = {"tag_acc": _count_words(alignments, TAG), "pos_acc": _count_words(alignments, POS)}
    return {key: score.fscore if len(score) else None for key, score in scores.items()}


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    by_type: dict[str, PRFScore] = defaultdict(PRFScore)
    for alignment in align_examples(examples):
        predicted, gold = entity_items(alignment)
        right = is_among(predicted, gold)
        docs = (*alignment.predicted.units.docs, *alignment.gold.units.docs)
        for kind in {*predicted[2].tolist(), *gold[2].tolist()}:
            name = next(doc.vocab.strings[kind] for doc in docs if kind in doc.vocab.strings)
            by_type[name] += _count_hits(right[predicted[2] == kind], int((gold[2] == kind).sum()))
    per_type = {name: by_type[name].to_dict() for name in sorted(by_type)}
    return _prf_figures("ents", sum(by_type.values(), PRFScore())) | {
        "ents_per_type": per_type or None
    }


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
        unlabelled += _count_hits(right[judged], int(wanted.sum()))
        labels, gold_labels = _labels(predicted), _labels(gold)
        right &= labels == np.append(gold_labels, "")[same_units(predicted, gold)[:-1]]
        for label in {*labels.tolist(), *gold_labels.tolist()} - {""}:
            n_gold = int((gold_labels[wanted] == label).sum())
            by_label[label] += _count_hits(right[judged & (labels == label)], n_gold)
        ours, theirs = _sentences(predicted, unknown), _sentences(gold, unknown)
        sentences += PRFScore(tp=len(ours & theirs), fp=len(ours - theirs), fn=len(theirs - ours))
    known = len(unlabelled) > 0
    per_type = {name: score.to_dict() for name, score in sorted(by_label.items()) if len(score)}
    return {
        "dep_uas": unlabelled.fscore if known else None,
        "dep_las": sum(by_label.values(), PRFScore()).fscore if known else None,
        "dep_las_per_type": per_type or None,
        **_prf_figures("sents", sentences),
    }


def _labels(side: Side) -> np.ndarray:
    """In lower case, as in spaCy's scores: a corpus may well spell ROOT "root"."""
    return np.strings.lower(side.names(side.column(DEP)))


def _sentences(side: Side, unknown: np.ndarray) -> set[tuple[int, int]]:
    """The spans of the sentences that have no unknown character."""
    edges = np.append(side.starts[given_starts(side.units)], len(side.text))
    known = ~touches(unknown, edges[:-1], edges[1:])
    return set(zip(edges[:-1][known].tolist(), edges[1:][known].tolist(), strict=True))


def make_tag_scorer() -> Callable[..., dict[str, Any]]:
    return score_tags


def make_entity_scorer() -> Callable[..., dict[str, Any]]:
    return score_entities


def make_tree_scorer() -> Callable[..., dict[str, Any]]:
    return score_trees
