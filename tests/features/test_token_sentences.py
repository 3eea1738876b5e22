import numpy as np
import pytest
import spacy

from spacy_joint_crf.features.token_sentences import sentence_starts
from spacy_joint_crf.features.units import token_units


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("hi", ["वह आया।", "वह गया।"]),
        ("ar", ["أين أنت؟", "أنا هنا."]),
        ("de", ["Er sagte: „Ich komme.“", "»Wann denn?«", "Bald."]),
        ("fr", ["Il dit : « Je viens. »", "« Bon. »", "Puis il part."]),
        ("ru", ["«Почему?» спросил он.", "Никто не знал."]),
        ("en", ["He left.", "“Why?” she asked."]),
    ],
)
def test_the_end_marks_and_quotes_of_other_languages(lang, sentences):
    text = " ".join(sentences)
    units = token_units([spacy.blank(lang)(text)])
    starts = units.starts[np.flatnonzero(sentence_starts(units, wrapped=True))]
    assert starts.tolist() == [text.index(sentence) for sentence in sentences]
