import re
from math import log

import pytest
import spacy
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.pipeline.explanation import explain
from spacy_joint_crf.training.config import make_config

TEXT = "王小明去北京开会。他买了3台机器"


@pytest.mark.parametrize("name", ["joint_crf_segmenter", "joint_crf_tagger", "joint_crf_ner"])
def test_shares_add_up_to_the_margin(shared_chinese, name):
    decisions = [
        d
        for d in explain(shared_chinese.get_pipe(name), shared_chinese.make_doc(TEXT))
        if d.runner_up
    ]
    assert len(decisions) > 5
    for decision in decisions:
        assert decision.runner_up != decision.choice
        assert decision.network != 0
        assert sum(share for _, share in decision.shares) == pytest.approx(
            decision.margin, abs=1e-3
        )


@pytest.mark.parametrize(("name", "label"), [("tagger", "NR"), ("ner", "ORG")])
def test_what_an_earlier_component_set_is_shown(shared_chinese, name, label):
    doc = Doc(shared_chinese.vocab, ["去", "北京"], tags=["", "NR"], ents=[None, "B-ORG"])
    free, preset = explain(shared_chinese.get_pipe(f"joint_crf_{name}"), doc)
    assert free.runner_up
    assert (preset.choice, preset.runner_up) == (f"北京/{label} (preset)", None)


def test_the_closest_runner_up_is_the_second_best_analysis(shared_chinese):
    segmenter = shared_chinese.get_pipe("joint_crf_segmenter")
    (doc, first), (_, second) = segmenter.nbest(TEXT, 2)
    margins = [decision.margin for decision in explain(segmenter, doc) if decision.runner_up]
    assert min(margins) == pytest.approx(log(first / second), abs=1e-3)


def test_the_table_names_features_readably(chinese_path):
    arguments = [
        "explain",
        str(chinese_path),
        "王小明今天去北京开会[b]\x1b[2J",
        "-c",
        "segmenter",
        "--top",
        "99",
    ]
    result = CliRunner(env={"COLUMNS": "200"}).invoke(app, arguments)
    assert re.search(r"char\[-1\] char\[0\] = (今天|北京|开会)", result.output)
    assert "\x1b" not in result.output


def test_the_page_escapes_the_text(chinese_path, tmp_path):
    page = tmp_path / "page.html"
    arguments = ["explain", str(chinese_path), "北京<script>alert(1)</script>", "--html", str(page)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert "<script" not in page.read_text("utf8")
    assert "北京&lt;script&gt;" in page.read_text("utf8")


def test_an_unknown_component_is_refused(chinese_path):
    result = CliRunner().invoke(app, ["explain", str(chinese_path), "好", "-c", "lemmatizer"])
    assert result.exit_code == 2
    assert "joint_crf_ner" in result.output


def test_a_clause_is_not_explained_as_one_word(tmp_path):
    nlp = spacy.util.load_model_from_config(make_config("zh", ["tagger"]))
    nlp.to_disk(tmp_path)
    result = CliRunner().invoke(app, ["explain", str(tmp_path), "我明天去北京开会。"])
    assert result.exit_code == 2
    assert "the pipeline has no segmenter" in result.output
