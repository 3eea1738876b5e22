import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_joint_crf.pipeline.scorers import score_entities, score_tags, score_words

VOCAB = Vocab()


def doc(words, **annotations):
    return Doc(VOCAB, words.split(), [False] * len(words.split()), **annotations)


def test_words_and_tags_are_right_only_with_their_offsets():
    gold = doc("研究 生命 起源", tags=["v", "n", "n"])
    example = Example(doc("研究 生 命 起源", tags=["n", "n", "n", "n"]), gold)
    scores = score_words([example])
    assert (scores["token_p"], scores["token_r"]) == pytest.approx((2 / 4, 2 / 3))
    assert score_tags([example]) == {"tag_acc": pytest.approx(2 / 7), "pos_acc": None}


def test_entities_count_whatever_the_tokens():
    gold = doc("他 在 北京 大学 和 上海", ents=["O", "O", "B-ORG", "I-ORG", "O", "B-LOC"])
    predicted = doc("他 在 北京大学 和上 海", ents=["O", "O", "B-ORG", "B-LOC", "I-LOC"])
    scores = score_entities([Example(predicted, gold)])
    assert scores["ents_f"] == pytest.approx(0.5)
    assert {label: s["f"] for label, s in scores["ents_per_type"].items()} == {"LOC": 0, "ORG": 1}


def test_missing_gold_counts_neither_way():
    gold = doc("他 到 青岛", tags=["r", "", "ns"], ents=[None, "O", "B-LOC"])
    example = Example(doc("他 到 青岛", tags=["r", "x", "ns"], ents=["B-X", "O", "B-LOC"]), gold)
    assert score_tags([example])["tag_acc"] == score_entities([example])["ents_f"] == 1.0


def test_different_texts_are_refused():
    with pytest.raises(ValueError, match="E949"):
        score_words([Example(doc("下 雨"), doc("下 雪"))])
