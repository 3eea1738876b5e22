import subprocess
import sys

import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from thinc.compat import has_cupy_gpu

from spacy_joint_crf.training.config import make_config

pytestmark = pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and CuPy")


@pytest.mark.parametrize(
    ("lang", "pipeline", "preset"),
    [
        ("zh", "segmenter,tagger,ner,parser", "default"),
        ("en", "tagger,ner", "paper"),
    ],
)
def test_what_a_gpu_trained_scores_the_same_on_a_cpu(
    tmp_path, blank, sample, lang, pipeline, preset
):
    docs = [example.reference for example in sample(blank(lang))]
    for token in (token for doc in docs for token in doc):
        token.head, token.dep_ = token.doc[max(token.i - 1, 0)], "dep" if token.i else "ROOT"
    DocBin(docs=docs).to_disk(corpus := tmp_path / "corpus.spacy")
    config = make_config(lang, pipeline.split(","), "neural", preset)
    config["paths"].update(train=str(corpus), dev=str(corpus))
    config["training"].update(max_steps=150, eval_frequency=150, dropout=0.05)
    config["training"]["batcher"]["scale"] = 4.0
    config.to_disk(tmp_path / "config.cfg", interpolate=False)

    command = ["spacy", "train", "config.cfg", "--output", ".", "--gpu-id", "0"]
    result = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-m", *command],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr

    logged = srsly.read_json(tmp_path / "model-last" / "meta.json")["performance"]
    nlp = spacy.load(tmp_path / "model-last")
    [dev] = spacy.util.resolve_dot_names(nlp.config.interpolate(), ["corpora.dev"])
    scores = nlp.evaluate(dev(nlp))
    assert logged["tag_acc"] > 0.8
    for name in {"token_f", "tag_acc", "ents_f", "dep_las"} & set(logged):
        assert scores[name] == pytest.approx(logged[name])
