import numpy as np
import pytest
from spacy.parts_of_speech import ADJ
from spacy.tokens import Doc

from spacy_joint_crf.features.units import token_units
from spacy_joint_crf.pipeline.universal import PartsOfSpeech


@pytest.fixture(scope="module")
def english(blank, train):
    nlp = blank("en")
    nlp.add_pipe("joint_crf_tagger")
    train(nlp)
    return nlp


def test_pos_follows_the_tag_and_the_word(english):
    doc = english("She is in Oslo\nAna lives in Oslo")
    assert [(t.tag_, t.pos_) for t in (doc[1], doc[4], doc[6])] == [
        ("VBZ", "AUX"),
        ("_SP", "SPACE"),
        ("VBZ", "VERB"),
    ]


@pytest.mark.parametrize(("overwrite", "expected"), [(False, "XX"), (True, "PRP")])
def test_preset_tags(english, monkeypatch, overwrite, expected):
    monkeypatch.setattr(english.get_pipe("joint_crf_tagger"), "overwrite", overwrite)
    doc = english(Doc(english.vocab, ["She", "is"], tags=["XX", ""]))
    assert [t.tag_ for t in doc] == [expected, "VBZ"]


def test_errors_about_labels(blank):
    nlp = blank("en")
    tagger = nlp.add_pipe("joint_crf_tagger")
    with pytest.raises(ValueError, match="E143"):
        nlp.initialize()
    with pytest.raises(ValueError, match="E187"):
        tagger.add_label(7)


def test_label_data_fixes_the_labels(english, blank):
    nlp = blank("en")
    labels = english.get_pipe("joint_crf_tagger").label_data
    nlp.config["initialize"]["components"]["joint_crf_tagger"] = {"labels": labels}
    tagger = nlp.add_pipe("joint_crf_tagger")
    nlp.initialize()
    assert list(tagger.labels) == labels == ["IN", "NN", "NNP", "PRP", "VBZ"]


def test_the_commonest_part_of_speech_wins_over_batches(blank):
    nlp, parts = blank("en"), PartsOfSpeech()
    for word, pos in [("if", "SCONJ"), ("in", "ADP"), ("on", "ADP")]:
        parts.learn([Doc(nlp.vocab, [word], tags=["IN"], pos=[pos])])
    doc = Doc(nlp.vocab, ["at", "if"], tags=["IN", "IN"])
    doc.from_array(["POS"], parts(token_units([doc]), doc.to_array("TAG")))
    assert [token.pos_ for token in doc] == ["ADP", "SCONJ"]


def test_fine_tags_that_are_spelt_like_universal_ones(blank):
    nlp = blank("en")
    tags, pos = ["ADJ"] * 3 + ["ADP"] * 4, ["ADV", "ADJ", "ADJ"] + ["ADP"] * 4
    parts = PartsOfSpeech()
    parts.learn([Doc(nlp.vocab, list("abcdefg"), tags=tags, pos=pos)])
    assert parts(token_units([nlp("z")]), np.array([ADJ], np.uint64)).tolist() == [ADJ]
