import numpy as np
import pytest
from spacy.vectors import Vectors
from spacy.vocab import Vocab

from spacy_joint_crf.features.vectors import read_clusters, read_vectors, vocab_vectors
from spacy_joint_crf.features.wordlists import read_word_list
from spacy_joint_crf.textfiles import FileError


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf8"):
        (tmp_path / "list.txt").write_bytes(text.encode(encoding))
        return tmp_path / "list.txt"

    return write


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("Open Lab平台 300 nz", ("Open Lab平台", 300, "nz")),
        ("云盘柜 25", ("云盘柜", 25, "")),
        ("智慧灯杆 n", ("智慧灯杆", 1, "n")),
        ("智慧灯杆\u3000 NN ", ("智慧灯杆", 1, "NN")),
        ("智慧灯杆 n 25", ("智慧灯杆", 25, "n")),
        ("智慧灯杆 device", ("智慧灯杆", 1, "device")),
        ("共享雨伞", ("共享雨伞", 1, "")),
        ("Nova Pad", ("Nova Pad", 1, "")),
        ("hot dog", ("hot dog", 1, "")),
        ("星澜湾 10 地名", ("星澜湾", 10, "地名")),
        ("星澜湾,10,ns", ("星澜湾", 10, "ns")),
        ("星澜湾,loc,", ("星澜湾", 1, "LOC")),
        ("星澜湾，10，ns", ("星澜湾", 10, "ns")),
        ('"星澜湾","10","ns"', ("星澜湾", 10, "ns")),
        ("星澜湾;10;ns", ("星澜湾", 10, "ns")),
        ('"星澜湾";10;"ns"', ("星澜湾", 10, "ns")),
        ('"星澜湾"\t1,200\t"ns"', ("星澜湾", 1200, "ns")),
        ("星澜湾 1,200 ns", ("星澜湾", 1200, "ns")),
        ("AT&amp;T,ORG", ("AT&amp;T", 1, "ORG")),
        ("&nbsp; 100", ("&nbsp;", 100, "")),
        ("^_^;", ("^_^;", 1, "")),
        ("歼20;500", ("歼20", 500, "")),
        ("歼20,500,nz", ("歼20", 500, "nz")),
        ("G20,1200", ("G20", 1200, "")),
        ('星澜湾,10,"ns"', ("星澜湾", 10, "ns")),
        ("R&amp;D", ("R&amp;D", 1, "")),
        ('"Nova, Inc.",ORG', ("Nova, Inc.", 1, "ORG")),
        ('"双减"政策', ('"双减"政策', 1, "")),
        ("一不做，二不休", ("一不做，二不休", 1, "")),
        ("41,250", ("41,250", 1, "")),
        ("Nova 12 Pro", ("Nova 12 Pro", 1, "")),
        ("Nova 12\tnz", ("Nova 12", 1, "nz")),
        ("Nova 12\t", ("Nova 12", 1, "")),
        ("AT&T;ORG", ("AT&T", 1, "ORG")),
        ("1,2,3,4-四氢萘 5 n", ("1,2,3,4-四氢萘", 5, "n")),
        ("1,2,3-三氯丙烷", ("1,2,3-三氯丙烷", 1, "")),
        ("小米 14 Pro\t", ("小米 14 Pro", 1, "")),
        ("Sony Music\tLABEL", ("Sony Music", 1, "LABEL")),
        (",\t", (",", 1, "")),
        ('星澜湾,"1,200",ns', ("星澜湾", 1200, "ns")),
        ('Nova Pad,"1,200"', ("Nova Pad", 1200, "")),
        ("星澜湾；10；ns", ("星澜湾", 10, "ns")),
        ("星澜湾; LOC", ("星澜湾", 1, "LOC")),
        ("星澜湾 10 ns\t", ("星澜湾", 10, "ns")),
        ('"Nova Pad" 10 nz', ("Nova Pad", 10, "nz")),
        ('"Nova Pad"', ("Nova Pad", 1, "")),
        ("Kubeflow 10 Nz", ("Kubeflow", 10, "Nz")),
        ("record label", ("record label", 1, "")),
        ("New York loc", ("New York", 1, "LOC")),
    ],
)
def test_lines(write, line, entry):
    assert list(read_word_list(write(line), ["LOC"])) == [entry]


