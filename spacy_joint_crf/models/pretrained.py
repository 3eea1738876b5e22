"""Pretrained vectors as the first values of a BiLSTM's embeddings."""

from collections.abc import Sequence

import numpy as np
from thinc.api import Model

from ..features.characters import HAN
from ..features.templates import Featurizer, parse_template
from ..features.units import string_units

_SPREAD = 0.4  # the root mean square of the values that an embedding starts from
_OF_CHARACTERS = {"char", "prefix1", "suffix1"}
_OF_WORDS = {"word", "form"}  # or of characters, in the network that spells a word
_LONGEST = 64


Vectors = tuple[Sequence[str], np.ndarray]


def start_embeddings(model: Model, sources: Sequence[Vectors], derived: Sequence[Vectors]) -> None:
    """Give each embedding that has no value yet the vector of its word, character or bigram.

    A bigram is written as two characters with an underscore between them. The templates of one
    character start from the sources of characters, or else the words of one Chinese character,
    side by side with the `derived` vectors of characters.
    """
    others = [source for source in sources if not _has_characters(source)]
    letters = list(filter(_has_characters, sources)) or list(map(_chinese_characters, others))
    letters = [source for source in (*letters, *derived) if source[0]]
    letters = [_side_by_side(letters)] if letters else []
    networks = [layer for layer in model.walk() if layer.name == "bilstm"]
    spellers = [inner for layer in networks for inner in layer.layers]
    for layer in networks:
        of_one = _OF_WORDS | _OF_CHARACTERS if layer in spellers else _OF_CHARACTERS
        width = layer.attrs["shape"]["input_width"]
        for table, group in zip(layer.shims[1:], layer.attrs["groups"], strict=True):
            for template in layer.attrs["templates"][group]:
                names = [term.attribute for term in parse_template(template)]
                if names == ["form"] and "word[0]" in layer.attrs["templates"]:
                    continue  # It would repeat the word's vector, for some spellings alone.
                is_letter = len(names) == 1 and names[0] in of_one
                for words, vectors in letters if is_letter else others:
                    rows, keys = _keys(template, words, 1 if is_letter else _LONGEST)
                    if rows:
                        table.start_from(keys, _fit(vectors[rows], width))


def _has_characters(source: Vectors) -> bool:
    """A file of characters may also have a few entries such as </s>."""
    return sum(len(word) == 1 for word in source[0]) > 0.9 * len(source[0])


def _chinese_characters(source: Vectors) -> Vectors:
    """A word of one letter, such as "a", says nothing of the words that end in it."""
    words, vectors = source
    rows = [i for i, word in enumerate(words) if HAN.fullmatch(word)]
    return [words[i] for i in rows], vectors[rows]


def _side_by_side(sources: Sequence[Vectors]) -> Vectors:
    rows = {
        word: k for k, word in enumerate(dict.fromkeys(w for words, _ in sources for w in words))
    }
    blocks = [np.zeros((len(rows), vectors.shape[1]), np.float32) for _, vectors in sources]
    for block, (words, vectors) in zip(blocks, sources, strict=True):
        block[[rows[word] for word in words]] = _unit_length(vectors)
    return list(rows), np.hstack(blocks)


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-8)


def _keys(template: str, words: Sequence[str], longest: int) -> tuple[list[int], np.ndarray]:
    """Which words a template can take as its value, and its key for each."""
    terms = parse_template(template)
    names, offsets = [term.attribute for term in terms], [term.offset for term in terms]
    if names == ["char", "char"] and offsets[1] == offsets[0] + 1:
        rows = [i for i, word in enumerate(words) if len(word) == 3 and word[1] == "_"]
        strings = [character for i in rows for character in words[i][::2]]
    elif len(names) == 1 and names[0] in _OF_WORDS | _OF_CHARACTERS:
        rows = [i for i, word in enumerate(words) if 0 < len(word) <= longest and word[1:2] != "_"]
        strings = [words[i] for i in rows]
    else:
        return [], np.zeros(0, np.uint64)
    return rows, Featurizer([template]).key_of(string_units(strings))


def _fit(vectors: np.ndarray, width: int) -> np.ndarray:
    """Centre and scale the vectors, and keep their `width` main components."""
    vectors = _unit_length(vectors)
    vectors -= vectors.mean(0)
    if vectors.shape[1] > width:
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -width:]
    return vectors * np.float32(_SPREAD / max(vectors.std(), 1e-8))
