"""What holds for every component, in every mode."""

import pickle
import struct
from importlib.metadata import distribution

import numpy as np
import pytest
import spacy
from spacy.pipeline.tok2vec import DEFAULT_TOK2VEC_MODEL
from spacy.tokens import Doc
from spacy.training import Example

from spacy_joint_crf.pipeline.storage import FORMAT_VERSION
from spacy_joint_crf.presets.paper import paper_loss, paper_model
from spacy_joint_crf.presets.task import Task

CASES = [
    ("zh", "segmenter", "token_f"),
    ("zh", "ner", "ents_f"),
    ("en", "tagger", "tag_acc"),
    ("en", "ner", "ents_f"),
]
TOK2VEC = {**DEFAULT_TOK2VEC_MODEL, "width": 32, "depth": 1, "embed_size": 500}
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "*"}


@pytest.fixture
def check_overfits(train, sample, analysis, tmp_path):
    def check(nlp, score, steps=60):
        texts = [example.text for example in train(nlp, sample(nlp)[:8], steps)]
        assert nlp.evaluate(sample(nlp)[:8])[score] == 1.0
        nlp.to_disk(tmp_path)
        from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
        expected = [analysis(nlp(text)) for text in texts]
        for loaded in (spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(from_bytes))):
            assert [analysis(doc) for doc in loaded.pipe(texts)] == expected

    return check


@pytest.mark.parametrize("mode", ["joint", "discrete", "neural"])
@pytest.mark.parametrize(("lang", "component", "score"), CASES)
def test_overfits_saves_and_loads(blank, check_overfits, lang, component, score, mode):
    nlp = blank(lang)
    nlp.add_pipe(f"joint_crf_{component}", config={"model": {"mode": mode}})
    check_overfits(nlp, score)


@pytest.mark.parametrize(("lang", "component", "score"), [CASES[0], CASES[2]])
def test_the_papers_model(blank, check_overfits, lang, component, score):
    nlp = blank(lang)
    model = {**paper_model(Task(component, lang == "zh")), "mode": "neural"}
    nlp.add_pipe(f"joint_crf_{component}", config={**paper_loss(component), "model": model})
    check_overfits(nlp, score)


@pytest.mark.parametrize(("lang", "component", "score"), [CASES[0], CASES[3]])
def test_a_spacy_tok2vec_takes_the_place_of_the_bilstm(
    blank, check_overfits, lang, component, score
):
    nlp = blank(lang)
    nlp.add_pipe(f"joint_crf_{component}", config={"model": {"mode": "neural", "tok2vec": TOK2VEC}})
    check_overfits(nlp, score)


def test_two_components_share_a_listener(blank, check_overfits, analysis):
    nlp = blank("en")
    nlp.add_pipe("tok2vec", config={"model": TOK2VEC})
    for name in ("joint_crf_tagger", "joint_crf_ner"):
        nlp.add_pipe(name, config={"model": {"mode": "neural", "tok2vec": LISTENER}})
    check_overfits(nlp, "ents_f")
    expected = [e.text for e in nlp("Ana lives in New York").ents]
    nlp.replace_listeners("tok2vec", "joint_crf_ner", ["model.tok2vec"])
    with nlp.select_pipes(enable="joint_crf_ner"):
        assert [e.text for e in nlp("Ana lives in New York").ents] == expected


def test_edge_scores_depend_on_the_input(chinese):
    segmenter = chinese.get_pipe("joint_crf_segmenter")
    [lattice] = segmenter.model.predict(segmenter.units([chinese.make_doc("他买了3台，很好")]))
    assert len(np.unique(lattice.transitions[lattice.edges], axis=0)) > 1


def test_training_is_repeatable(blank, train):
    def trained():
        nlp = blank()
        pipes = [nlp.add_pipe(f"joint_crf_{name}") for name in ("segmenter", "tagger")]
        train(nlp, steps=3, drop=0.3)
        return [pipe.to_bytes() for pipe in pipes]

    assert trained() == trained()


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_short_and_empty_examples(blank, seed):
    nlp = blank()
    spacy.util.fix_random_seed(seed)
    for name in ("segmenter", "tagger", "ner"):
        nlp.add_pipe(f"joint_crf_{name}")
    examples = []
    for words in [["好"], ["春天", "来", "了"], []]:
        n = len(words)
        doc = Doc(nlp.vocab, words, [False] * n, tags=["a", "b", "c"][:n], ents=["B-X"] * n)
        examples.append(Example(nlp.make_doc(doc.text), doc))
    nlp.initialize(lambda: examples)
    assert set(nlp.update(examples[2:]).values()) == {0.0}
    assert all(0 < loss < 100 for loss in nlp.update(examples, drop=0.3).values())


