import numpy as np
import pytest

from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import string_units
from spacy_joint_crf.models.bilstm import build_bilstm_v1
from spacy_joint_crf.models.pretrained import start_embeddings

CHARACTERS = list("春夏秋冬东南西北山河湖海")


def vectors(words):
    return words, np.random.default_rng(0).normal(size=(len(words), 8)).astype(np.float32)


def started(templates, sources, derived, word):
    """The templates whose embedding of a word has a first value."""
    model = build_bilstm_v1([templates], 16, 16)
    start_embeddings(model, sources, derived)
    keys = Featurizer(templates)(string_units([word]))
    rows = model.shims[1].packed.rows(keys)[:, 0]
    return [template for template, row in zip(templates, rows, strict=True) if row]


@pytest.mark.parametrize("others", [[], ["</s>"], ["北京", "上海", "广州"]])
def test_characters_are_found_among_other_entries(others):
    sources, derived = [vectors(others + CHARACTERS)], [vectors(list("甲乙丙"))]
    assert started(["char[0]"], sources, derived, "山") == ["char[0]"]


def test_an_english_word_starts_one_embedding():
    templates = ["word[0]", "form[0]", "prefix1[0]"]
    assert started(templates, [vectors(["a", "apple", "pear"])], [], "apple") == ["word[0]"]


def test_the_network_that_spells_words_starts_from_characters():
    speller = build_bilstm_v1([["form[0]"]], 16, 16)
    model = build_bilstm_v1([["word[0]"]], 16, 16, characters=speller)
    start_embeddings(model, [vectors(["北京", "上海", "广州"]), vectors(CHARACTERS)], [])
    keys = Featurizer(["form[0]"])(string_units(["山", "北京"]))
    assert speller.shims[1].packed.rows(keys)[0].astype(bool).tolist() == [True, False]


def test_spacy_pretrain_is_sent_to_ours(blank):
    with pytest.raises(ValueError, match="spacy joint-crf pretrain"):
        build_bilstm_v1([["word[0]"]], 16, 16).begin_update([blank("en")("A text")])
