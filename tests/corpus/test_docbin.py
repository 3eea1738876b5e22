import pytest
from spacy.tokens import Doc, DocBin

from spacy_joint_crf.corpus.readers import read_file
from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.textfiles import FileError


@pytest.fixture
def reread(tmp_path, languages):
    def reread(words, **layers):
        nlp = languages["zh"]
        DocBin(docs=[Doc(nlp.vocab, words, **layers)]).to_disk(tmp_path / "old.spacy")
        (doc,), source = read_file(tmp_path / "old.spacy", nlp)
        return doc, source

    return reread


@pytest.mark.parametrize("spaces", [None, [True, True, True]])
def test_spacing_that_gives_words_away_is_removed(reread, spaces):
    layers = {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "obj"], "ents": ["O", "", "B-LOC"]}
    doc, source = reread(["我们", "去", "北京"], spaces=spaces, **layers)
    assert doc.text == "我们去北京"
    assert not doc.has_unknown_spaces
    assert [(token.head.i, token.ent_iob_) for token in doc] == [(1, "O"), (1, ""), (1, "B")]
    assert list(source.notes.values()) == [["text 1: 我们去北京"]]


def test_real_spacing_is_kept(reread):
    doc, source = reread(["我们", "用", "Linux"], spaces=[False, True, False])
    assert doc.text == "我们用 Linux"
    assert not source.notes


def test_characters_are_not_taken_for_words(reread):
    doc, _ = reread(list("去北京"), ents=["O", "B-LOC", "I-LOC"])
    assert [span.text for span in doc.spans[UNSEGMENTED]] == ["去北京"]


def test_what_spacy_convert_makes_of_characters_is_repaired(reread):
    doc, _ = reread(list("去北京10天"), tags=["-"] * 6, ents=["O", "B-LOC", "I-LOC", *"OOO"])
    assert [span.text for span in doc.spans[UNSEGMENTED]] == ["去北京10天"]
    assert not doc.has_annotation("TAG")


def test_a_damaged_file(tmp_path, languages):
    (tmp_path / "old.spacy").write_bytes(DocBin().to_bytes()[:-5])
    with pytest.raises(FileError, match="damaged"):
        read_file(tmp_path / "old.spacy", languages["zh"])
