"""The tagger, which sets `tag_` and `pos_`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import IDX, POS, TAG
from spacy.language import Language
from spacy.parts_of_speech import SPACE
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.chain import Lattice
from ..features.units import Units, doc_slices, token_array
from . import confidence, extensions
from .alignment import Alignment, Side
from .chain import Analysis, ChainPipe
from .input_tags import allow_new_tags
from .scorers import Items, word_items
from .universal import PartsOfSpeech

_WHITESPACE = "_SP"


class Tagger(ChainPipe):
    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        overwrite: bool = False,
        neg_prefix: str = "!",
        **options: Any,
    ) -> None:
        super().__init__(vocab, model, name, **options)
        self.overwrite = overwrite
        self.neg_prefix = neg_prefix
        self._parts = PartsOfSpeech()
        self._whitespace = vocab.strings.add(_WHITESPACE, allow_transient=False), int(SPACE)

    def lattices(self, units: Units) -> Iterator[tuple[slice, Lattice]]:
        listed = self._listed_tags(units)
        for run, lattice in self._scores(units):
            if listed is not None:
                labels = listed[run, None]
                lattice = lattice.restricted((labels < 0) | (labels == self._columns))
            yield run, lattice

    def _listed_tags(self, units: Units) -> np.ndarray | None:
        """The label that the user's word list gives each unit, or -1."""
        if not any(doc.user_data for doc in units.docs):
            return None
        labels = []
        for doc in units.docs:
            for offset in doc.to_array(IDX).tolist():
                tag = doc.user_data.get(extensions.key(extensions.USER_TAG, offset))
                number = self._numbers.get(tag, self._any_case.get(tag.lower(), -1)) if tag else -1
                labels.append(number)
        return np.array(labels)[units.positions] if max(labels, default=-1) >= 0 else None

    def set_annotations(self, docs: Iterable[Doc], analysis: Analysis) -> None:
        docs, (units, path, probabilities) = list(docs), analysis
        old = token_array(docs, [TAG, POS])
        keeps = not self.overwrite and np.count_nonzero(old)
        tags = self._hashes[path]
        if keeps:
            tags = np.where(preset := old[units.positions, 0], preset, tags)
        new = np.empty_like(old)
        new[:] = self._whitespace
        new[units.positions, 0], new[units.positions, 1] = tags, self._parts(units, tags)
        if keeps:
            new = np.where(old, old, new)
        elif self.overwrite:  # A tagger that knows no parts of speech leaves them alone.
            new = np.where(new, new, old)
        for doc, rows in doc_slices(docs):
            doc.from_array([TAG, POS], new[rows])
        if probabilities is not None:
            values = np.where(tags == self._hashes[path], probabilities, 1.0)
            confidence.set_unit_probabilities(docs, extensions.TAG, units, values)

    def cleared(self, doc: Doc) -> Doc:
        doc = confidence.copy_without(doc, extensions.TAG)
        return doc.from_array([TAG, POS], np.zeros((len(doc), 2), np.uint64))

    def presets(self, units: Units) -> dict[int, str]:
        side = Side(units)
        tags = enumerate(side.names(side.column(TAG)).tolist())
        return {i: tag for i, tag in tags if tag and not self.overwrite}

    def _suffix(self, label: int) -> str:
        return f"/{self.labels[label]}"

    def _items(self, alignment: Alignment) -> tuple[Items, Items]:
        return word_items(alignment, TAG)

    def _gold_tags(self, examples: Sequence[Example]) -> dict[int, str]:
        """The tags in the gold data, by their hashes."""
        tags: dict[int, str] = {}
        for example in examples:
            for tag in set(example.reference.to_array(TAG).tolist()).difference(tags):
                tags[tag] = example.reference.vocab.strings[tag]
        return {key: tag for key, tag in tags.items() if tag and tag != _WHITESPACE}

    def _plain(self, tag: str) -> str:
        """The tag that a negative annotation, such as "!NN", rules out. Or else the tag itself."""
        return tag.removeprefix(self.neg_prefix) or tag

    def _find_labels(self, examples: Sequence[Example]) -> set[str]:
        return {self._plain(tag) for tag in self._gold_tags(examples).values()}

    def _inspect(self, examples: Sequence[Example], nlp: Language | None) -> None:
        self._require_labels()
        self._parts.learn([example.reference for example in examples])

    def _use_all_labels(self) -> None:
        if self.is_initialized:
            allow_new_tags(self.vocab, self.labels[: self.cfg["trained"]], self.labels)
        super()._use_all_labels()

    def _resize(self, labels: Sequence[str]) -> None:
        self._set_output(len(labels))
        self._hashes = self._label_hashes(labels)
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._any_case = {label.lower(): number for label, number in self._numbers.items()}
        self._columns = np.arange(self.model.shims[0].width)

    def _learn(self, examples: Sequence[Example]) -> float:
        units = self.units([example.predicted for example in examples])
        if not len(units):
            return 0.0
        references = [example.reference for example in examples]
        self._parts.learn(references)
        tags, which = np.unique(Alignment(units, references).gold_column(TAG), return_inverse=True)
        names = self._gold_tags(examples)
        allowed = np.ones((len(tags), len(self._columns)), bool)
        for row, tag in enumerate(map(names.get, tags.tolist())):
            if tag is not None:
                plain = self._plain(tag)
                allowed[row] = (self._columns == self._numbers[plain]) == (plain == tag)
        loss, lattice = self._backprop(units, allowed[which])
        self._last_step = units, lattice
        return loss

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "parts_of_speech": self._parts.to_dict()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._parts.from_dict(state["parts_of_speech"])
