"""The Chinese word segmenter.

`spacy train` updates components, not the tokenizer. So this component owns the weights and leaves
finished `Doc`s alone, and the tokenizer hands it each text.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..compiled.simd import LANES
from ..crf.chain import Lattice, Posterior, best_path
from ..features.lexicon import Entry, Lexicon
from ..features.rules import BREAK, FREE, JOIN
from ..features.units import Units, character_units
from ..features.wordlists import read_word_list
from ..models.chain import preview
from . import confidence, extensions, tokens
from .alignment import Alignment
from .chain import Analysis, ChainPipe
from .fused import find_tokens
from .gold_words import check_segmented_corpus, gold_links, mend, require_words
from .schemes import ChunkScheme
from .scorers import Items, word_items
from .user_words import (
    Match,
    Words,
    as_entries,
    find_matches,
    is_forced,
    longest_first,
    matches_in,
    with_force,
)

NEEDS_TOKENIZER = (
    "The component '{name}' works through its own tokenizer, which this pipeline lacks. In the "
    'config, set [nlp.tokenizer] to @tokenizers = "spacy_joint_crf.Tokenizer.v1". In Python, start '
    'from spacy.blank("zh", config={{"nlp": {{"tokenizer": {{"@tokenizers": '
    '"spacy_joint_crf.Tokenizer.v1"}}}}}}).'
)

_FOREIGN_DOC = (
    "This Doc was not made with the vocab of the segmenter's pipeline. If it is a Doc of your own, "
    "pass Doc(nlp.vocab).from_bytes(doc.to_bytes())."
)

live_tokenizers: WeakSet[Any] = WeakSet()
"""A sourced component is not told of its new pipeline, so this is how it finds its tokenizer."""

_PLAUSIBLE = 0.003  # the uncalibrated probability that each end of a listed word needs
_SCHEME = ChunkScheme(1, LANES, outside=False)


class Segmenter(ChainPipe):
    scheme = _SCHEME

    def __init__(self, vocab: Vocab, model: Model, name: str, **options: Any) -> None:
        super().__init__(vocab, model, name, **options)
        self.user_words = Lexicon()
        self._checked_vocab: Vocab | None = None

    def cut(self, text: str) -> list[str]:
        """The texts of the tokens that the tokenizer would make, without the cost of a `Doc`."""
        if (table := self._short_way(text, compiled=True)) is None:
            units, opens = self._read(text)
            table = tokens.list_tokens(units, _SCHEME.closes[self.analyze(units).path], opens)
        return tokens.token_texts(text, table)

    def cut_for_search(self, text: str, threshold: float = 0.02) -> list[str]:
        """The words, each after the shorter words in it, to index a text as jieba's users do.

        A sub-word has two or more characters, and is in the model's dictionary, is a user's word,
        or has at least the probability `threshold` of being a word here.
        """
        if not 1e-4 <= threshold <= 1:
            raise ValueError(f"threshold is a probability from 0.0001 to 1, not {threshold}.")
        units, _ = self._read(text)
        if not len(units):
            return []
        path = np.empty(len(units), np.intp)
        spans: set[tuple[int, int]] = set()
        for run, lattice in self.lattices(units):
            path[run] = best_path(lattice)
            likely = _SCHEME.likely_chunks(self.posterior(lattice), threshold)
            spans.update((run.start + first, run.start + end) for first, end, _, _ in likely)
        for lexicon in (self.attributes.lexicons["lex"], self.user_words):
            spans.update((first, end) for first, end, _ in find_matches(lexicon, units).tolist())
        words = np.cumsum(_SCHEME.opens[path]).tolist()
        spans = {(a, b) for a, b in spans if b - a > 1 and words[a] == words[b - 1]}
        spans.update(pairwise([*self.chunk_starts(path).tolist(), len(path)]))
        in_order = sorted(spans, key=lambda span: (words[span[0]], span[1] - span[0], span[0]))
        return [text[units.starts[first] : units.ends[end - 1]] for first, end in in_order]

    def nbest(self, doc: Doc | str, n: int) -> list[tuple[Doc, float]]:
        """Up to n segmentations of a text, best first, each as a `Doc` with its probability."""
        return super().nbest(self.make_doc(self.vocab, doc) if isinstance(doc, str) else doc, n)

    def make_doc(self, vocab: Vocab, text: str) -> Doc:
        if not self.confidence and (table := self._short_way(text, compiled=False)) is not None:
            return tokens.make_doc(vocab, text, table)
        units, opens = self._read(text)
        return self._make_doc(vocab, self.analyze(units, self.confidence), opens)

    def _short_way(self, text: str, compiled: bool) -> np.ndarray | None:
        if isinstance(text, str) and self.is_initialized and not self.user_words:
            return find_tokens(self.model, _SCHEME, text, compiled)
        return None

    def cleared(self, doc: Doc) -> Doc:
        return self.make_doc(doc.vocab, doc.text)

    def _annotated(self, doc: Doc, analysis: Analysis) -> Doc:
        return self._make_doc(doc.vocab, analysis, self._read(doc.text)[1])

    def _gold_units(self, references: Sequence[Doc]) -> Units:
        return self.units(references)

    def _items(self, alignment: Alignment) -> tuple[Items, Items]:
        return word_items(alignment)

    def _make_doc(self, vocab: Vocab, analysis: Analysis, opens: np.ndarray) -> Doc:
        units, path, probabilities = analysis
        table = tokens.list_tokens(units, _SCHEME.closes[path], opens)
        doc = tokens.make_doc(vocab, units.text, table)
        if probabilities is not None:
            # Whitespace, whose first unit is -1, is certain.
            values = np.append(probabilities, 1.0)[
                table[tokens.FIRST_UNIT].astype(np.intp)
            ].tolist()
            offsets = table[tokens.START].tolist()
            confidence.set_token_probabilities(doc, extensions.WORD, offsets, values)
        if len(self.user_words.tags) > 1:
            for offset, tag in self._user_tags(units, path):
                doc.user_data[extensions.key(extensions.USER_TAG, offset)] = tag
        return doc

    def add_words(self, words: Words, force: bool = False) -> None:
        """Keep words whole wherever both their ends are plausible boundaries.

        words: a list, or a dict of word to tag. The tagger uses a tag that is in its tag set.
        force: keep them whole even where that splits a word that the model is sure of.
        """
        self.user_words.add(with_force(as_entries(words), force))

    def load_words(
        self, path: str | Path, force: bool = False, encoding: str | None = None
    ) -> None:
        """`add_words` from a file in jieba's or pkuseg's format."""
        entries = (Entry(word, tag) for word, _, tag in read_word_list(path, (), encoding))
        self.user_words.add(with_force(entries, force))

    def remove_words(self, words: Words) -> None:
        """Undo `add_words`."""
        self.user_words.remove(entry.word for entry in as_entries(words))

    def __call__(self, doc: Doc) -> Doc:
        if doc.vocab is not self._checked_vocab:
            self._require_initialized()
            vocabs = [own.vocab for own in live_tokenizers if own.segmenter is self]
            if not any(vocab is doc.vocab for vocab in vocabs):
                cause = NEEDS_TOKENIZER.format(name=self.name)
                raise ValueError(f"{_FOREIGN_DOC} Otherwise: {cause}" if vocabs else cause)
            self._checked_vocab = doc.vocab
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return map(self, stream)

    def add_label(self, label: str) -> int:
        raise ValueError(f"A segmenter has no labels. To teach it {label!r}, call add_words.")

    def units(self, docs: Sequence[Doc]) -> Units:
        return self._read("\n".join(doc.text for doc in docs))[0]

    @property
    def lanes(self) -> list[str]:
        return list("BMES")

    def chunk_starts(self, path: np.ndarray) -> np.ndarray:
        return np.flatnonzero(_SCHEME.opens[path])

    def lattices(self, units: Units) -> Iterator[tuple[slice, Lattice]]:
        links = units.links()
        for run, scores in self._scores(units):
            lattice = _SCHEME.constrain(scores, links[run])
            if units.listed is not None:
                for first, end, _ in self._choose(matches_in(units.listed, run), lattice):
                    links[run][first : end + 1] = BREAK
                    links[run][first + 1 : end] = JOIN
                lattice = _SCHEME.constrain(scores, links[run])
            yield run, lattice

    def _read(self, text: str) -> tuple[Units, np.ndarray]:
        """A text's characters, and the code points at which its sentences start."""
        if not isinstance(text, str):
            raise TypeError(f"'{self.name}' takes a text as a str, not {type(text).__name__}.")
        self._require_initialized()
        units, opens = character_units(text)
        if self.user_words and len(matches := find_matches(self.user_words, units)):
            units.listed = matches
            if len(units.bounds) > 2:  # No sentence ends inside a listed word, such as Yahoo!中国.
                reach = np.maximum.accumulate(np.append(0, matches[:, 1]))
                inside = reach[matches[:, 0].searchsorted(units.bounds)] > units.bounds
                opens[units.starts[units.bounds[inside]]] = False
                units.bounds = units.bounds[~inside]
        return self._with_docs(units), opens

    def _with_docs(self, units: Units) -> Units:
        """For a Tok2Vec, make a `Doc` of each sentence's characters."""
        if self._reads_docs:
            characters, bounds = units.strings(), units.bounds.tolist()
            units.docs = [Doc(self.vocab, characters[start:end]) for start, end in pairwise(bounds)]
            units.positions = np.arange(len(units))
        return units

    def _choose(self, matches: np.ndarray, lattice: Lattice) -> list[Match]:
        """The listed words to keep whole."""
        if not len(matches):
            return []
        marginals = Posterior(lattice).marginals
        is_boundary = np.append(marginals @ _SCHEME.opens, 1.0) >= _PLAUSIBLE
        wanted = is_forced(matches) | is_boundary[matches[:, :2]].all(1)
        return longest_first(self.user_words, matches[wanted])

    def _user_tags(self, units: Units, path: np.ndarray) -> list[tuple[int, str]]:
        if units.listed is None:
            return []
        words = np.append(0, np.cumsum(_SCHEME.closes[path]))  # the words that end before a unit
        firsts, ends = units.listed[:, 0], units.listed[:, 1]
        is_word = _SCHEME.opens[path[firsts]] & _SCHEME.closes[path[ends - 1]]
        whole = longest_first(
            self.user_words, units.listed[is_word & (words[ends] == words[firsts] + 1)]
        )
        return [(int(units.starts[first]), tag) for first, _, tag in whole if tag]

    def _find_labels(self, examples: Sequence[Example]) -> set[str]:
        return set()

    def _inspect(self, examples: Sequence[Example], nlp: Language | None) -> None:
        check_segmented_corpus(examples, nlp)
        if not self.is_initialized:
            require_words(examples)

    def _resize(self, labels: Sequence[str]) -> None:
        self._set_output(_SCHEME.n_labels)

    def _learn(self, examples: Sequence[Example]) -> float:
        texts = [example.predicted.text for example in examples]
        units, opens = character_units("\n".join(texts))
        if not len(units):
            return 0.0
        rules = units.links()
        words, entities, unknown = gold_links(Alignment(units, [eg.reference for eg in examples]))
        # Where a corpus's standard disagrees with a text rule, the rule wins.
        words, entities = (np.where(rules == FREE, links, rules) for links in (words, entities))
        units, taught = self._with_docs(units), words
        if unknown.any():
            predicted = _SCHEME.constrain(preview(self.model, units), rules)
            taught, words = mend(_SCHEME, predicted, words, unknown)
        loss, lattice = self._backprop(
            units,
            _SCHEME.allowed(taught, units.bounds),
            lambda scores: _SCHEME.constrain(scores, rules),
        )
        closes = _SCHEME.closes[self._path_to_pass_on(lattice, words, entities)]
        start = 0
        for example, text in zip(examples, texts, strict=True):
            run = slice(*units.starts.searchsorted([start, start + len(text)]))
            spans = units.starts[run] - start, units.ends[run] - start
            own = Units(text, units.codes[start : start + len(text)], *spans, units.bounds)
            own_opens = opens[start : start + len(text)].copy()
            own_opens[spans[0][:1]] = False
            table = tokens.list_tokens(own, closes[run], own_opens)
            example.predicted = tokens.make_doc(example.predicted.vocab, text, table)
            start += len(text) + 1
        return loss

    def _path_to_pass_on(
        self, lattice: Lattice, words: np.ndarray, entities: np.ndarray
    ) -> np.ndarray:
        """The words that later components learn from.

        They are the gold words, except that under dropout half of the sentences that the model has
        nearly right keep its errors, as unseen text will. Entities always start and end on words.
        """
        gold = best_path(_SCHEME.constrain(lattice, words))
        if not self.model.attrs["dropout_rate"]:
            return gold
        own, lengths = best_path(_SCHEME.constrain(lattice, entities)), np.diff(lattice.bounds)
        errors = np.add.reduceat(own != gold, lattice.bounds[:-1], dtype=np.intp)
        keeps = (errors <= lengths / 4) & (np.random.random(len(lengths)) < 0.5)
        return np.where(np.repeat(keeps, lengths), own, gold)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "user_words": self.user_words.to_dict()}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.user_words = Lexicon.from_dict(state["user_words"])


def trains_segmenter(nlp: Language | None) -> bool:
    frozen = nlp.config["training"]["frozen_components"] if nlp else []
    components = nlp.components if nlp else []
    return any(isinstance(pipe, Segmenter) and name not in frozen for name, pipe in components)
