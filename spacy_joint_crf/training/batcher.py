"""Batches whose size follows the corpus's, so that one number of steps suits every corpus."""

from collections.abc import Callable, Iterable
from functools import partial

from spacy.training import Example
from spacy.training.batchers import minibatch_by_words

_GROWTH = 0.65


def create_batcher(
    scale: float = 0.28, least: int = 1
) -> Callable[[Iterable[Example]], Iterable[list[Example]]]:
    """A batch has about scale * tokens ** 0.65 of the corpus's tokens, and `least` or more."""
    return partial(_batches, scale=scale, least=least)


def _batches(examples: Iterable[Example], scale: float, least: int) -> Iterable[list[Example]]:
    # A streamed corpus does not tell its size, and is taken to be large.
    tokens = sum(map(_length, examples)) if isinstance(examples, list) else 10**6
    size = max(round(scale * tokens**_GROWTH), least, 1)
    return minibatch_by_words(examples, size, tolerance=0.2, get_length=_length)


def _length(example: Example) -> int:
    return len(example.reference)
