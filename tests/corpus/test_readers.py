"""What holds for every format."""

import csv
import re
from pathlib import Path

import pytest

from spacy_joint_crf.corpus.detection import read_raw_text
from spacy_joint_crf.corpus.readers import read_file
from spacy_joint_crf.textfiles import FileError

CORPORA = Path(__file__).parents[3] / "shared" / "corpora"

SAMPLES = {
    "words": "我们 明天 去 北京 。\n天气 很 好 。\n",
    "tagged": "我们/PN 去/VV 北京/NR 。/PU\n天气/NN 很/AD 好/VA\n",
    "peoples-daily": "王/nr 丽/nr 在/p [北京/ns 大学/n]nt 。/w\n天气/n 很/d 好/a\n",
    "bio": "我 O\n去 O\n北 B-LOC\n京 I-LOC\n\n天 O\n气 O\n好 O\n",
    "conllu": (
        "1 我们 _ PRON PN _ 2 nsubj _ SpaceAfter=No\n2 出发 _ VERB VV _ 0 root _ _\n\n"
        "1 天气 _ NOUN NN _ 2 nsubj _ SpaceAfter=No\n2 很好 _ ADJ VA _ 0 root _ _\n"
    ),
    "jsonl": '{"text": "我去北京", "label": [[2, 4, "LOC"]]}\n{"text": "天气好", "label": []}\n',
}
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "gbk": lambda text: text.encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "two spaces": lambda text: text.replace(" ", "  "),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n") + "\n\n",
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format", SAMPLES)
def test_files_as_people_save_them(read, format, saved_as):
    clean, _ = read(SAMPLES[format])
    docs, source = read(SAVED_AS[saved_as](SAMPLES[format]))
    assert source.format == format
    assert len(docs) == 2
    assert not any(" " in doc.text for doc in docs)
    assert [doc.to_json() for doc in docs] == [doc.to_json() for doc in clean]


@pytest.mark.parametrize("format", [name for name in SAMPLES if name != "words"])
def test_a_title_is_named_as_the_cause(read, format):
    with pytest.raises(FileError, match=r"line 1: .* If this line is a title, remove it"):
        read("训练语料\n" + SAMPLES[format])


@pytest.mark.parametrize(
    ("format", "layers"),
    [
        ("words", []),
        ("tagged", ["TAG"]),
        ("peoples-daily", ["TAG", "POS", "ENT_IOB"]),
        ("bio", ["ENT_IOB"]),
        ("conllu", ["TAG", "POS", "DEP"]),
        ("jsonl", ["ENT_IOB"]),
    ],
)
def test_a_layer_that_the_file_lacks_stays_missing(read, format, layers):
    for doc in read(SAMPLES[format])[0]:
        assert list(filter(doc.has_annotation, ["TAG", "POS", "DEP", "ENT_IOB"])) == layers


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no text"),
        ("今天天气很好，我们去公园散步。\n明天有雨。\n", "looks like raw text"),
        ("北,B-LOC\n京,I-LOC\n", "other separators"),
        ("北京 300\n上海 200\n", "cannot tell the format"),
        (b"a\0 \0b\0\n\0", "needs --encoding utf-16-le"),
    ],
)
def test_files_that_are_no_corpus(read, content, cause):
    with pytest.raises(FileError, match=cause):
        read(content)


def test_the_wrong_language_is_noted(read):
    assert "is --lang en right?" in "".join(read(SAMPLES["tagged"], lang="en")[1].notes)


@pytest.mark.skipif(not CORPORA.is_dir(), reason="needs ../shared/corpora")
@pytest.mark.parametrize(
    ("name", "lang"),
    [
        ("btc/f.conll", "en"),
        ("msra-ner/msra_test_bio", "zh"),
        ("resume-ner/test.char.bmes", "zh"),
        ("sighan2005-pku/pku_test_gold.utf8", "zh"),
        ("ud-zh-gsdsimp/zh_gsdsimp-ud-test.conllu", "zh"),
        ("uner-zh-gsdsimp/zh_gsdsimp-ud-test.iob2", "zh"),
        ("ud-en-ewt/en_ewt-ud-dev.conllu", "en"),
        ("weibo-ner/weiboNER_2nd_conll.test", "zh"),
    ],
)
def test_public_corpora_have_their_published_size(languages, name, lang):
    with (CORPORA / "SOURCES.tsv").open(encoding="utf-8") as file:
        sizes = {row["file"]: row["size"] for row in csv.DictReader(file, delimiter="\t")}
    docs, _ = read_file(CORPORA / name, languages[lang])
    counts = list(map(int, re.findall(r"\d+", sizes[name])))
    assert [len(docs), sum(map(len, docs))] == counts[:2]


@pytest.mark.parametrize(
    "line", ["我 爱 北 京\tO O B-LOC I-LOC", "我/O 爱/O 北/B-LOC 京/I-LOC", "我们/o 都爱/o 北京/ns"]
)
def test_entity_labels_are_not_taken_for_words_or_tags(read, line):
    with pytest.raises(FileError, match="entity or B M E S labels with a sentence to a line"):
        read(line)


def test_a_column_of_entities_beside_one_of_words(read):
    (doc,), _ = read("去 O S\n北 B-LOC B\n京 I-LOC E\n")
    assert [(token.text, token.ent_type_) for token in doc] == [("去", ""), ("北京", "LOC")]


@pytest.mark.parametrize("ending", ["http://t.cn/A6x0", " t.cn/A6x0", " 3/4"])
def test_slashes_do_not_make_raw_text_a_corpus(tmp_path, ending):
    (path := tmp_path / "raw.txt").write_text(f"今天去北京开会。{ending}\n" * 20, "utf8")
    assert len(list(read_raw_text(path, None))) == 20
