import pytest

from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.textfiles import FileError


def entities(doc):
    return [(span.text, span.label_) for span in doc.ents]


@pytest.mark.parametrize(
    "labels",
    [
        "O I-LOC I-LOC B-LOC I-LOC O",
        "O B-LOC I-LOC B-LOC I-LOC O",
        "O B-LOC E-LOC B-LOC E-LOC O",
        "O B-LOC L-LOC B-LOC L-LOC O",
        "o b_LOC i_LOC b_LOC i_LOC o",
    ],
)
@pytest.mark.parametrize("row", ["{0} {1}\n", "{1}\t{0}\n", "{0}0\t{1}\n"])
def test_adjacent_entities_in_every_scheme(read, labels, row):
    (doc,), _ = read("".join(map(row.format, "去杭州苏州玩", labels.split(), strict=True)))
    assert doc.text == "去杭州苏州玩"
    assert entities(doc) == [("杭州", "LOC"), ("苏州", "LOC")]
    assert [span.text for span in doc.spans[UNSEGMENTED]] == [doc.text]


def test_middle_and_single_labels(read):
    (doc,), _ = read("哈 B-LOC\n尔 M-LOC\n滨 E-LOC\n京 S-LOC\n沪 U-LOC\n")
    assert entities(doc) == [("哈尔滨", "LOC"), ("京", "LOC"), ("沪", "LOC")]


def test_conll_2003_with_a_hash_token(read):
    text = "-DOCSTART- -X- -X- O\n\n# SYM B-NP O\nParis NNP B-NP B-LOC\nwon VBD B-VP O\n"
    (doc,), _ = read(text, lang="en")
    assert doc.text == "# Paris won"
    assert [token.tag_ for token in doc] == ["SYM", "NNP", "VBD"]
    assert entities(doc) == [("Paris", "LOC")]


def test_universal_ner_takes_its_spaces_from_the_text(read):
    text = "# text = 我用 Linux\n1\t我\tO\t-\t-\n2\t用\tO\t-\t-\n3\tLinux\tB-ORG\t-\tsomeone\n\n"
    (doc, _), _ = read(text + "1\t谢谢\tO\t-\t-\n")
    assert doc.text == "我用 Linux"
    assert entities(doc) == [("Linux", "ORG")]
    assert UNSEGMENTED not in doc.spans


def test_a_dash_is_unknown(read):
    (doc,), _ = read("他 O\n到 -\n青岛 U-LOC\n看 -\n海 O\n")
    assert [token.ent_iob_ for token in doc] == ["O", "", "B", "", "O"]


def test_labels_that_mark_words(read):
    (doc,), _ = read("去 S\n哈 B\n尔 M\n滨 E\n")
    assert [token.text for token in doc] == ["去", "哈尔滨"]
    assert not doc.has_annotation("ENT_IOB")


def test_headings_and_a_stray_blank_line_are_noted(read):
    docs, source = read("word\tlabel\n杭\tB-LOC\n\n州\tI-LOC\n玩\tO\n")
    assert [doc.text for doc in docs] == ["杭", "州玩"]
    assert list(source.notes.values()) == [["line 1: word label"], ["line 4"]]


@pytest.mark.parametrize(
    ("row", "cause"), [("州 LOC", "'LOC' is not an entity label"), ("州", "expected 2 columns")]
)
def test_bad_rows(read, row, cause):
    with pytest.raises(FileError, match=f"line 3: {cause}"):
        read(f"去 O\n杭 B-LOC\n{row}\n玩 O\n")


def test_an_entity_with_an_unknown_edge_is_unknown(read):
    (doc,), source = read("去 O\n北 B-LOC\n京 -\n市 E-LOC\n沪 S-LOC\n", format="bio")
    assert [token.ent_iob_ for token in doc] == ["O", "", "", "", "B"]
    assert any("edge is unknown" in remark for remark in source.notes)


def test_word_labels_before_entity_labels(read):
    (doc,), _ = read("去 S O\n北 B B-LOC\n京 E I-LOC\n")
    assert [(token.text, token.ent_type_) for token in doc] == [("去", ""), ("北京", "LOC")]


def test_a_spreadsheets_quotation_mark(read):
    (doc,), _ = read('""""\tO\nOslo\tB-LOC\n', "en")
    assert doc[0].text == '"'


def test_labels_without_an_outside_are_noted(read):
    _, source = read("我 B-r\n们 E-r\n去 S-v\n")
    assert any('no label is "O"' in note for note in source.notes)
