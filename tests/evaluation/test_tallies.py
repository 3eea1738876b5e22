from itertools import accumulate, pairwise

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from spacy.tokens import Doc
from spacy.training import Example

from spacy_joint_crf.evaluation.tallies import count, find_seen

VOCAB = spacy.blank("zh").vocab


def doc(text, **layers):
    words = text.split()
    return Doc(VOCAB, words, [False] * len(words), **layers)


def totals(tally):
    return np.sum(tally.sentences, axis=0).tolist()


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("北京大"), st.booleans(), st.booleans()), min_size=1),
        min_size=1,
    )
)
def test_words_are_counted_as_in_the_sighan_bakeoffs(lines):
    known, examples, expected, unseen = {"北", "北京"}, [], [], []
    for line in lines:
        texts = ["".join(c + " " * cuts[k] for c, *cuts in line) for k in (0, 1)]
        predicted, gold = (
            set(
                zip(
                    pairwise(accumulate(map(len, text.split()), initial=0)),
                    text.split(),
                    strict=True,
                )
            )
            for text in texts
        )
        examples.append(Example(*map(doc, texts)))
        expected.append([len(predicted & gold), len(predicted), len(gold)])
        unseen += [item in predicted for item in gold if item[1] not in known]
    tally = count(examples, find_seen(map(doc, known)))["words"]
    assert tally.sentences == expected
    assert (tally.unseen, tally.unseen_found) == (len(unseen), sum(unseen))


def test_entities_are_counted_as_by_seqeval():
    random = np.random.default_rng(0)
    chunks = [["O", "O"], ["B-A", "O"], ["B-A", "I-A"], ["B-B", "B-B"], ["B-B", "I-B"]]
    predicted, gold = (
        [[tag for k in random.integers(5, size=3) for tag in chunks[k]] for _ in range(300)]
        for _ in range(2)
    )
    text = "一 二 三 四 五 六"
    pairs = zip(predicted, gold, strict=True)
    tally = count(Example(doc(text, ents=p), doc(text, ents=g)) for p, g in pairs)["entities"]
    expected = classification_report(gold, predicted, output_dict=True)
    for label in ("A", "B", "micro avg"):
        right, n_predicted, n_gold = tally.labels.get(label, totals(tally))
        assert right / n_predicted == pytest.approx(expected[label]["precision"])
        assert right / n_gold == pytest.approx(expected[label]["recall"])


def test_a_tag_is_right_only_on_the_right_word():
    gold = doc("我 去 北京 。", tags=["r", "v", "ns", "w"])
    predicted = doc("我 去 北 京 。", tags=["r", "p", "ns", "ns", "w"])
    tallies = count([Example(predicted, gold)])
    assert set(tallies) == {"words", "tags"}
    labels = {label: triple.tolist() for label, triple in tallies["tags"].labels.items()}
    assert labels == {
        "r": [1, 1, 1],
        "v": [0, 0, 1],
        "p": [0, 1, 0],
        "ns": [0, 2, 1],
        "w": [1, 1, 1],
    }


def test_an_arc_is_right_only_if_both_of_its_words_are():
    deps = ["nsubj", "root", "amod", "obj", "punct", "root", "punct"]
    gold = doc("我 去 老 北京 。 好 ！", heads=[1, 1, 3, 1, 1, 5, 5], deps=deps)
    deps = ["obj", "ROOT", "amod", "obj", "dep", "punct", "ROOT", "punct"]
    predicted = doc("我 去 老 北 京 。 好 ！", heads=[1, 1, 3, 1, 3, 1, 7, 7], deps=deps)
    tallies = count([Example(predicted, gold)])
    assert tallies["uas"].sentences == [[3, 6, 5], [0, 2, 2]]
    assert tallies["las"].sentences == [[2, 6, 5], [0, 2, 2]]


def test_an_entity_is_unseen_unless_training_has_it_as_an_entity():
    seen = find_seen([doc("北 京 上海", ents=["B-LOC", "I-LOC", "O"])])
    gold = doc("北京 上海 天津", ents=["B-LOC", "B-LOC", "B-LOC"])
    predicted = doc("北京 上海 天津", ents=["B-LOC", "B-LOC", "O"])
    tally = count([Example(predicted, gold)], seen)["entities"]
    assert (tally.unseen, tally.unseen_found) == (2, 1)
