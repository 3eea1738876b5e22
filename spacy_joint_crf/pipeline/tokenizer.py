"""The tokenizer, which hands each text to the pipeline's segmenter."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
import regex
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import DummyTokenizer

from ..features.units import character_units
from . import tokens
from .gold_words import check_spacing
from .scorers import score_words
from .segmenter import Segmenter, live_tokenizers

Fallback = Literal["characters", "spaces", "error"]

_NO_WORD = regex.compile(r"\p{Han}{20}|\p{Han}{4}[。！？]")


def create_tokenizer(without_segmenter: Fallback = "characters") -> Callable[[Language], Any]:
    """without_segmenter: split into "characters", split at "spaces", or raise an "error"."""
    return partial(Tokenizer, without_segmenter=without_segmenter)


class Tokenizer(DummyTokenizer):
    def __init__(self, nlp: Language, without_segmenter: Fallback = "characters") -> None:
        if without_segmenter not in get_args(Fallback):
            choices = ", ".join(get_args(Fallback))
            raise ValueError(f"without_segmenter is one of {choices}, not {without_segmenter!r}.")
        self.vocab = nlp.vocab
        self._nlp = nlp
        self.without_segmenter = without_segmenter
        live_tokenizers.add(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        live_tokenizers.add(self)

    @property
    def segmenter(self) -> Segmenter | None:
        """The pipeline's segmenter, even while it is disabled."""
        # The public `components` builds a list and an error message at each call.
        for _, component in self._nlp._components:
            if isinstance(component, Segmenter):
                return component
        return None

    def __call__(self, text: str) -> Doc:
        segmenter = self.segmenter
        if segmenter is not None and segmenter.is_initialized:
            return segmenter.make_doc(self.vocab, text)
        if segmenter is None and self.without_segmenter == "error":
            raise ValueError(
                "This pipeline needs its joint_crf_segmenter to find words, but has none. Do not "
                'exclude or remove it, or set without_segmenter = "characters" in [nlp.tokenizer].'
            )
        units, opens = character_units(text)
        closes = np.ones(len(units), bool)
        if segmenter is None and self.without_segmenter == "spaces":
            closes[:-1] = units.ends[:-1] < units.starts[1:]
        return tokens.make_doc(self.vocab, text, tokens.list_tokens(units, closes, opens))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        pkuseg_model: str | None = None,
        pkuseg_user_dict: str | None = "default",
    ) -> None:
        """Accept the settings that spaCy's Chinese defaults pass to every tokenizer."""

    def _late_segmenter(self, loading: bool) -> Segmenter | None:
        """The segmenter, if other components load before it, and so must find it loaded already.

        A ruler tokenizes its patterns as it loads. spaCy loads the tokenizer before any component,
        but does not tell it what is excluded. So a trained segmenter is replaced only for a ruler.
        """
        if (segmenter := self.segmenter) is None:
            return None
        pipes = [pipe for _, pipe in self._nlp.components]
        earlier = pipes[: pipes.index(segmenter)]
        if loading and segmenter.is_initialized:
            earlier = [pipe for pipe in earlier if hasattr(pipe, "add_patterns")]
        return segmenter if earlier else None

    def to_bytes(self, **kwargs: Any) -> bytes:
        """A copy of a segmenter that has to load early, as its own bytes are out of reach."""
        return segmenter.to_bytes() if (segmenter := self._late_segmenter(loading=False)) else b""

    def from_bytes(self, data: bytes, **kwargs: Any) -> Self:
        if data and (segmenter := self._late_segmenter(loading=True)):
            segmenter.from_bytes(data)
        return self

    def from_disk(self, path: str | Path, **kwargs: Any) -> Self:
        segmenter = self._late_segmenter(loading=True)
        if segmenter and (folder := Path(path).with_name(segmenter.name)).is_dir():
            segmenter.from_disk(folder)
        return self

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        if self.segmenter is not None:
            check_spacing(examples)
        elif sum(len(eg.reference) - 2 * len(eg.predicted) for eg in examples) > 0:
            for example in examples:
                self.require_words(example.text, "or score it on gold tokens: --gold-preproc")
        return score_words(examples)

    def require_words(self, text: str, advice: str) -> None:
        """Raise an error if whole clauses of a text would pass for words."""
        splits_at_spaces = self.without_segmenter == "spaces" and self.segmenter is None
        if splits_at_spaces and (clause := _NO_WORD.search(text)):
            raise ValueError(
                f"the pipeline has no segmenter, and the text has no spaces in {clause[0]!r}. Use "
                f"a pipeline that has one, {advice}"
            )


def find_words(nlp: Language, text: str) -> Doc:
    """`nlp.make_doc`, for work that whole clauses in place of words would spoil unseen."""
    if isinstance(nlp.tokenizer, Tokenizer):
        nlp.tokenizer.require_words(
            text, "or let it segment the text first: annotate --format words"
        )
    return nlp.tokenizer(text)
