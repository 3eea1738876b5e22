from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from spacy_joint_crf.features.units import character_units
from spacy_joint_crf.pipeline.fused import find_tokens
from spacy_joint_crf.pipeline.tokens import list_tokens

PIECES = [
    "王小明",
    "今天去北京",
    "开会",
    "湾",
    "。",
    "！”",
    "《",
    "》",
    " ",
    "\r\n",
    "\u0301",
    "👍🏽",
]
PIECES += ["8.6%", "mp3", "www.example.com/a?b"]


@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf8"), max_size=40).map("".join))
@example("")
@example(" \n")
def test_the_short_way_gives_the_tokens_of_the_full_way(shared_chinese, text):
    segmenter = shared_chinese.get_pipe("joint_crf_segmenter")
    units, opens = character_units(text)
    expected = list_tokens(units, segmenter.scheme.closes[segmenter.analyze(units).path], opens)
    for compiled in (False, True):
        assert_array_equal(find_tokens(segmenter.model, segmenter.scheme, text, compiled), expected)


def test_a_template_that_python_works_out_is_not_left_empty(blank, train):
    nlp = blank()
    model = {"mode": "discrete", "node_templates": ["connect[0]"]}
    segmenter = nlp.add_pipe("joint_crf_segmenter", config={"model": model})
    train(nlp, steps=1)
    assert find_tokens(segmenter.model, segmenter.scheme, "今天", True) is None
    assert "".join(segmenter.cut("今天")) == "今天"
