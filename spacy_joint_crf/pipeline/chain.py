"""What the segmenter, the tagger and NER share: decoding and training a linear chain."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ..crf.chain import Lattice, Posterior, best_path
from ..crf.loss import REDUCTIONS, Reduction, margin_loss
from ..features.units import Units
from ..models.encoder import reads_docs
from .base import JointPipe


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
        self._reads_docs = reads_docs(model)
        self._last_step: tuple[Units, Lattice] | None = None

    def units(self, docs: Sequence[Doc]) -> Units:
        """What this component labels in `docs`."""
        return self._token_units(docs)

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
        path = np.empty(len(units), np.intp)
        probabilities = np.zeros(len(units)) if confidence else None
        for run, lattice in self.lattices(units):
            path[run] = labels = best_path(lattice)
            if probabilities is not None:
                firsts = self.chunk_starts(labels)
                probabilities[run][firsts] = self.posterior(lattice).chunk_probabilities(
                    labels, firsts
                )
        return Analysis(units, path, probabilities)

    def posterior(self, lattice: Lattice) -> Posterior:
        """The calibrated distribution over a lattice's paths."""
        return Posterior(lattice.tempered(self.cfg["temperature"]))

    def _scores(self, units: Units) -> Iterable[tuple[slice, Lattice]]:
        """The model's lattices, without constraints, a few sentences at a time."""
        if not len(units):
            return []
        parts = [(slice(0, len(units)), units)] if self._reads_docs else units.parts()
        return ((run, self.model.predict(part)[0]) for run, part in parts)

    def _backprop(
        self,
        units: Units,
        gold: np.ndarray,
        constrain: Callable[[Lattice], Lattice] = lambda lattice: lattice,
        more_losses: Callable[[Lattice], Iterable[Reduction]] = lambda lattice: (),
    ) -> tuple[float, Lattice]:
        """Learn the labels allowed by `gold`. Return the squared gradient and the lattice."""
        lattices, backprop = self.model.begin_update(units)
        lattices = [constrain(lattice) for lattice in lattices]
        losses = [margin_loss(lattice, gold, self.loss, self.margin) for lattice in lattices]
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
