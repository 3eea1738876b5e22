"""The entity recognizer."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.errors import Errors
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..compiled.jit import kernel
from ..crf.chain import Lattice, best_path
from ..crf.loss import exclusion_loss
from ..features.lexicon import Entry, Lexicon
from ..features.rules import JOIN
from ..features.units import Units, doc_slices, token_array
from ..features.wordlists import read_entries, unknown_type
from ..gold import BEGINS, INSIDE, MISSING, OUTSIDE
from . import confidence, extensions
from .alignment import Alignment, Side, touches
from .chain import Analysis, ChainPipe
from .gold_entities import allowed_labels, gold_marks, incorrect_spans, misaligned_entities
from .schemes import ChunkScheme
from .scorers import Items, entity_items
from .segmenter import trains_segmenter
from .user_words import (
    Words,
    as_entries,
    find_matches,
    is_forced,
    longest_first,
    matches_in,
    with_force,
)

CANDIDATES = "crf_candidates"

# Data without any "O" is fitted best by calling everything an entity. So there, each token that is
# taken for part of an unmarked entity costs this much, as if there had been a chance of marking it.
_UNMARKED_COST = np.float32(0.7)


class EntityRecognizer(ChainPipe):
    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        incorrect_spans_key: str | None = None,
        miss_margin: float = 0.0,
        candidates: float | None = None,
        text_rules: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(vocab, model, name, **options)
        self.incorrect_spans_key = incorrect_spans_key
        if candidates is not None and not 1e-4 <= candidates <= 1:
            raise ValueError(f"candidates is a probability from 0.0001 to 1, not {candidates}.")
        self.miss_margin = miss_margin
        self.candidates = candidates
        self.text_rules = text_rules
        self.user_words = Lexicon()
        self._gold_marks: set[int] = set()

    def add_words(self, words: Words, force: bool = False) -> None:
        """Extend the gazetteer, with a dict of name to entity type.

        A model that was trained with a gazetteer weighs the new entries as it does the old ones of
        their type. Any other entry is an entity wherever it cuts into none that the model finds.

        force: make the entries entities wherever they are whole tokens.
        """
        self._add_entries(as_entries(words), force)

    def load_words(
        self, path: str | Path, force: bool = False, encoding: str | None = None
    ) -> None:
        """`add_words` from a file with a name and a type on each line."""
        learned = [] if force else self._learned_types()
        types = dict.fromkeys(filter(None, [*self.labels, *learned]))
        closed = self.is_initialized and "" not in learned
        self._add_entries(read_entries(path, types, encoding, closed), force)

    def _add_entries(self, entries: list[Entry], force: bool) -> None:
        gazetteer = self.attributes.lexicons["gaz"]
        learned = gazetteer.tags if gazetteer and not force else []
        if learned and not all(entry.tag for entry in entries):  # Such a name erases no type.
            learned, lists = self._learned_types(), (gazetteer, self.user_words)
            entries = [e for e in entries if e.tag or not any(own.get(e.word).tag for own in lists)]
        weighed = [entry for entry in entries if entry.tag in learned]
        imposed = [entry for entry in entries if entry.tag not in learned]
        for word, kind, _ in imposed:
            self._require_initialized()
            if kind not in self._numbers:
                raise ValueError(unknown_type(word, kind, self._numbers))
        self.user_words.remove(entry.word for entry in weighed)
        self.user_words.add(with_force(imposed, force))
        gazetteer.merge(weighed)

    def _learned_types(self) -> list[str]:
        """The types of the model's gazetteer, with "" if some of its names have none."""
        gazetteer = self.attributes.lexicons["gaz"]
        has_untyped = gazetteer.has_untagged()
        return [kind for kind in gazetteer.tags if gazetteer and (kind or has_untyped)]

    def remove_words(self, words: Words) -> None:
        """Take names out of the gazetteer."""
        names = [entry.word for entry in as_entries(words)]
        for lexicon in (self.user_words, self.attributes.lexicons["gaz"]):
            lexicon.remove(names)

    def units(self, docs: Sequence[Doc]) -> Units:
        return self._token_units(docs, text_rules=self.text_rules)

    @property
    def lanes(self) -> list[str]:
        return ["O", *(f"{place}-{label}" for label in super().lanes for place in "BILU")]

    def chunk_starts(self, path: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self.scheme.opens[path])

    def lattices(self, units: Units) -> Iterator[tuple[slice, Lattice]]:
        # An entity may span a space or a URL, but may not end inside what the rules join.
        links = units.links() & JOIN
        # BEGINS and INSIDE, the odd values, mark preset entities and blocked tokens.
        taken = token_array(units.docs, ENT_IOB)[units.positions] & 1
        listed = find_matches(self.user_words, units) if self.user_words else None
        for run, scores in self._scores(units):
            lattice = self.scheme.constrain(scores, links[run])
            if np.count_nonzero(taken):
                lattice.emissions[taken[run] == 1, 1:] = -np.inf
            if listed is not None:
                self._impose(matches_in(listed, run), lattice, taken[run])
            yield run, lattice

    def _impose(self, matches: np.ndarray, lattice: Lattice, taken: np.ndarray) -> None:
        """Leave only the paths on which the listed names are entities."""
        if not len(matches):
            return
        firsts, ends, bounds = matches[:, 0], matches[:, 1], lattice.bounds
        is_edge = np.append(self.scheme.opens[best_path(lattice)], True)
        wanted = is_forced(matches) | (is_edge[firsts] & is_edge[ends])
        wanted &= bounds.searchsorted(firsts, "right") == bounds.searchsorted(ends)
        wanted &= ~touches(taken, firsts, ends)
        for first, end, kind in longest_first(self.user_words, matches[wanted]):
            labels = self.scheme.labels(self._numbers[kind], end - first)
            lattice.emissions[first:end] = -np.inf
            lattice.emissions[np.arange(first, end), labels] = 0.0

    def set_annotations(self, docs: Iterable[Doc], analysis: Analysis) -> None:
        docs, (units, path, probabilities) = list(docs), analysis
        if self.candidates is not None:
            self._set_candidates(docs, units, self.candidates)
        table = token_array(docs, [ENT_IOB, ENT_TYPE])
        if np.count_nonzero(table[:, 1]):  # As in spaCy, preset types become labels.
            for kind in np.unique(table[table[:, 1] != 0, 1]).tolist():
                self.add_label(docs[0].vocab.strings[kind])
        _mark_entities(path, units.positions, self.scheme.opens, self._types, table)
        for doc, rows in doc_slices(docs):
            doc.from_array([ENT_IOB, ENT_TYPE], table[rows])
        if probabilities is not None:
            values = np.full(len(table), np.nan)
            values[units.positions] = np.where(path > 0, probabilities, np.nan)
            for doc, rows in doc_slices(docs):
                for entity in doc.ents:
                    if (value := float(values[rows.start + entity.start])) >= 0:
                        confidence.set_span_probability(entity, value)

    def _set_candidates(self, docs: Sequence[Doc], units: Units, threshold: float) -> None:
        owners = [(doc, rows.start) for doc, rows in doc_slices(docs) for _ in range(len(doc))]
        for doc in docs:
            doc.spans[CANDIDATES] = []
        for run, lattice in self.lattices(units):
            assert units.positions is not None
            positions, posterior = units.positions[run].tolist(), self.posterior(lattice)
            for first, end, kind, probability in self.scheme.likely_chunks(posterior, threshold):
                (doc, offset), label = owners[positions[first]], self.labels[kind]
                span = Span(doc, positions[first] - offset, positions[end - 1] + 1 - offset, label)
                doc.spans[CANDIDATES].append(span)
                confidence.set_span_probability(span, probability)

    def cleared(self, doc: Doc) -> Doc:
        doc = confidence.copy_without(doc, extensions.SPAN)
        doc.set_ents([], default="missing")
        return doc

    def presets(self, units: Units) -> dict[int, str]:
        side = Side(units)
        types = side.names(side.column(ENT_TYPE)).tolist()
        return {i: types[i] or "O" for i in np.flatnonzero(side.column(ENT_IOB) & 1).tolist()}

    def _suffix(self, label: int) -> str:
        return f"/{self.labels[self.scheme.types[label]]}" if label else "/O"

    def _items(self, alignment: Alignment) -> tuple[Items, Items]:
        return entity_items(alignment)

    def _find_labels(self, examples: Sequence[Example]) -> set[str]:
        labels: set[str] = set()
        for doc in (example.reference for example in examples):
            labels.update(doc.vocab.strings[kind] for kind in set(doc.to_array(ENT_TYPE).tolist()))
        for label in labels:
            if label.startswith("!"):
                raise ValueError(Errors.E869.format(label=label))
        return labels - {""}

    def _inspect(self, examples: Sequence[Example], nlp: Language | None) -> None:
        self._gold_marks = gold_marks(examples)
        if not self.labels and len(examples) > 1:  # Given none, spaCy passes one dummy example.
            warnings.warn(
                f"The corpus has no entities, so '{self.name}' will find none. Leave it out of "
                "`init-config --pipeline`, or add labelled text.",
                stacklevel=2,
            )
        # A segmenter that learns beside it passes on words that fit the entities.
        if not trains_segmenter(nlp) and (lost := list(misaligned_entities(examples))):
            warnings.warn(
                f"'{self.name}' cannot learn the entities that start or end inside a token. "
                f"There are {len(lost)}, such as {', '.join(map(repr, lost[:5]))}. Mend their "
                "offsets, add them to the tokenizer's words, or train the segmenter too.",
                stacklevel=2,
            )

    def _resize(self, labels: Sequence[str]) -> None:
        self._set_output(1 + 4 * len(labels))
        self.scheme = ChunkScheme(len(labels), self.model.shims[0].width, outside=True)
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._types = np.append(np.uint64(0), self._label_hashes(labels).repeat(4))

    def _costs(self) -> np.ndarray:
        """Names in new text are rarer to the model than in training, so a miss costs extra."""
        return self.margin + self.miss_margin * (self.scheme.types < 0)

    def _learn(self, examples: Sequence[Example]) -> float:
        # No text rules here: a corpus may well mark an entity that ends inside a number.
        units = self._token_units([example.predicted for example in examples])
        if not len(units):
            return 0.0
        self._gold_marks |= gold_marks(examples)  # A sourced component has inspected nothing.
        lacks_outside = self._gold_marks - {INSIDE} == {BEGINS, MISSING}
        references = [example.reference for example in examples]
        gold = Alignment(units, references), self.scheme, self._numbers
        key, links = self.incorrect_spans_key, units.links()
        wrong = list(incorrect_spans(*gold, key)) if key else []
        loss, lattice = self._backprop(
            units,
            allowed_labels(*gold),
            lambda scores: self.scheme.constrain(scores, links),
            lambda lattice: (exclusion_loss(lattice, *span) for span in wrong),
            -_UNMARKED_COST * (self.scheme.types >= 0) if lacks_outside else None,
        )
        if not any(example.predicted.has_annotation(ENT_IOB) for example in examples):
            self._last_step = units, lattice
        return loss

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "user_words": self.user_words.to_dict()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.user_words = Lexicon.from_dict(state["user_words"])


@kernel
def _mark_entities(
    path: np.ndarray, positions: np.ndarray, opens: np.ndarray, types: np.ndarray, table: np.ndarray
) -> None:
    """Write a path into the tokens' (ENT_IOB, ENT_TYPE), with the whitespace inside entities."""
    for t in range(len(table)):
        if table[t, 0] == MISSING:
            table[t, 0] = OUTSIDE
    for i in range(len(path)):
        if path[i] > 0:
            for t in range(
                positions[i] if opens[path[i]] else positions[i - 1] + 1, positions[i] + 1
            ):
                table[t, 0], table[t, 1] = BEGINS if opens[path[i]] else INSIDE, types[path[i]]
