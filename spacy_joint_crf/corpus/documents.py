"""Gold `Doc`s from the words that a reader found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab


@dataclass(slots=True)
class Word:
    """A token and its annotation. What the corpus does not say is `None`."""

    text: str
    after: str = ""
    """The whitespace that follows."""
    tag: str | None = None
    pos: str | None = None
    lemma: str | None = None
    morph: str | None = None
    head: int | None = None
    """An index into the list of words. A root is its own head."""
    dep: str | None = None
    entity: str | None = None
    """An IOB2 label."""


def build_doc(vocab: Vocab, words: Sequence[Word], *, sentence: bool = False) -> Doc:
    """Make a `Doc`, marked as one sentence if the corpus says that it is."""
    tokens: list[Word] = []
    positions = []
    for i, word in enumerate(words):
        positions.append(len(tokens))
        tokens.append(word)
        # A token holds one trailing space. Any other whitespace is a token of its own.
        if rest := word.after.removeprefix(" "):
            following = words[i + 1].entity if i + 1 < len(words) else None
            inside = following is not None and following.startswith("I-")
            entity = following if inside else word.entity and "O"
            attached = word.head is not None
            tokens.append(
                Word(rest, head=i if attached else None, dep=word.dep and "dep", entity=entity)
            )

    layers: dict[str, Any] = {
        "tags": [token.tag or "" for token in tokens],
        "pos": [token.pos or "" for token in tokens],
        "lemmas": [token.lemma or "" for token in tokens],
        "morphs": [token.morph or "" for token in tokens],
        "deps": [token.dep for token in tokens],
        "ents": [token.entity or "" for token in tokens],
    }
    layers = {name: values for name, values in layers.items() if any(values)}
    if "deps" in layers:
        layers["heads"] = [None if t.head is None else positions[t.head] for t in tokens]
    elif sentence:
        layers["sent_starts"] = [i == 0 for i in range(len(tokens))]
    spaces = [token.after.startswith(" ") for token in tokens]
    return Doc(vocab, words=[token.text for token in tokens], spaces=spaces, **layers)


def characters(text: str) -> Iterator[Word]:
    """One word for each character, with whitespace held as spaCy's tokenizers hold it."""
    start = 0
    while start < len(text):
        end = following = start + 1
        while following < len(text) and text[following].isspace():
            following += 1
        if text[start].isspace():
            end = following
        yield Word(text[start:end], text[end:following])
        start = following
