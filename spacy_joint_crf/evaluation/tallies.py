"""Counts of right, predicted and gold items, by sentence and by label."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from spacy.attrs import DEP, ENT_IOB, POS, TAG
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..crf.tree import UNKNOWN
from ..features.units import token_units
from ..pipeline.alignment import Alignment, Side
from ..pipeline.parser_gold import gold_heads, own_heads
from ..pipeline.scorers import Items, align_examples, entity_items, is_among, word_items

# The attribute that a pipeline must set to be scored on each layer.
LAYERS = {"words": None, "tags": TAG, "pos": POS, "entities": ENT_IOB, "uas": DEP, "las": DEP}


class Seen(NamedTuple):
    """The strings that a training set has."""

    words: Collection[str]
    entities: Collection[str]


@dataclass
class Tally:
    """One pipeline on one layer. Each triple counts the right, predicted and gold items."""

    sentences: list[list[int]] = field(default_factory=list)
    labels: dict[str, np.ndarray] = field(
        default_factory=lambda: defaultdict(lambda: np.zeros(3, int))
    )
    unseen: int = 0
    unseen_found: int = 0


def find_seen(docs: Iterable[Doc]) -> Seen:
    words: set[str] = set()
    entities: set[str] = set()
    for batch in minibatch(docs, 256):
        side = Side(token_units(batch))
        words.update(side.texts(side.starts, side.ends))
        entities.update(side.texts(*side.entities()[:2]))
    return Seen(words, entities)


def count(examples: Iterable[Example], seen: Seen | None = None) -> dict[str, Tally]:
    """Tally each layer that both the predictions and the gold data have."""
    tallies = {layer: Tally() for layer in LAYERS}
    annotated = set()
    for alignment in align_examples(examples):
        docs = alignment.predicted.units.docs
        for layer, attribute in LAYERS.items():
            if attribute is None or any(doc.has_annotation(attribute) for doc in docs):
                annotated.add(layer)
            _add(tallies[layer], alignment, layer, seen)
    return {
        layer: tally
        for layer, tally in tallies.items()
        if layer in annotated and any(gold for _, _, gold in tally.sentences)
    }


def _add(tally: Tally, alignment: Alignment, layer: str, seen: Seen | None) -> None:
    predicted, gold, right = _judge(alignment, layer)
    correct = predicted[0][right], predicted[1][right], predicted[2][right]
    # An item belongs to the gold sentence in which it starts.
    firsts = alignment.gold.starts[alignment.gold.units.bounds[:-1]]
    columns = [
        np.bincount(firsts.searchsorted(starts, "right") - 1, minlength=len(firsts))
        for starts, _, _ in (correct, predicted, gold)
    ]
    tally.sentences += np.transpose(columns).tolist()
    if layer not in ("words", "uas"):
        for column, (_, _, labels) in enumerate((correct, predicted, gold)):
            for label, number in Counter(labels.tolist()).items():
                tally.labels[label][column] += number
    if seen is not None:
        known = seen.entities if layer == "entities" else seen.words
        unseen = np.array([text not in known for text in alignment.gold.texts(*gold[:2])], bool)
        tally.unseen += int(unseen.sum())
        tally.unseen_found += int((unseen & is_among(gold, correct)).sum())


def _judge(alignment: Alignment, layer: str) -> tuple[Items, Items, np.ndarray]:
    """The predicted and gold items, with strings as labels, and which predictions are right."""
    attribute = LAYERS[layer]
    sides = alignment.predicted, alignment.gold
    both = entity_items(alignment) if layer == "entities" else word_items(alignment, attribute)
    predicted, gold = (
        (starts, ends, _names(side, labels, layer))
        for side, (starts, ends, labels) in zip(sides, both, strict=True)
    )
    right = is_among(predicted, gold)
    if attribute == DEP:
        heads = own_heads(alignment.predicted)
        attached = (heads == gold_heads(alignment)) & (heads != UNKNOWN)
        right &= attached[alignment.predicted.find(*predicted[:2])[0]]
    return predicted, gold, right


def _names(side: Side, labels: np.ndarray, layer: str) -> np.ndarray:
    if layer in ("words", "uas"):
        return np.full(len(labels), "")
    names = np.where(labels, side.names(labels), "(none)")
    # Treebanks write "root" where spaCy writes "ROOT".
    return np.strings.lower(names) if layer == "las" else names


def f_score(triples: np.ndarray | Sequence) -> np.ndarray:
    """F1 over the last axis. Finding nothing where there is nothing scores 1."""
    right, predicted, gold = np.moveaxis(np.asarray(triples), -1, 0)
    return np.where(predicted + gold, 2 * right / np.maximum(predicted + gold, 1), 1.0)
