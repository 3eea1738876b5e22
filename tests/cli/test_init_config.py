from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from spacy.training.initialize import init_nlp
from typer.testing import CliRunner

from spacy_joint_crf.cli import app

CONFIGS = Path(__file__).parents[2] / "configs"
QUICK = {"training.max_steps": 20, "training.eval_frequency": 20, "training.batcher.scale": 2}


def init_config(path, *options):
    result = CliRunner().invoke(app, ["init-config", str(path), *map(str, options)])
    assert result.exit_code == 0, result.output
    return path


@pytest.fixture
def paths(tmp_path, blank, sample):
    def paths(lang):
        file = tmp_path / f"{lang}.spacy"
        DocBin(docs=[example.reference for example in sample(blank(lang))]).to_disk(file)
        return {"paths.train": str(file), "paths.dev": str(file)}

    return paths


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("zh", "--lang zh"),
        ("zh_characters_ner", "--lang zh --pipeline ner"),
        ("zh_parser", "--lang zh --pipeline segmenter,tagger,ner,parser"),
        ("en", "--lang en"),
    ],
)
def test_the_files_in_configs_are_its_output(tmp_path, name, options):
    written = init_config(tmp_path / "new.cfg", *options.split())
    assert written.read_text("utf8") == (CONFIGS / f"{name}.cfg").read_text("utf8")


@pytest.mark.parametrize(
    ("lang", "options", "score"),
    [
        ("zh", "--pipeline ner", "ents_f"),
        ("zh", "--pipeline tagger --mode discrete", "tag_acc"),
        ("en", "--pipeline tagger,ner --preset paper", "tag_acc"),
    ],
)
def test_a_config_trains_and_the_saved_pipeline_scores_the_same(
    tmp_path, paths, lang, options, score
):
    config = init_config(tmp_path / "config.cfg", "--lang", lang, *options.split())
    train(config, tmp_path / "out", overrides={**paths(lang), **QUICK})
    notices = [file.read_text("utf8") for file in (tmp_path / "out").glob("model-last/*/LICENSE")]
    assert ["Sun Junyi" in notice for notice in notices] == [True] * (lang == "zh")
    nlp = spacy.load(tmp_path / "out" / "model-last")
    [dev] = spacy.util.resolve_dot_names(nlp.config.interpolate(), ["corpora.dev"])
    assert nlp.evaluate(dev(nlp))[score] == pytest.approx(nlp.meta["performance"][score])
    assert nlp.meta["performance"][score] > 0.5
    assert nlp.pipeline[0][1].cfg["temperature"] != 1


def test_resources_are_carried_by_the_pipeline(tmp_path, paths):
    (folder := tmp_path / "resources").mkdir()
    (folder / "words.vec").write_text("2 2\noslo 1 0\nbergen 0 1\n")
    (folder / "words.clusters").write_text("01\toslo\t5\n01\tbergen\t3\n")
    (folder / "gazetteer.txt").write_text("Oslo\tLOC\n")
    config = init_config(tmp_path / "c.cfg", "--lang", "en", "-p", "ner", "--resources", folder)
    init_nlp(spacy.util.load_config(config, overrides=paths("en"))).to_disk(tmp_path / "out")
    for file in folder.iterdir():
        file.unlink()
    ner = spacy.load(tmp_path / "out").get_pipe("joint_crf_ner")
    assert [entry.word for entry in ner.attributes.lexicons["gaz"].entries()] == ["Oslo"]
    assert len(ner.attributes.clusters.hashes) == 2
    assert (
        sum(len(table.packed.values) - 1 for table in ner.model.get_ref("tok2vec").shims[1:]) >= 2
    )


@pytest.mark.parametrize(
    ("names", "status", "messages"),
    [
        (["raw.txt"], 2, ["has none of bigrams.vec"]),
        (["words.vec"], 2, ["no use for words.vec"]),
        (["words.vec", "words.clusters"], 0, ["no use for words.vec", "uses words.clusters"]),
    ],
)
def test_unused_resources_are_named(tmp_path, monkeypatch, names, status, messages):
    monkeypatch.chdir(tmp_path)
    for name in names:
        Path(name).touch()
    result = CliRunner().invoke(app, "init-config c.cfg -l en --mode discrete --resources .")
    assert (result.exit_code, Path("c.cfg").exists()) == (status, not status)
    assert all(message in result.output for message in messages)


