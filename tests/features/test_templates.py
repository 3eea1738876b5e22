import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

import spacy_joint_crf
from spacy_joint_crf.features.attributes import cluster_classes
from spacy_joint_crf.features.lexicon import Entry
from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import character_units, string_units, token_units


def pattern(keys):
    """Equal keys get equal numbers, counted in order of appearance."""
    numbers = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]


@pytest.mark.parametrize(
    ("template", "words", "expected"),
    [
        ("word[0]", "Tea tea ｔｅａ 19 ４２ 學 学", [0, 0, 0, 1, 1, 2, 2]),
        ("form[0]", "Tea tea ｔｅａ 19 42", [0, 1, 1, 2, 3]),
        ("word[-1] word[0]", "a b a b b a", [0, 1, 2, 1, 3, 2]),
        ("word[2]", "a b a b a", [0, 1, 0, 2, 2]),
        ("suffix2[0]", "sing ring rig g", [0, 0, 1, 2]),
        ("brief_shape[0]", "Tea Coffee tea R2 B52", [0, 0, 1, 2, 2]),
        ("radical0[0]", "河 海 林 樹", [0, 0, 1, 1]),
        ("type[0]", "， 。 a 年 三 7 河", [0, 0, 1, 2, 3, 3, 4]),
        ("repeat1[0]", "a b b c", [0, 0, 1, 0]),
        ("bias", "a b", [0, 0]),
    ],
)
def test_positions_share_a_key_when_they_share_the_feature(template, words, expected):
    assert pattern(Featurizer([template])(string_units(words.split()))[0]) == expected


def test_a_key_depends_on_its_own_template_and_sentence_only():
    alone = Featurizer(["char[-2] char[1]"])(character_units("下雨了")[0])[0]
    among = Featurizer(["type[0]", "char[-2]  char[+1]"])(character_units("好。下雨了\n好")[0])[1]
    assert among[2:5].tolist() == alone.tolist()


def test_templates_do_not_share_keys():
    keys = Featurizer(["word[0]", "word[1]", "word[0] word[1]"])(string_units(["a"] * 2))
    assert len(set(keys[:, 0])) == 3


def test_lexicon_matches():
    featurizer = Featurizer(["lex_begin[0]", "lex_end[0]", "lex_place[0]", "lex_tag[0]"])
    entries = [Entry("研究", "v", 30), Entry("研究生", "n", 20), Entry("生命", "n", 30)]
    featurizer.attributes.lexicons["lex"].add([*entries, Entry("命", "n", 20)])
    begin, end, place, tag = map(pattern, featurizer(character_units("研究生命吧")[0]))
    assert begin == [0, 1, 2, 1, 1]
    assert end == [0, 1, 2, 1, 0]
    assert place == [0, 1, 0, 1, 2]
    assert tag == [0, 0, 1, 1, 2]


def test_cluster_prefixes():
    featurizer = Featurizer(["cluster4[0]", "cluster[0]"])
    featurizer.attributes.clusters = cluster_classes({"a": "000010", "b": "000011", "c": "0001"})
    prefix, whole = map(pattern, featurizer(string_units(["a", "B", "c", "d"])))
    assert (prefix, whole) == ([0, 0, 1, 2], [0, 1, 2, 3])


def test_a_users_own_attribute():
    spacy_joint_crf.attributes.register("is_long", func=lambda text: len(text) > 3)
    keys = Featurizer(["is_long[0]"])(string_units(["tea", "coffee", "water"]))
    assert pattern(keys[0]) == [0, 1, 1]
    assert keys.dtype == np.uint64


@pytest.mark.parametrize(
    ("template", "message"), [("wrod[0]", "Did you mean 'word'"), ("word(0)", "attribute.offset.")]
)
def test_a_wrong_template_fails_at_start_up(template, message):
    with pytest.raises(ValueError, match=message):
        spacy.blank("en").add_pipe(
            "joint_crf_ner", config={"model": {"node_templates": [template]}}
        )


def test_an_entry_spans_spaces_between_chinese_words_but_not_between_characters():
    featurizer = Featurizer(["lex_place[0]"])
    featurizer.attributes.lexicons["lex"].add([Entry("北京大学"), Entry("airport")])
    doc = Doc(spacy.blank("zh").vocab, ["去", "北京", "大学", "air", "port"])
    assert pattern(featurizer(token_units([doc]))[0]) == [0, 1, 2, 0, 0]
    characters = character_units("北京 大学")[0]
    characters.positions = np.arange(4)  # as for a Tok2Vec
    assert pattern(featurizer(characters)[0]) == [0, 0, 0, 0]
