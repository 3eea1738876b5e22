import pytest

from spacy_joint_crf.textfiles import FileError


def entities(doc):
    return [(span.text, span.label_) for span in doc.ents]


def test_the_original_form(read):
    line = "19980101-01-001-002/m  [北京/ns  大学/n]nt  的/u  王/nr  丽/nr  去/v  上海/ns  \r\n"
    (doc,), source = read(line.encode("gbk"))
    assert (source.format, source.encoding) == ("peoples-daily", "gb18030")
    assert doc.text == "北京大学的王丽去上海"
    assert " ".join(token.pos_ for token in doc) == "PROPN NOUN PART PROPN PROPN VERB PROPN"
    assert entities(doc) == [("北京大学", "ORG"), ("王丽", "PERSON"), ("上海", "LOC")]


@pytest.mark.parametrize(
    ("words", "people"),
    [
        ("王 小明 李 红", ["王小明", "李红"]),
        ("欧阳 兰 张 伟", ["欧阳兰", "张伟"]),
        ("玛丽亚 王 丽", ["玛丽亚", "王丽"]),
        ("王 李 秀英", ["王李秀英"]),
    ],
)
def test_a_run_of_names_is_cut_into_people(read, words, people):
    (doc,), _ = read(" ".join(f"{word}/nr" for word in words.split()))
    assert entities(doc) == [(person, "PERSON") for person in people]


def test_without_brackets_there_are_no_organisations(read):
    (doc,), source = read("国务院/nt 在/p 北京/ns")
    assert entities(doc) == [("北京", "LOC")]
    assert "without ORG" in "".join(source.notes)


def test_where_no_group_is_closed_a_bracket_is_text(read):
    (doc,), _ = read("[鼓掌/v ]/w 北京/ns")
    assert [token.text for token in doc] == ["[鼓掌", "]", "北京"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[北京/ns 大学/n", "the bracket before '北京' is not closed"),
        ("北京/ns 大学/n]nt", ".* closes a bracket that was not opened"),
        ("北京/ns 大学", "expected word/tag, found '大学'"),
    ],
)
def test_bad_lines(read, line, cause):
    with pytest.raises(FileError, match=f"line 2: {cause}"):
        read(f"[河西/ns 银行/n]nt 很/d 好/a\n{line}\n")


def test_later_tag_sets(read):
    line = "江/nrf 小明/nrg 为{wei4}/p 奥斯陆/nsf [河西/ns 银行/nis]/nt 和/c 星澜/ntc 工作/v\n"
    (doc,), _ = read(line)
    assert doc.text == "江小明为奥斯陆河西银行和星澜工作"
    assert [(span.text, span.label_) for span in doc.ents] == [
        ("江小明", "PERSON"),
        ("奥斯陆", "LOC"),
        ("河西银行", "ORG"),
        ("星澜", "ORG"),
    ]
