"""Checks for a model whose templates read the tags that an earlier component sets."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any
from weakref import WeakSet

from spacy.language import Language
from spacy.strings import get_string_id
from spacy.training import Example
from spacy.vocab import Vocab

from ..features.units import Units

live_components: WeakSet[Any] = WeakSet()
"""`update` is not told of the pipeline, so this is how a tagger finds those who read its tags."""


def require_tagger(name: str, nlp: Language | None, examples: Sequence[Example]) -> list[str]:
    """The tags that the component `name` will be given."""
    tags = {token.tag_ for example in examples for token in example.predicted} - {""}
    if tags or nlp is None:
        return sorted(tags)
    for other, component in takewhile(lambda item: item[0] != name, nlp.components):
        if "token.tag" in nlp.get_pipe_meta(other).assigns:
            tags.update(getattr(component, "labels", ()))
    if not tags:
        raise ValueError(
            f"The component '{name}' reads tags, but no tagger comes before it. Put one before it "
            "and list that in [training.annotating_components], or remove the templates that "
            "have tag[...]."
        )
    return sorted(tags)


def allow_new_tags(vocab: Vocab, old: Sequence[str], new: Sequence[str]) -> None:
    """Let the components that read a tagger's `old` tags take those that it has learned since."""
    for component in live_components:
        known = component.cfg["input_tags"]
        if component.vocab is vocab and known and set(old) <= set(known):
            component.cfg["input_tags"] = sorted({*known, *new})


def check_input_tags(name: str, units: Units, known: Sequence[str]) -> None:
    assert units.tags is not None
    found = set(units.tags.tolist())
    if 0 in found:
        raise ValueError(
            f"The component '{name}' reads tags, but some tokens have none. Run the tagger that it "
            "was trained with before it. In training, list that tagger in "
            "[training.annotating_components]."
        )
    if known and (foreign := found.difference(map(get_string_id, known))):
        names = sorted({t.tag_ for doc in units.docs for t in doc if t.tag in foreign})
        raise ValueError(
            f"The component '{name}' was trained on the tags {', '.join(known)}, but was given "
            f"{', '.join(names)}. Run the tagger that it was trained with before it."
        )