@pytest.mark.parametrize(
    "line", ["维生素 C", "你好,世界", "Air NZ", "名爵 MG", "Auckland, NZ", "歼20,500", "￥1,000"]
)
def test_a_field_that_may_be_a_tag_is_pointed_out(write, line):
    with pytest.warns(UserWarning, match=f"line 2: '{line}' was read as one word"):
        assert [entry.word for entry in read_word_list(write(f"茶\n{line}"))] == ["茶", line]


@pytest.mark.parametrize(
    ("other", "entry"),
    [("星澜湾,10\n,,", ("iPhone 15", 300, "")), ("好，\n茶 10\n水,3", ("iPhone", 15300, ""))],
)
def test_the_other_lines_tell_a_comma_between_cells_from_one_in_a_number(write, other, entry):
    assert list(read_word_list(write(f"iPhone 15,300\n{other}")))[:1] == [entry]


@pytest.mark.parametrize(
    "title",
    [
        "entity,label",
        "实体\t类别",
        "text,label",
        "实体名称\t实体类型",
        '"词语","词性"',
        "关键词\t权重\t",
        "keyword weight",
    ],
)
def test_a_closed_set_of_tags(write, title):
    entries = read_word_list(write(f"{title}\n北京\tloc\n上海\tLCO"), ["LOC"], closed=True)
    assert next(entries) == ("北京", 1, "LOC")
    with pytest.raises(FileError, match=r"list\.txt, line 3: '上海' has the type 'LCO'"):
        next(entries)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_files_as_people_save_them(write, encoding):
    path = write("词语 词频\r\n防晒袖 500\r\n\r\n删掉的词 0\r\n冰丝帽 500\r\n", encoding)
    assert [entry.word for entry in read_word_list(path)] == ["防晒袖", "冰丝帽"]


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_word_list, "好\n坏\t1\t2\n"),
        (read_word_list, "好\n" + "长" * 300),
        (read_word_list, "好\nKubeflow,10,nz,x\n"),
        (read_word_list, "好\n2\t氯吡格雷\n"),
        (read_vectors, "a 1 2\nb 1\n"),
        (read_vectors, "a 1 2\nb 1 nan\n"),
        (read_clusters, "01\ta\t3\nb\t2\n"),
    ],
)
def test_a_bad_line_is_named(write, read, text):
    with pytest.raises(FileError, match=r"list\.txt, line 2"):
        list(read(write(text)))


def test_vectors_and_clusters(write):
    words, vectors = read_vectors(write("2 2\r\n茶 1 -2.5 \r\nNew York 0 1e-1\r\n"))
    assert words == ["茶", "New York"]
    assert vectors.ravel().tolist() == pytest.approx([1, -2.5, 0, 0.1])
    assert read_clusters(write("\npath word\n01\t茶\t3\n\t\t\n1 水 9\n")) == {"水": "1", "茶": "01"}


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("space", [" ", "\t", "\n"])
def test_the_vector_of_whitespace_is_skipped(write, header, place, space):
    lines = ["12 1 2\n", " 茶 3 4\n"]
    lines.insert(place, f"{space} 0.5 0.5\n")
    words, vectors = read_vectors(write(header + "".join(lines)))
    assert (words, vectors.tolist()) == (["12", "茶"], [[1, 2], [3, 4]])


def test_of_the_rarer_vectors_only_those_of_seen_words_are_taken(write, monkeypatch):
    monkeypatch.setattr("spacy_joint_crf.features.vectors.MOST_VECTORS", 2)
    vocab = Vocab()
    keys = [vocab.strings.add(word) for word in "abcD"]
    vocab.vectors = Vectors(data=np.arange(4, dtype="f")[:, None], keys=keys)
    for words, vectors in (
        vocab_vectors(vocab, {"d"}),
        read_vectors(write("a 0\nb 1\nc 2\nD 3"), {"d"}),
    ):
        assert (words, vectors.ravel().tolist()) == (["a", "b", "D"], [0, 1, 3])


def test_among_rows_of_cells_a_tag_may_be_in_any_case_and_000_is_no_frequency(write):
    entries = list(read_word_list(write("茶,3\n,,\nKubeflow,NZ\n10,000")))
    assert entries == [("茶", 3, ""), ("Kubeflow", 1, "NZ"), ("10,000", 1, "")]
