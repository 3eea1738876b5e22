"""Probabilities and alternatives."""

import subprocess
import sys

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin

from spacy_joint_crf.pipeline.calibration import fit_temperature

TEXT = "她下周去成都开会。 王小明和刘芳在东湖医院等她。"
NAMES = ["joint_crf_segmenter", "joint_crf_tagger", "joint_crf_ner"]


@pytest.fixture(scope="module")
def confident(chinese_path):
    config = {f"components.{name}.confidence": True for name in NAMES}
    return spacy.load(chinese_path, config={**config, "components.joint_crf_ner.candidates": 0.001})


def probabilities(doc):
    words = [(token._.crf_word_prob, token._.crf_tag_prob) for token in doc]
    return [*(p for pair in words for p in pair), *(entity._.crf_prob for entity in doc.ents)]


def test_confidence_changes_no_prediction(confident, shared_chinese, analysis):
    doc, plain = confident(TEXT), shared_chinese(TEXT)
    assert analysis(doc) == analysis(plain)
    assert doc.ents
    assert all(0 < p <= 1 for p in probabilities(doc))
    assert not plain.user_data
    assert set(probabilities(plain)) == {None}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_values_survive_processes_and_files(confident):
    doc = confident(TEXT)
    [_, piped] = confident.pipe(["好。", TEXT], n_process=2)
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [read] = DocBin(store_user_data=True).from_bytes(data).get_docs(confident.vocab)
    expected = pytest.approx(probabilities(doc))
    assert probabilities(piped) == expected
    assert probabilities(read) == expected
    assert Doc.from_docs([confident("好。"), doc]).ents[-1]._.crf_prob == doc.ents[-1]._.crf_prob


@pytest.mark.parametrize("name", NAMES)
def test_all_the_analyses_add_up(confident, analysis, name):
    doc = confident("去成都" if name != "joint_crf_tagger" else "下雨")
    analyses = confident.get_pipe(name).nbest(doc, 1000)
    values = [p for _, p in analyses]
    assert values == sorted(values, reverse=True)
    assert sum(values) == pytest.approx(1, abs=1e-4)
    assert len({tuple(analysis(other)) for other, _ in analyses}) == len(analyses) > 1
    if name == "joint_crf_segmenter":
        first = sum(p for other, p in analyses if other[0].text == doc[0].text)
        assert doc[0]._.crf_word_prob == pytest.approx(first, abs=1e-4)
    else:
        assert analysis(analyses[0][0]) == analysis(doc)
        assert (analyses[1][0][0]._.crf_tag_prob is None) == (name == "joint_crf_tagger")


def test_a_candidate_has_the_probability_of_its_span_and_label(confident):
    doc = confident("李红去青岛")
    totals = {}
    for other, p in confident.get_pipe("joint_crf_ner").nbest(doc, 1000):
        for e in other.ents:
            totals[e.start, e.end, e.label_] = totals.get((e.start, e.end, e.label_), 0) + p
    found = {(s.start, s.end, s.label_): s._.crf_prob for s in doc.spans["crf_candidates"]}
    assert found == pytest.approx({k: p for k, p in totals.items() if p >= 0.001}, abs=1e-4)
    assert len(found) > len(doc.ents)


def test_search_mode_adds_sub_words(chinese):
    segmenter = chinese.get_pipe("joint_crf_segmenter")
    segmenter.add_words(["滚筒洗衣机", "洗衣机", "滚筒"])
    assert segmenter.cut_for_search("滚筒洗衣机。", 1.0) == ["滚筒", "洗衣机", "滚筒洗衣机", "。"]
    assert segmenter.cut_for_search(" ") == []


def test_unseen_text_is_less_certain(shared_chinese):
    docs = list(shared_chinese.pipe(["王小明今天去北京开会。", "", "霍乱弧菌疫苗亟需量产。"]))
    for name in NAMES:
        seen, empty, unseen = shared_chinese.get_pipe(name).uncertainty(docs)
        assert empty == 0 < seen < unseen


def test_the_fitted_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.uniform(0, 8, 20000)
    right = random.random(20000) < 1 / (1 + np.exp(-logits / 2.5))

    def sigmoid(temperature):
        return 1 / (1 + np.exp(-logits / temperature))

    temperature = fit_temperature([(sigmoid, right)])
    assert temperature == pytest.approx(2.5, rel=0.06)


@pytest.mark.parametrize("name", NAMES)
def test_calibration_is_saved_and_changes_no_prediction(chinese, sample, analysis, name):
    before, pipe = analysis(chinese(TEXT)), chinese.get_pipe(name)
    examples = sample(chinese)
    for example in examples[::2]:  # With one long entity for a word, half of its answers are wrong.
        example.reference = Doc(chinese.vocab, [example.text], [False], tags=["n"], ents=["B-LOC"])
    pipe.calibrate(examples)
    pipe.from_bytes(pipe.to_bytes())
    assert pipe.cfg["temperature"] > 2
    assert analysis(chinese(TEXT)) == before


def test_an_unpickled_pipeline_brings_the_attributes(chinese):
    chinese.get_pipe("joint_crf_tagger").confidence = True
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('北京')[0]._.crf_tag_prob)"
    output = subprocess.check_output(
        [sys.executable, "-c", code], input=srsly.pickle_dumps(chinese)
    )
    assert float(output) == pytest.approx(chinese("北京")[0]._.crf_tag_prob)
