import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_joint_crf.training.batcher import create_batcher


@pytest.mark.parametrize(
    ("tokens", "least", "size"), [(1000, 1, 25), (10_000, 1, 111), (1000, 200, 200)]
)
def test_batches_grow_with_the_corpus(tokens, least, size):
    doc = Doc(spacy.blank("xx").vocab, ["a"])
    batches = list(create_batcher(least=least)([Example(doc, doc)] * tokens))
    assert (len(batches[0]), sum(map(len, batches))) == (size, tokens)
