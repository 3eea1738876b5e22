import gzip
import lzma
from pathlib import Path

import pytest
import spacy
from spacy.util import load_model_from_config
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.features.units import character_units
from spacy_joint_crf.features.vectors import read_clusters, read_vectors
from spacy_joint_crf.training.config import make_config

CHINESE = "我们去北京。\n\n他們去上海。\n他们在北京住了３年。\n" * 4
ENGLISH = "The cat didn't eat 12 fish.\nthe dog ate ３４ fish. The end\n" * 4


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zh.txt").write_text(CHINESE, "utf-8")
    Path("en.txt").write_text(ENGLISH, "utf-8")


def run(arguments, status=0):
    result = CliRunner().invoke(app, ["pretrain", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_chinese_resources_start_a_pipeline(sample):
    run("zh.txt out --lang zh")
    words, vectors = read_vectors("out/words.vec")
    assert words[0] == "。"
    assert {"北京", "他们", "0"} <= set(words)
    assert vectors.shape == (len(words), 64)
    assert set(read_clusters("out/words.clusters")) == set(words)
    bigrams, _ = read_vectors("out/bigrams.vec")
    assert "北_京" in bigrams
    assert "。_他" not in bigrams

    config = make_config("zh", ["segmenter", "tagger", "ner"], "joint", "paper", Path("out"))
    nlp = load_model_from_config(config, auto_fill=True)
    named = str(config["initialize"]["components"])
    assert all(
        name in named for name in set(contents("out")) - {"characters.clusters", "strings.variety"}
    )
    examples = sample(spacy.blank("zh"))
    nlp.initialize(lambda: examples)
    assert len(nlp.get_pipe("joint_crf_ner").attributes.clusters.hashes) == len(words)


def test_the_segmenter_carries_the_varieties(train):
    run("zh.txt out --lang zh")
    config = make_config("zh", ["segmenter"], resources=Path("out"))
    train(nlp := load_model_from_config(config, auto_fill=True), steps=3)
    Path("out/strings.variety").unlink()
    nlp.to_disk("trained")
    assert CliRunner().invoke(app, ["explain", "trained", "他们去北京。"]).exit_code == 0
    attributes = spacy.load("trained").get_pipe("joint_crf_segmenter").attributes
    columns = attributes.columns(character_units("他们在京")[0])
    assert (columns[attributes.rows["av_pmi"]] > 0).tolist() == [True, True, False, False]


def test_english_words_are_tokenised_normalised_and_counted():
    run("en.txt out --lang en")
    assert set(contents("out")) == {"words.vec", "words.clusters"}
    lines = Path("out/words.clusters").read_text("utf-8").splitlines()
    counts = {word: int(count) for _, word, count in map(str.split, lines)}
    assert (counts["the"], counts["00"], counts["n't"]) == (12, 8, 4)


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("tagged", "我们/r  去/v  北京/ns  。/w"),
        ("bio", "北 B-LOC"),
        ("conllu", "1\t去\t去\tVERB\tVV\t_\t0\troot\t_\t_"),
        ("jsonl", '{"text": "我们去北京。"}'),
    ],
)
def test_a_labelled_corpus_is_not_raw_text(format, line):
    Path("corpus.txt").write_text(f"{line}\n" * 12, "utf-8")
    assert f"corpus.txt: this looks like a corpus in the {format}" in run("corpus.txt a/b", 1)
    assert not Path("a").exists()


def test_a_pipeline_finds_the_words():
    spacy.blank("zh").to_disk("by_character")
    run("zh.txt out --pipeline by_character")
    assert read_vectors("out/words.vec")[0] == read_vectors("out/characters.vec")[0]


def test_only_the_text_and_the_seed_decide_the_result():
    first, second = ENGLISH[:28], ENGLISH[28:]
    Path("parts").mkdir()
    Path("parts/a.gz").write_bytes(gzip.compress(first.encode()))
    Path("parts/b.xz").write_bytes(lzma.compress(second.encode()))
    run("en.txt whole --lang en")
    run("parts folder --lang en")
    run("parts/a.gz parts/b.xz several --lang en")
    run("en.txt other --lang en --seed 1")
    assert contents("whole") == contents("folder") == contents("several") != contents("other")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("en.txt out -l en", 2, "already exists"),
        ("absent.txt out -l en -F", 1, "absent.txt: no such file"),
        ("en.txt bad.txt out -l en -F --encoding utf8", 1, "bad.txt, line 2"),
        ("en.txt out -l en -F --min-count 100", 1, "too short"),
        ("en.txt out -l qq -F", 1, "cannot load the language 'qq'"),
        ("en.txt out -l en -F --pipeline absent", 1, "cannot load the pipeline absent"),
        ("en.txt out -l en -F --pipeline blank:de", 1, "a pipeline for 'de'"),
    ],
)
def test_bad_input_overwrites_nothing(arguments, status, message):
    Path("bad.txt").write_bytes(b"fine\n\xff\n")
    Path("out").mkdir()
    Path("out/words.vec").write_text("mine")
    assert message in run(arguments, status)
    assert contents("out") == {"words.vec": b"mine"}
