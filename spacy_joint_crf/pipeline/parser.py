"""The dependency parser, which sets `head`, `dep_` and the sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..compiled.simd import LANES, padded
from ..crf.tree import UNKNOWN, projective_subset, tree_loss
from ..crf.tree_chart import LONGEST
from ..features.meta import Fired
from ..features.token_sentences import number_sentences, sentence_starts
from ..features.units import Units, cap_sequences, doc_slices
from ..models.tree import Sentences, TreeScores, fired_arcs
from . import confidence, extensions
from .alignment import Alignment
from .base import JointPipe
from .calibration import Judged
from .parser_gold import gold_heads, training_starts
from .parser_tags import FirstTags

ROOT, PLAIN = "ROOT", "dep"

_PART = 512  # tokens that are parsed at a time, so that their arcs stay in the cache


class Parse(NamedTuple):
    units: Units
    tree: np.ndarray  # the unit that heads each unit
    labels: np.ndarray  # the number of each unit's label
    probabilities: np.ndarray | None = None  # of each unit's head


class Parser(JointPipe):
    lanes_compete = False  # An arc's rivals are the other heads that reach the second pass.
    _meta_words = 0  # A head's own meta weights overfit.

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        margin: float = 1.0,
        max_length: int = 160,
        first_tags: float = 0.5,
        **options: Any,
    ) -> None:
        super().__init__(vocab, model, name, **options)
        if not 2 <= max_length <= LONGEST:
            raise ValueError(f"max_length must be from 2 to {LONGEST} tokens, not {max_length}.")
        if not 0 <= first_tags <= 1:
            raise ValueError(f"first_tags is a share from 0 to 1, not {first_tags}.")
        self.margin = margin
        self.max_length = max_length
        self.first_tags = first_tags
        self._first_tags = FirstTags()

    def units(self, docs: Sequence[Doc]) -> Units:
        """The words of `docs`, in the sentences that will be parsed."""
        units = self._token_units(docs)
        return self._split(units, self._sentence_starts(units)) if len(units) else units

    def scores(self, units: Units) -> Iterator[tuple[slice, TreeScores]]:
        """The model's output a few sentences at a time, and the units that each covers."""
        if len(units):
            for run, part in units.parts(len(units) if self._reads_docs else _PART):
                yield run, self.model.predict(Sentences(part))

    def predict(self, docs: Iterable[Doc]) -> Parse:
        return self.analyze(self.units(list(docs)), self.confidence)

    def analyze(self, units: Units, confidence: bool = False) -> Parse:
        tree, labels = np.empty((2, len(units)), np.intp)
        probabilities = np.empty(len(units)) if confidence else None
        for run, scores in self.scores(units):
            tree[run] = scores.tree + run.start
            labels[run] = (scores.labels[0] + self._barred).argmax(1)
            if probabilities is not None:
                probabilities[run] = scores.probabilities(self.cfg["temperature"])
        labels[tree == np.arange(len(tree))] = self._numbers[ROOT]
        return Parse(units, tree, labels, probabilities)

    def set_annotations(self, docs: Iterable[Doc], parse: Parse) -> None:
        docs, (units, tree, labels, probabilities) = list(docs), parse
        positions = units.positions
        assert positions is not None
        tokens = np.arange(sum(map(len, docs)))
        heads = tokens.copy() if len(tokens) == len(units) else _attach_whitespace(units)
        heads[positions] = positions[tree]
        deps = np.where(heads == tokens, self._numbers[ROOT], self._numbers[PLAIN])
        deps[positions] = labels
        columns = np.stack([(heads - tokens).view(np.uint64), self._hashes[deps]], 1)
        for doc, rows in doc_slices(docs):
            doc.from_array([HEAD, DEP], columns[rows])
        if probabilities is not None:
            confidence.set_unit_probabilities(docs, extensions.HEAD, units, probabilities)

    @property
    def counted_templates(self) -> list[str]:
        return self.model.attrs["design"].templates.arcs.templates

    @property
    def lanes(self) -> list[str]:
        return [f"distance lane {lane}" for lane in range(LANES)]

    def _fired(self, units: Units) -> Fired:
        ends, won = [], []
        for run, scores in self.scores(units):
            heads, _, dependents = scores.first.parts[:, scores.kept]
            ends.append(np.array([heads, dependents]) + run.start)
            won.append(scores.tree[dependents] == heads)
        return fired_arcs(self.model, units, np.hstack(ends), np.hstack(won))

    def _judge(self, units: Units, examples: Sequence[Example]) -> Judged:
        gold = gold_heads(Alignment(units, [example.reference for example in examples]))
        runs = list(self.scores(units))
        tree = np.concatenate([scores.tree + run.start for run, scores in runs])
        known = gold != UNKNOWN

        def probabilities(temperature: float) -> np.ndarray:
            return np.concatenate([scores.probabilities(temperature) for _, scores in runs])[known]

        return probabilities, (tree == gold)[known]

    def _sentence_starts(self, units: Units) -> np.ndarray:
        return sentence_starts(units, wrapped=self.vocab.lang != "zh")

    def _split(self, units: Units, opens: np.ndarray) -> Units:
        bounds = np.append(np.flatnonzero(opens), len(units))
        return cap_sequences(replace(units, bounds=bounds), self.max_length)

    def _find_labels(self, examples: Sequence[Example]) -> set[str]:
        labels: set[str] = set()
        for doc in (example.reference for example in examples):
            arcs = doc.to_array([HEAD, DEP])
            labels.update(doc.vocab.strings[key] for key in set(arcs[arcs[:, 0] != 0, 1].tolist()))
        return labels - {""}

    def _inspect(self, examples: Sequence[Example], nlp: Language | None) -> None:
        self._require_labels()
        self._first_tags = FirstTags()
        self.add_label(ROOT)
        self.add_label(PLAIN)

    def _resize(self, labels: Sequence[str]) -> None:
        self._set_output(len(labels))
        self._hashes = self._label_hashes(labels)
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._barred = np.zeros(padded(len(labels)), np.float32)
        self._barred[len(labels) :] = self._barred[self._numbers[ROOT]] = -np.inf

    def _learn(self, examples: Sequence[Example]) -> float:
        units = self._token_units([example.predicted for example in examples])
        if not len(units):
            return 0.0
        alignment = Alignment(units, [example.reference for example in examples])
        heads = gold_heads(alignment)
        units = self._split(units, training_starts(alignment, heads, self._sentence_starts(units)))
        heads = projective_subset(heads, units.bounds)
        if units.tags is not None and self.first_tags:
            units.tags = self._first_tags.mix(units, self.first_tags)
        gold_labels = alignment.gold_column(DEP)[:, None] == self._hashes
        gold_labels = np.pad(gold_labels, [(0, 0), (0, len(self._barred) - len(self._hashes))])
        gold_labels &= self._barred == 0
        gold_labels[(heads == UNKNOWN) | (heads == np.arange(len(heads)))] = False

        scores, backprop = self.model.begin_update(Sentences(units, heads))
        d_parts = [tree_loss(lattice, heads, self.margin)[1] for lattice in scores.lattices]
        d_labels = [self._label_gradient(own, gold_labels) for own in scores.labels]
        backprop((d_parts, d_labels))
        return float(np.square(d_parts[0]).sum() + np.square(d_labels[0]).sum())

    def _label_gradient(self, scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
        """That of the softmax-margin loss. A row of `gold` without a label teaches nothing."""
        scores = scores + self._barred - np.float32(self.margin) * gold
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return (odds / odds.sum(1, keepdims=True) - gold) * gold.any(1, keepdims=True)


def _attach_whitespace(units: Units) -> np.ndarray:
    """A head for each token, right for those that are whitespace.

    That is the word before it, or at the start of a sentence the word after it. In a sentence of
    nothing but whitespace, it is the first token.
    """
    assert units.positions is not None
    sentences = number_sentences(units.docs)
    heads = np.searchsorted(sentences, sentences)
    if len(units):
        following = np.searchsorted(units.positions, np.arange(len(heads)))
        for place in (following, following - 1):
            words = units.positions.take(place, mode="clip")
            heads = np.where(sentences[words] == sentences, words, heads)
    return heads
