from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_joint_crf.features.units import token_units

# "VERB" and "X" are among spaCy's symbols, whose ORTH values are not hashes.
WORDS = st.sampled_from(["VERB", "X", "x", " ", "\n", "河水"]) | st.text(min_size=1)


@given(st.lists(st.lists(st.tuples(WORDS, st.booleans()), max_size=6), max_size=4))
def test_the_text_is_that_of_the_docs_whatever_their_vocabularies(batch):
    docs = [Doc(Vocab(), [word for word, _ in own], [space for _, space in own]) for own in batch]
    assert token_units(docs).text == "\n".join(doc.text for doc in docs)
