import gzip
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.shards import SHARD_CHARACTERS

TEXT = "我去北京。\n\n天气好\n"
WORDS = "我 去 北京 。\n\n天 气 好\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "LOC", "pattern": "北京"}])
    nlp.add_pipe("merge_entities")
    nlp.to_disk("pipeline")
    Path("raw.txt").write_text(TEXT, "utf-8")


def run(arguments, status=0):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_text_goes_to_stdout_and_progress_to_stderr():
    result = run("annotate pipeline raw.txt --format words")
    assert result.stdout == WORDS
    assert "characters" in result.stderr


def test_standard_input():
    command = [sys.executable, "-m", "spacy", "joint-crf", "annotate", "pipeline", "-f", "words"]
    text = TEXT.replace("\n", "\r\n").encode("utf-8-sig")
    result = subprocess.run(command, input=text, capture_output=True, check=True)
    assert result.stdout.decode() == WORDS


def test_the_suffix_of_the_output_names_the_format():
    run("annotate pipeline raw.txt --output out.words.jsonl.gz")
    first = gzip.decompress(Path("out.words.jsonl.gz").read_bytes()).splitlines()[0]
    assert json.loads(first)["text"] == "我去北京。"


def test_without_a_tagger_the_default_format_shows_the_entities():
    first = run("annotate pipeline raw.txt --output -").stdout.splitlines()[0]
    assert json.loads(first)["spans"][0]["label"] == "LOC"


def test_a_folder_is_read_in_the_order_of_its_names():
    Path("texts/later").mkdir(parents=True)
    Path("texts/later/a.txt").write_text("天气好", "gbk")
    Path("texts/first.txt").write_text("我去北京。\n\n", "utf-8")
    Path("texts/README.md").write_text("About these texts")
    assert run("annotate pipeline texts --format words").stdout == WORDS
    assert "lies in it" in run("annotate pipeline texts --output texts/first.txt", 2).stderr
    Path("texts/second.txt").write_text("好\n" + "a" * 1_000_001, "utf-8")
    assert "second.txt, line 2" in run("annotate pipeline texts", 1).stderr


def test_compressed_files():
    Path("raw.txt.xz").write_bytes(lzma.compress(TEXT.encode("gbk")))
    run("annotate pipeline raw.txt.xz --format words --output out.txt.gz")
    assert gzip.decompress(Path("out.txt.gz").read_bytes()).decode() == WORDS


@pytest.mark.parametrize("format", ["words", "tagged", "conllu", "bio", "jsonl"])
def test_convert_reads_the_output(format):
    run(f"annotate pipeline raw.txt --format {format} --output out.txt")
    assert f"({format}, utf-8)" in run("convert out.txt out.spacy").output
    docs = DocBin().from_disk("out.spacy").get_docs(spacy.blank("zh").vocab)
    assert [[token.text for token in doc] for doc in docs] == [
        line.split() for line in WORDS.splitlines() if line
    ]


def test_workers_write_the_same_as_one_process():
    lines = [f"{i}去北京" + " " * (SHARD_CHARACTERS // 4) for i in range(50)]
    Path("raw.txt").write_text("\n".join(lines), "utf-8")
    output = run("annotate pipeline raw.txt --format jsonl --workers 2").stdout
    assert [json.loads(line)["text"] for line in output.splitlines()] == lines
    assert output == run("annotate pipeline raw.txt --format jsonl").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("pipeline absent.txt", 1, "absent.txt: cannot be read"),
        ("absent empty.txt", 1, "cannot load the pipeline absent"),
        ("pipeline long.txt", 1, "long.txt, line 4: 1,000,001 characters are over the limit"),
        ("pipeline texts.jsonl", 1, "a corpus in the jsonl format"),
        ("pipeline out.txt", 2, "is the input"),
        ("pipeline raw.txt --workers 2 --scheduler 127.0.0.1:0", 2, "--workers or --scheduler"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_output(arguments, status, message):
    Path("empty.txt").touch()
    Path("texts.jsonl").write_text('{"text": "好"}\n' * 12, "utf-8")
    Path("long.txt").write_text(TEXT + "a" * 1_000_001, "utf-8")
    Path("out.txt").write_text("older")
    assert message in run(f"annotate {arguments} --output out.txt", status).stderr
    assert [path.read_text() for path in Path().glob("*out.txt")] == ["older"]
