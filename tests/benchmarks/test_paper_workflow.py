import json
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
import typer
from spacy.tokens import DocBin
from typer.testing import CliRunner
from weasel.util import load_project_config

from benchmarks.paper.__main__ import main
from benchmarks.paper.experiments import EXPERIMENTS, MODES, Corpus, open_corpora
from benchmarks.paper.runs import _convert

ROOT = Path(__file__).parents[2]
TAGGED = "Ana/NNP lives/VBZ in/IN Oslo/NNP ./.\nShe/PRP is/VBZ in/IN Rome/NNP ./.\n"
UNTAGGED = "Ana B-PER\nlives O\nin O\nOslo B-LOC\n. O\n\nBen B-PER\nis O\nhere O\n\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", "--training.max_steps 1")
    shutil.copy(ROOT / "project.yml", tmp_path)
    sample = (ROOT / "assets" / "sample.txt").read_text("utf-8")
    for name, text in [("sample", sample), ("tagged", TAGGED * 5), ("untagged", UNTAGGED * 5)]:
        Path(name).mkdir()
        for part in ("train", "test"):
            Path(name, f"{part}.txt").write_text(text, "utf-8")


def run(status=0, **variables):
    """Run the workflow's own command line, in this process."""
    config = load_project_config(Path(), overrides={f"vars.{k}": v for k, v in variables.items()})
    (line,) = next(c["script"] for c in config["commands"] if c["name"] == "train-paper")
    assert line.startswith("python -m benchmarks.paper ")
    app = typer.Typer()
    app.command()(main)
    result = CliRunner().invoke(app, shlex.split(line)[3:], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def made(output):
    return [line.split()[1] for line in output.splitlines() if line.startswith("Making ")]


def test_every_task_trains_and_a_second_run_resumes():
    variables = dict.fromkeys(["zh_words", "zh_tags", "zh_entities"], "sample")
    variables |= {"en_tags": "tagged", "en_entities": "untagged"}
    variables["experiments"] = "zh_words,zh_entities,en_entities"
    run(**variables)

    table = Path("metrics/paper/results.md").read_text("utf-8")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[4:]]
    names = ["zh_words", "zh_tags", "en_tags", "zh_entities", "en_entities"]
    for name, ours, paper in zip(names, rows[::2], rows[1::2], strict=True):
        layers = json.loads(Path("metrics/paper", name, "scores.json").read_text())["layers"]
        scores = layers[EXPERIMENTS[name].layer]["scores"]
        for mode, cell in zip(MODES, ours[2:5], strict=True):
            assert cell == f"{100 * scores[f'training/paper/{name}/{mode}/model-best']['f']:.2f}"
        assert tuple(map(float, paper[2:5])) == EXPERIMENTS[name].paper_scores

    tagger = spacy.load("training/paper/en_tags/joint/model-best").get_pipe("joint_crf_tagger")
    nlp = spacy.load("training/paper/en_entities/discrete/model-best")
    assert nlp.get_pipe("joint_crf_tagger").labels == tagger.labels

    shutil.rmtree("training/paper/zh_words/neural/model-best")
    again = made(run(**variables | {"experiments": "zh_words"}))
    assert [path for path in again if path.startswith("training")] == [
        "training/paper/zh_words/neural/model-best"
    ]
    assert Path("metrics/paper/results.md").read_text("utf-8") == table


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"experiments": "en_tags"}, "project assets --extra"),
        ({"experiments": "msr"}, "no corpus for 'msr'"),
        ({"zh_tags": "."}, "must hold files named train*"),
    ],
)
def test_a_missing_corpus_stops_the_run_before_any_training(variables, message):
    assert message in run(1, **variables)
    assert not Path("training/paper").exists()


def test_every_open_corpus_is_fetched_by_the_project():
    config = load_project_config(Path())
    fetched = {Path(asset["dest"]) for asset in config["assets"]}
    (archive,) = next(c["outputs"] for c in config["commands"] if c["name"] == "download")
    corpora = open_corpora(Path(config["vars"]["corpora"]), Path(archive)).values()
    assert {path for corpus in corpora for path in corpus.files} <= fetched | {Path(archive)}


def test_the_start_of_a_shared_development_file_trains():
    files = [Path("untagged/train.txt")]
    _convert(Corpus("tweets", files, files, files, dev_share=0.5), "en", Path("out"))
    sizes = [len(DocBin().from_disk(f"out/{part}.spacy")) for part in ("train", "dev", "test")]
    assert sizes == [15, 5, 10]