@pytest.mark.parametrize("component", ["segmenter", "tagger", "ner"])
def test_use_before_initialize(blank, component):
    nlp = blank()
    nlp.add_pipe(f"joint_crf_{component}")
    with pytest.raises(ValueError, match="E109"):
        nlp("下雨了")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:10], "truncated"),
        (lambda data: b"", "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda data: b"\x84" + data, "not saved by spacy-joint-crf"),
        (lambda data: data[:16] + struct.pack("<I", FORMAT_VERSION + 1) + data[20:], "upgrade"),
    ],
)
def test_a_bad_file_is_named(shared_chinese, tmp_path, change, message):
    shared_chinese.to_disk(tmp_path)
    file = tmp_path / "joint_crf_tagger" / "model"
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(ValueError, match=f"joint_crf_tagger.model.*{message}"):
        spacy.load(tmp_path)


@pytest.mark.parametrize("name", ["joint_crf_tagger", "joint_crf_ner"])
def test_new_labels_change_nothing_until_they_are_trained(chinese, analysis, name):
    text = "王小明今天去北京开会。"
    before = analysis(chinese(text))
    for number in range(20):
        assert chinese.get_pipe(name).add_label(f"NEW{number}") == 1
    chinese.from_bytes(chinese.to_bytes())
    assert analysis(chinese(text)) == before
    gold = Doc(chinese.vocab, ["布洛芬"], [False], tags=["NEW19"], ents=["B-NEW19"])
    for _ in range(30):
        chinese.update([Example(chinese.make_doc(gold.text), gold)])
    [token] = chinese(gold.text)
    assert token.tag_ == token.ent_type_ == "NEW19"
    assert {e.label_ for e in chinese(text).ents} >= {"PERSON", "LOC"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model": {"mode": "both"}}, "mode"),
        ({"loss": "hinge"}, "softmax-margin, max-margin"),
        ({"model": {"node_templates": []}}, "node_templates"),
        ({"model": {"tok2vec": {"width": 33}}}, "even width"),
    ],
)
def test_a_wrong_config_says_what_to_change(blank, config, message):
    with pytest.raises(ValueError, match=message):
        blank("en").add_pipe("joint_crf_tagger", config=config)


def test_every_registered_name_resolves():
    entry_points = distribution("spacy-joint-crf").entry_points
    assert len(entry_points) > 10
    assert all(callable(entry_point.load()) for entry_point in entry_points)


@pytest.mark.parametrize(
    ("option", "value"), [("depth", 2), ("window", 1), ("input_width", 48), ("inputs", None)]
)
def test_a_saved_network_refuses_other_sizes(chinese_path, shared_chinese, option, value):
    groups = shared_chinese.get_pipe_config("joint_crf_tagger")["model"]["tok2vec"]["inputs"]
    override = {f"components.joint_crf_tagger.model.tok2vec.{option}": value or [*groups, ["bias"]]}
    with pytest.raises(ValueError, match="keeps its sizes"):
        spacy.load(chinese_path, config=override)


def test_the_output_is_sized_by_labels_alone(chinese):
    with pytest.raises(ValueError, match="add_label"):
        chinese.get_pipe("joint_crf_ner").set_output(40)


def test_own_attributes_and_deep_networks_reach_other_processes(blank, train, analysis, tmp_path):
    (code := tmp_path / "code.py").write_text(
        "import spacy_joint_crf\n"
        "spacy_joint_crf.attributes.register('is_long', func=lambda text: len(text) > 3)"
    )
    spacy.util.import_file("python_code", code)
    nlp = blank("en")
    # The default start method hands a child at most 256 file descriptors; this has more tensors.
    network = {"inputs": [["is_long[0]"]], "input_width": 2, "width": 2, "depth": 20}
    nlp.add_pipe("joint_crf_tagger", config={"model": {"tok2vec": network}})
    texts = [example.text for example in train(nlp, steps=2)]
    assert list(map(analysis, nlp.pipe(texts, n_process=2))) == list(map(analysis, nlp.pipe(texts)))