def test_adapting_starts_from_the_base_and_keeps_its_labels(
    tmp_path, paths, chinese_path, analysis
):
    base, text = spacy.load(chinese_path), "王小明今天去北京买布洛芬。"
    (tmp_path / "gazetteer.txt").write_text("布洛芬\tDRUG\n", "utf8")
    (tmp_path / "lexicon.txt").write_text("今天去\n", "utf8")
    (tmp_path / "words.vec").write_text("布洛芬 1 0\n买 0 1\n", "utf8")
    options = "--base", chinese_path, "--pipeline", "segmenter,ner", "--resources", tmp_path
    config = init_config(tmp_path / "config.cfg", *options)
    words, entities = ["患者", "服用", "布洛芬", "。"], ["O", "O", "B-DRUG", "O"]
    DocBin(docs=[Doc(base.vocab, words, [False] * 4, ents=entities)]).to_disk(
        tmp_path / "new.spacy"
    )
    new = dict.fromkeys(["paths.train", "paths.dev"], str(tmp_path / "new.spacy"))
    overrides = {**new, "paths.mix": paths("zh")["paths.train"], **QUICK}
    untrained = init_nlp(spacy.util.load_config(config, overrides=overrides))
    assert analysis(untrained(text)) == analysis(base(text))
    assert (
        "suffix1[-1] prefix1[0]"
        in untrained.get_pipe_config("joint_crf_ner")["model"]["node_templates"]
    )
    assert all(pipe.model.shims[0].settled for _, pipe in untrained.pipeline)
    unmixed = init_nlp(spacy.util.load_config(config, overrides=new))
    assert [pipe.model.shims[0].settled for _, pipe in unmixed.pipeline] == [True, True, False]
    train(config, tmp_path / "out", overrides=overrides)
    adapted = spacy.load(tmp_path / "out" / "model-last")
    assert [e.label_ for e in adapted(text).ents] == ["PERSON", "LOC", "DRUG"]
    assert (
        adapted.get_pipe("joint_crf_tagger").to_bytes()
        == base.get_pipe("joint_crf_tagger").to_bytes()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pipeline segmenter,lemmatizer", "lemmatizer"),
        ("--lang en --pipeline segmenter", "Chinese"),
        ("--lang nowhere --pipeline ner", "nowhere"),
        ("--pipeline ner --preset paper", "tagger"),
        ("--base nothing_here", "nothing_here"),
    ],
)
def test_wrong_options_write_nothing(tmp_path, options, message):
    result = CliRunner().invoke(app, ["init-config", str(tmp_path / "c.cfg"), *options.split()])
    assert (result.exit_code, message in result.output) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_dash_prints_the_config_alone(tmp_path):
    (tmp_path / "gazetteer.txt").write_text("Oslo\tLOC\n")
    options = ["--lang", "en", "--resources", str(tmp_path)]
    printed = CliRunner().invoke(app, ["init-config", "-", *options]).stdout
    assert printed == init_config(tmp_path / "c.cfg", *options).read_text()


def test_an_edited_config_is_not_overwritten(tmp_path):
    (path := tmp_path / "c.cfg").write_text("mine")
    assert CliRunner().invoke(app, ["init-config", str(path), "--lang", "en"]).exit_code == 2
    assert path.read_text() == "mine"


def test_a_lexicon_adds_to_the_dictionary_without_erasing_its_tags(blank, sample, tmp_path):
    (tmp_path / "old.txt").write_text("北京 500 ns\n后 500 f\n後 9 nr\n", "utf8")
    (tmp_path / "new.txt").write_text("北京\n云盘\n", "utf8")
    nlp = blank()
    model = {"mode": "discrete", "node_templates": ["lex_tag[0]"]}
    segmenter = nlp.add_pipe("joint_crf_segmenter", config={"model": model})
    files = [str(tmp_path / name) for name in ("old.txt", "new.txt")]
    segmenter.initialize(lambda: sample(nlp), lexicon=files)
    entries = segmenter.attributes.lexicons["lex"].entries()
    assert sorted(entries) == [("云盘", "", 0), ("北京", "ns", 19), ("后", "f", 19)]


def test_a_frozen_parser_takes_the_new_tags_of_an_adapted_tagger(tmp_path):
    def corpus(tag):
        tree = {"heads": [1, 1], "deps": ["nsubj", "ROOT"]}
        doc = Doc(spacy.blank("en").vocab, ["Dogs", "sleep"], tags=[tag, "VBP"], **tree)
        DocBin(docs=[doc]).to_disk(path := tmp_path / f"{tag}.spacy")
        return dict.fromkeys(["paths.train", "paths.dev"], str(path)) | QUICK

    config = init_config(tmp_path / "old.cfg", "--lang", "en", "--pipeline", "tagger,parser")
    train(config, tmp_path / "old", overrides=corpus("NNS") | {"training.max_steps": 2})
    config = init_config(
        tmp_path / "new.cfg", "--base", tmp_path / "old/model-last", "-p", "tagger"
    )
    train(config, tmp_path / "new", overrides=corpus("PET"))
    doc = spacy.load(tmp_path / "new/model-last")("Dogs sleep")
    assert (doc[0].tag_, doc.has_annotation("DEP")) == ("PET", True)


def test_a_lone_chinese_ner_on_words_is_adapted_as_one(tmp_path):
    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"segmenter": "jieba"}}})
    nlp.add_pipe("joint_crf_ner")
    nlp.to_disk(tmp_path / "base")
    for name in ("words.clusters", "characters.clusters"):
        (tmp_path / name).write_text("01\t山\n", "utf8")
    config = init_config(tmp_path / "c.cfg", "--base", tmp_path / "base", "--resources", tmp_path)
    assert "words.clusters" in config.read_text("utf8")


def test_the_suggested_command_spares_the_base(chinese_path, tmp_path):
    arguments = ["init-config", str(tmp_path / "c.cfg"), "--base", str(chinese_path)]
    assert "--output training/adapted-" in CliRunner().invoke(app, arguments).output
    assert CliRunner().invoke(app, [*arguments, "--lang", "en"]).exit_code == 2
