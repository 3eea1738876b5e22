import numpy as np

from spacy_joint_crf.features.units import string_units
from spacy_joint_crf.pipeline.parser_tags import FirstTags


def tagged(word, tag):
    units = string_units([word] * 1000)
    units.tags = np.full(1000, tag, np.uint64)
    return units


def test_a_sentence_seen_before_gets_a_share_of_its_first_tags():
    np.random.seed(0)
    memory = FirstTags()
    assert set(memory.mix(tagged("a", 1), 0.3)) == {1}
    assert set(memory.mix(tagged("b", 2), 0.3)) == {2}
    for tag in (3, 4):
        tags = memory.mix(tagged("a", tag), 0.3)
        assert set(tags) == {1, tag}
        assert 0.25 < (tags == 1).mean() < 0.35
