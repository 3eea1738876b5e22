from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

from spacy_joint_crf.models.fused import fused_arrays

SMALL = {"input_width": 16, "width": 32}


@pytest.mark.parametrize(
    ("component", "model"),
    [
        ("segmenter", {}),
        ("segmenter", {"mode": "discrete"}),
        ("tagger", {"mode": "neural"}),
        ("ner", {"tok2vec": {**SMALL, "inputs": [[f"word[{k}]"] for k in range(4)]}}),
    ],
)
def test_one_call_gives_what_the_layers_give(blank, train, component, model):
    nlp = blank()
    pipe = nlp.add_pipe(f"joint_crf_{component}", config={"model": model})
    if component != "segmenter":
        nlp.add_pipe("joint_crf_segmenter", first=True)
    units = pipe.units([nlp(example.text) for example in train(nlp, steps=3)])
    assert fused_arrays(pipe.model)
    [fused] = pipe.model.predict(units)
    pipe.model.attrs["layout"] = replace(pipe.model.attrs["layout"], fused_ends=None)
    [layered] = pipe.model.predict(units)
    assert fused.emissions.any()
    for ours, theirs in zip(fused, layered, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "network",
    [
        {"depth": 2},
        {"window": 1},
        {"width": 40},
        {"input_width": 20},
        {"inputs": [["char[0]"]] * 5},
    ],
)
def test_other_networks_predict_by_layers(blank, train, network):
    nlp = blank()
    model = {"mode": "neural", "tok2vec": SMALL | network}
    segmenter = nlp.add_pipe("joint_crf_segmenter", config={"model": model})
    examples = train(nlp, steps=40)
    assert fused_arrays(segmenter.model) is None
    assert segmenter.cut(examples[0].text) == [token.text for token in examples[0].reference]
