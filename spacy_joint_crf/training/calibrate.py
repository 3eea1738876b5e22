"""The callback that calibrates a pipeline on its development set before each save."""

from collections.abc import Callable, Iterable
from functools import partial

from spacy.language import Language
from spacy.training import Example

from ..pipeline.base import JointPipe

_CHARACTERS = 60_000  # enough for one number, and quick at every save

Reader = Callable[[Language], Iterable[Example]]


def create_calibrator(corpus: Reader) -> Callable[[Language], Language]:
    return partial(_calibrate, corpus)


def _calibrate(corpus: Reader, nlp: Language) -> Language:
    examples, size = [], 0
    for example in corpus(nlp):
        examples.append(example)
        if (size := size + len(example.text)) >= _CHARACTERS:
            break
    docs = [example.predicted for example in examples]
    for name, component in nlp.pipeline:
        is_frozen = name in nlp.config["training"]["frozen_components"]
        if isinstance(component, JointPipe) and not is_frozen:
            component.calibrate(
                Example(d, eg.reference) for d, eg in zip(docs, examples, strict=True)
            )
        docs = list(nlp.pipe(docs, disable={*nlp.pipe_names} - {name}))
    return nlp
