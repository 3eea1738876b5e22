"""What the segmenter, the tagger and NER share: decoding and training a linear chain."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.chain import Lattice, Posterior, best_path
from ..crf.loss import REDUCTIONS, Reduction, margin_loss
from ..crf.nbest import best_paths
from ..features.meta import Fired
from ..features.units import Units, token_units
from .alignment import Alignment, Side
from .base import JointPipe
from .calibration import Judged
from .scorers import Items, is_among

_MOST_ANALYSES = 1000
_PART = 2048  # units that are scored at a time, so that their arrays stay in the cache


class Analysis(NamedTuple):
    units: Units
    path: np.ndarray  # a label for each unit
    probabilities: np.ndarray | None = None  # at each chunk's first unit, that of the chunk


class ChainPipe(JointPipe):
    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        loss: str = "softmax-margin",
        margin: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(vocab, model, name, **options)
        if loss not in REDUCTIONS:
            raise ValueError(f"The loss must be one of {', '.join(REDUCTIONS)}, not {loss!r}.")
        self.loss = loss
        self.margin = margin
        self._last_step: tuple[Units, Lattice] | None = None

    def lattices(self, units: Units) -> Iterator[tuple[slice, Lattice]]:
        """The lattices of the analyses that may be output, and the units that each covers."""
        raise NotImplementedError

    def chunk_starts(self, path: np.ndarray) -> np.ndarray:
        """The first position of each word, tag or entity."""
        return np.arange(len(path))

    def predict(self, docs: Iterable[Doc]) -> Analysis:
        docs = list(docs)
        step, self._last_step = self._last_step, None
        if step and list(map(id, docs)) == list(map(id, step[0].docs)):
            # An annotating component passes on what it predicted under dropout, before it learned
            # from the batch. That has the errors of unseen text, which later components need.
            return Analysis(step[0], best_path(step[1]))
        return self.analyze(self.units(docs), self.confidence)

    def analyze(self, units: Units, confidence: bool = False) -> Analysis:
        path = np.empty(len(units.starts), np.intp)
        probabilities = np.zeros(len(path)) if confidence else None
        for run, lattice in self.lattices(units):
            path[run] = labels = best_path(lattice)
            if probabilities is not None:
                firsts = self.chunk_starts(labels)
                probabilities[run][firsts] = self.posterior(lattice).chunk_probabilities(
                    labels, firsts
                )
        return Analysis(units, path, probabilities)

    def nbest(self, doc: Doc, n: int) -> list[tuple[Doc, float]]:
        """Up to n analyses, best first, each as a copy of `doc` with its probability.

        They are this component's own, whatever `doc` already has of the kind that it sets.
        """
        if not isinstance(doc, Doc):
            raise TypeError(f"'{self.name}' takes a Doc, as in nbest(nlp(text), n), not {doc!r}.")
        if not 1 <= n <= _MOST_ANALYSES:
            raise ValueError(f"n must be from 1 to {_MOST_ANALYSES}, not {n}.")
        units = self.units([doc := self.cleared(doc)])
        if not len(units):
            return [(self._annotated(doc, Analysis(units, np.zeros(0, np.intp))), 1.0)]
        lattice = self.whole_lattice(units).tempered(self.cfg["temperature"])
        first = (lattice.scores(best_path(lattice)) - Posterior(lattice).log_partition).sum()
        return [
            (self._annotated(doc, Analysis(units, path)), min(math.exp(first - regret), 1.0))
            for path, regret in best_paths(lattice, n)
        ]

    def uncertainty(self, docs: Iterable[Doc]) -> np.ndarray:
        """For each `Doc`, -log P(the best analysis) divided by its number of characters."""
        if isinstance(docs, Doc | str):
            raise TypeError(f"'{self.name}' takes a list of Docs, as in uncertainty([nlp(text)]).")
        docs = [self.cleared(doc) for doc in docs]
        units = self.units(docs)
        lengths = np.array([len(doc.text) + 1 for doc in docs])
        totals = np.zeros(len(docs))
        for run, lattice in self.lattices(units):
            lattice = lattice.tempered(self.cfg["temperature"])
            costs = Posterior(lattice).log_partition - lattice.scores(best_path(lattice))
            owners = lengths.cumsum().searchsorted(units.starts[run][lattice.bounds[:-1]], "right")
            np.add.at(totals, owners, np.maximum(costs, 0))
        return totals / lengths

    def whole_lattice(self, units: Units) -> Lattice:
        return Lattice.joined([lattice for _, lattice in self.lattices(units)])

    def describe(self, units: Units, path: np.ndarray, first: int, end: int) -> str:
        """The chunks of a path that overlap some units, as text."""
        edges = np.append(self.chunk_starts(path), len(path))
        edges = edges[edges.searchsorted(first, "right") - 1 : edges.searchsorted(end) + 1]
        return " ".join(
            units.text[units.starts[a] : units.ends[b - 1]] + self._suffix(path[a])
            for a, b in pairwise(edges)
        )

    def presets(self, units: Units) -> dict[int, str]:
        """The units that keep what an earlier component gave them, and their labels."""
        return {}

    @property
    def counted_templates(self) -> list[str]:
        return self.model.attrs["featurizer"].templates[self.model.attrs["layout"].nodes]

    def _fired(self, units: Units) -> Fired:
        keys = self.model.attrs["featurizer"](units)[self.model.attrs["layout"].nodes]
        return Fired(keys, self.analyze(units).path, np.ones(len(units), bool))

    def _suffix(self, label: int) -> str:
        """What follows a chunk's text in its description."""
        return ""

    def _annotated(self, doc: Doc, analysis: Analysis) -> Doc:
        self.set_annotations([doc := doc.copy()], analysis)
        return doc

    def _items(self, alignment: Alignment) -> tuple[Items, Items]:
        """The predicted and the gold chunks, as the scorer sees them."""
        raise NotImplementedError

    def _judge(self, units: Units, examples: Sequence[Example]) -> Judged:
        lattice = self.whole_lattice(units)
        path = best_path(lattice)
        firsts = self.chunk_starts(path)
        docs = list(self.pipe(self.cleared(example.predicted) for example in examples))
        alignment = Alignment(token_units(docs), [example.reference for example in examples])
        predicted, gold = self._items(alignment)
        chunks = Side(units).starts[firsts].searchsorted(predicted[0])

        def probabilities(temperature: float) -> np.ndarray:
            return Posterior(lattice.tempered(temperature)).chunk_probabilities(path, firsts)[
                chunks
            ]

        return probabilities, is_among(predicted, gold)

    def posterior(self, lattice: Lattice) -> Posterior:
        """The calibrated distribution over a lattice's paths."""
        return Posterior(lattice.tempered(self.cfg["temperature"]))

    def _scores(self, units: Units) -> Iterable[tuple[slice, Lattice]]:
        """The model's lattices, without constraints, a few sentences at a time."""
        size = len(units.starts)
        if size <= _PART or self._reads_docs:
            return [(slice(0, size), self.model.predict(units)[0])] if size else []
        return ((run, self.model.predict(part)[0]) for run, part in units.parts(_PART))

    def _costs(self) -> float | np.ndarray:
        """The cost of giving each label wrongly."""
        return self.margin

    def _backprop(
        self,
        units: Units,
        gold: np.ndarray,
        constrain: Callable[[Lattice], Lattice] = lambda lattice: lattice,
        more_losses: Callable[[Lattice], Iterable[Reduction]] = lambda lattice: (),
        prior: np.ndarray | None = None,
    ) -> tuple[float, Lattice]:
        """Learn the labels that `gold` allows. Return the squared gradient and the lattice."""
        lattices, backprop = self.model.begin_update(units)
        lattices = [constrain(lattice) for lattice in lattices]
        losses = [
            margin_loss(lattice, gold, self.loss, self._costs(), prior) for lattice in lattices
        ]
        for k, lattice in enumerate(lattices):
            for loss in more_losses(lattice):
                losses[k] = losses[k].plus_gradient(loss)
        backprop(losses)
        return float(np.square(losses[0].d_emissions).sum()), lattices[0]

    def update(self, examples: Any, *, sgd: Any = None, **options: Any) -> dict[str, float]:
        losses = super().update(examples, sgd=sgd, **options)
        if sgd not in (None, False):  # Called directly: the caller may keep these `Doc`s.
            self._last_step = None
        return losses
