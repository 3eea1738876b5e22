import pytest

from spacy_joint_crf.textfiles import FileError

LINUX = (
    "# text = 我用 Linux。\n"
    "1\t我\t我\tPRON\tPN\t_\t2\tnsubj\t_\tSpaceAfter=No\n"
    "2\t用\t用\tVERB\tVV\t_\t0\troot\t_\t_\n"
    "3\tLinux\tLinux\tPROPN\tNR\t_\t2\tobj\t_\tSpaceAfter=No\n"
    "4\t。\t。\tPUNCT\tPU\t_\t2\tpunct\t_\tSpaceAfter=No\n\n"
)


@pytest.mark.parametrize("text", [LINUX, LINUX.replace("SpaceAfter=No", "_")])
def test_no_space_is_added_or_lost(read, text):
    (doc,), _ = read(text)
    assert doc.text == "我用 Linux。"
    assert [(token.tag_, token.head.i, token.dep_) for token in doc] == [
        ("PN", 1, "nsubj"),
        ("VV", 1, "ROOT"),
        ("NR", 1, "obj"),
        ("PU", 1, "punct"),
    ]


def test_chinese_without_any_record_of_spacing_gets_none(read):
    (doc,), source = read(LINUX.replace("SpaceAfter=No", "_").partition("\n")[2])
    assert doc.text == "我用Linux。"
    assert "gave their word boundaries away" in "".join(source.notes)


def test_multiword_tokens_and_empty_nodes(read):
    (doc,), source = read(
        "# text = don't go name=O\n"
        "1-2 don't _ _ _ _ _ _ _ _\n"
        "1 do do AUX VB _ 3 aux _ _\n"
        "2 n't not PART RB _ 3 advmod _ _\n"
        "3 go go VERB VB Mood=Imp 0 root _ _\n"
        "3.1 went go VERB VB _ _ _ 3:conj _\n",
        lang="en",
    )
    assert doc.text == "don't go"
    assert [token.lemma_ for token in doc] == ["do", "not", "go"]
    assert str(doc[2].morph) == "Mood=Imp"
    assert not doc.has_annotation("ENT_IOB")
    assert list(source.notes.values()) == [["line 6: went"]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\tobj", "9\tobj", "line 4: the head '9' is not between 0 and 4"),
        ("0\troot", "3\troot", "line 3: the heads form a cycle"),
        ("\tobj\t_", "\tobj", "line 4: expected CoNLL-U's 10 columns, found 9"),
        ("4\t。", "1\t。", "line 5: expected word 4, found word 1"),
    ],
)
def test_bad_sentences(read, old, new, message):
    with pytest.raises(FileError, match=message):
        read(LINUX.replace(old, new))
