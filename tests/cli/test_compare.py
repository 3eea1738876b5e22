import json
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from typer.testing import CliRunner

from spacy_joint_crf.cli import app
from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.training.config import make_config

# Neither rich nor matplotlib may take these for markup.
LABEL, NAME = "[/red]:smile:", "$_^$"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, patterns in [("few", ["Oslo"]), (NAME, ["Oslo", "Rome"])]:
        nlp = spacy.blank("en")
        nlp.add_pipe("entity_ruler").add_patterns(
            [{"label": LABEL, "pattern": p} for p in patterns]
        )
        nlp.to_disk(name)
    docs = [
        Doc(nlp.vocab, ["can't", "see", city], [True, True, False], ents=["O", "O", f"B-{LABEL}"])
        for city in ("Oslo", "Rome")
    ]
    DocBin(docs=docs * 10).to_disk("test.spacy")
    DocBin(docs=docs[:1]).to_disk("train.spacy")


def run(arguments, status=0):
    result = CliRunner().invoke(app, ["compare", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def results():
    return json.loads(Path("out/scores.json").read_text("utf-8"))


def test_scores_are_printed_and_written_with_plots():
    printed = run(f"test.spacy few {NAME} --train train.spacy --output out")
    assert all(text in printed for text in (LABEL, NAME, "66.67", "+33.33"))
    layers = results()["layers"]
    assert layers["words"]["scores"]["few"]["p"] == 0.5
    few, more = layers["entities"]["scores"].values()
    assert (few["p"], few["r"], few["oov_recall"], more["oov_recall"]) == (1, 0.5, 0, 1)
    assert few["labels"][LABEL]["gold"] == 20
    assert layers["entities"]["differences"][0]["significant"]
    plots = sorted(Path("out").glob("*.png"))
    assert [plot.name for plot in plots] == ["entities-1-2.png", "words-1-2.png"]
    assert all(plot.read_bytes().startswith(b"\x89PNG") for plot in plots)


def test_a_pipeline_is_scored_only_on_what_it_predicts():
    run("test.spacy blank:en few --output out")
    assert list(results()["layers"]["entities"]["scores"]) == ["few"]


def test_a_pipeline_trained_on_gold_tokens_is_given_them():
    nlp = spacy.load("few")
    nlp.config["corpora"]["train"] = {"@readers": "spacy_joint_crf.Corpus.v1", "gold_tokens": True}
    nlp.to_disk("few")
    run("test.spacy few --output out")
    assert (results()["gold_tokens"], list(results()["layers"])) == (True, ["entities"])
    run("test.spacy few --output out --raw-text")
    assert list(results()["layers"]) == ["words", "entities"]


def test_scores_are_those_that_training_reports(shared_chinese, sample):
    examples = sample(shared_chinese)
    DocBin(docs=[example.reference for example in examples]).to_disk("zh.spacy")
    shared_chinese.to_disk("zh")
    run("zh.spacy zh --output out")
    expected = shared_chinese.evaluate(examples)
    for layer, key in [("words", "token_f"), ("tags", "tag_acc"), ("entities", "ents_f")]:
        assert results()["layers"][layer]["scores"]["zh"]["f"] == pytest.approx(expected[key])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("absent.spacy few", 1, "absent.spacy: no such file"),
        ("few/meta.json few", 1, "not a .spacy file"),
        ("test.spacy absent", 1, "cannot load the pipeline absent"),
        ("test.spacy few blank:de", 1, "differ in language"),
        ("test.spacy blank:en --gold-tokens", 1, "predicts nothing"),
        ("test.spacy few few", 2, "named twice"),
    ],
)
def test_bad_input_writes_nothing(arguments, status, message):
    assert message in run(f"{arguments} --output out", status)
    assert not Path("out").exists()


def test_scores_are_written_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "no plots" in run(f"test.spacy few {NAME} --output out")
    assert [file.name for file in Path("out").iterdir()] == ["scores.json"]


def test_each_chinese_pipeline_gets_the_tokens_that_it_has_learned_from():
    for name, pipeline in [("characters", ["ner"]), ("words", ["tagger", "ner"])]:
        nlp = spacy.util.load_model_from_config(make_config("zh", pipeline))
        for component in nlp.pipe_names:
            nlp.remove_pipe(component)
        tokens = ["北京"] if name == "words" else list("北京")
        pattern = {"label": "LOC", "pattern": [{"ORTH": token} for token in tokens]}
        nlp.add_pipe("entity_ruler").add_patterns([pattern])
        nlp.config["initialize"]["components"] = {}
        nlp.to_disk(name)
    doc = Doc(nlp.vocab, ["我们", "去", "北京", "。"], [False] * 4, ents=["O", "O", "B-LOC", "O"])
    DocBin(docs=[doc]).to_disk("test.spacy")
    run("test.spacy characters words --output out")
    assert [own["f"] for own in results()["layers"]["entities"]["scores"].values()] == [1, 1]

    doc.spans[UNSEGMENTED] = [doc[:]]
    DocBin(docs=[doc]).to_disk("test.spacy")
    assert "has no segmenter" in run("test.spacy words", 1)
