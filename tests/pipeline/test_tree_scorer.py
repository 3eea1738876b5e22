import pytest
from spacy.lang.xx import MultiLanguage
from spacy.tokens import Doc
from spacy.training import Example

from spacy_joint_crf.pipeline.scorers import score_trees

VOCAB = MultiLanguage().vocab


def parsed(words, heads, deps):
    return Doc(VOCAB, list(words), [False] * len(words), heads=heads, deps=deps)


GOLD = parsed(["他", "喜欢", "新", "书", "。"], [1, 1, 3, 1, 1], ["s", "ROOT", "a", "o", "punct"])


def test_punctuation_and_subtypes_count():
    words = [token.text for token in GOLD]
    predicted = parsed(words, [1, 1, 3, 1, 3], ["s:pass", "ROOT", "a", "o", "punct"])
    scores = score_trees([Example(predicted, GOLD)])
    assert [scores[key] for key in ("dep_uas", "dep_las", "sents_f")] == pytest.approx(
        [0.8, 0.6, 1]
    )
    assert scores["dep_las_per_type"]["punct"]["f"] == 0
    assert scores["dep_las_per_type"]["root"]["f"] == 1


def test_an_arc_is_right_only_if_both_its_tokens_are():
    predicted = parsed("他喜欢新书。", [1, 1, 1, 4, 1, 1], ["s", "ROOT", "x", "a", "o", "punct"])
    scores = score_trees([Example(predicted, GOLD)])
    assert scores["dep_uas"] == scores["dep_las"] == pytest.approx(2 * 1 / (6 + 5))


def test_unknown_heads_and_whitespace_count_neither_way():
    gold = parsed("abc", [1, 1, None], ["s", "ROOT", None])
    predicted = parsed("a bc", [2, 0, 2, 0], ["s", "dep", "ROOT", "x"])
    assert score_trees([Example(predicted, gold)])["dep_las"] == 1.0
    assert score_trees([Example(predicted, parsed("abc", None, None))])["dep_las"] is None


def test_a_doc_without_a_parse_scores_zero():
    predicted = parsed([token.text for token in GOLD], None, None)
    assert score_trees([Example(predicted, GOLD)])["dep_las"] == 0.0


def test_the_case_of_labels_does_not_count():
    gold = parsed("ab", [1, 1], ["s", "root"])
    assert score_trees([Example(parsed("ab", [1, 1], ["S", "ROOT"]), gold)])["dep_las"] == 1.0
