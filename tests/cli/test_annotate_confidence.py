import json

import pytest
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_joint_crf.cli import app

KNOWN = "王小明今天去北京开会。"


@pytest.fixture
def annotate(chinese_path, tmp_path):
    def annotate(text, *options):
        (tmp_path / "raw.txt").write_text(text, "utf8")
        files = [str(tmp_path / "raw.txt"), "--output", str(tmp_path / "out")]
        result = CliRunner().invoke(app, ["annotate", str(chinese_path), *files, *options])
        assert result.exit_code == 0, result.output
        converted = ["convert", str(tmp_path / "out"), str(tmp_path / "out.spacy")]
        assert CliRunner().invoke(app, converted).exit_code == 0
        assert len(DocBin().from_disk(tmp_path / "out.spacy"))
        return (tmp_path / "out").read_text("utf8")

    return annotate


def test_probabilities_are_printed(annotate):
    record = json.loads(annotate(KNOWN, "--confidence"))
    assert len(record["word_probs"]) == len(record["tag_probs"]) == len(record["words"])
    assert [0.5 < span["prob"] <= 1 for span in record["spans"]] == [True, True]
    assert "NEProb=" in annotate(KNOWN, "--confidence", "--format", "conllu")


def test_ranking_keeps_the_least_certain_sentences_once(annotate):
    text = (
        f"{KNOWN}霍乱在萨那蔓延。\n\n" * 3
        + "欧阳娜去了喀什。\n　欧阳娜去了喀什。 \n 霍乱在萨那蔓延。 "
    )
    records = [json.loads(line) for line in annotate(text, "--rank", "2").splitlines()]
    assert {record["text"] for record in records} == {"霍乱在萨那蔓延。", "欧阳娜去了喀什。"}
    assert records[0]["meta"]["uncertainty"] >= records[1]["meta"]["uncertainty"]
    for record in records:
        assert record["labels"] == [[s["start"], s["end"], s["label"]] for s in record["spans"]]
