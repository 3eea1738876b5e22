from hypothesis import given
from hypothesis import strategies as st

from spacy_joint_crf.features.lexicon import Entry, Lexicon
from spacy_joint_crf.features.lexicon_vectors import character_vectors
from spacy_joint_crf.features.units import character_units
from spacy_joint_crf.pipeline.user_words import find_matches

words = st.text("天地人", min_size=1, max_size=4)


def found(lexicon, text):
    return {(a, b) for a, b, _ in find_matches(lexicon, character_units(text)[0]).tolist()}


@given(st.lists(st.tuples(st.booleans(), st.lists(words))), st.text("天地人", max_size=12))
def test_a_lexicon_behaves_like_a_set(changes, text):
    lexicon, expected = Lexicon(), set()
    for adds, listed in changes:
        lexicon.add(map(Entry, listed)) if adds else lexicon.remove(listed)
        expected = expected | set(listed) if adds else expected - set(listed)
    spans = {(a, b) for b in range(len(text) + 1) for a in range(b) if text[a:b] in expected}
    assert {entry.word for entry in lexicon.entries()} == expected
    assert found(lexicon, text) == found(Lexicon.from_dict(lexicon.to_dict()), text) == spans


def test_loaded_lists_share_memory_but_not_changes():
    data = Lexicon([Entry("天地")]).to_dict()
    first, second = Lexicon.from_dict(data), Lexicon.from_dict(data)
    assert first.slots is second.slots
    first.remove(["天地"])
    assert (found(first, "天地"), found(second, "天地")) == (set(), {(0, 2)})
    assert [entry.word for entry in Lexicon.from_dict(data).entries()] == ["天地"]


def test_characters_that_are_used_alike_get_like_vectors():
    places = [Entry(a + b, "ns") for a in "东西南北" for b in "县市"]
    people = [Entry(a + b, "nr") for a in "王李" for b in "明红芳伟"]
    vectors = dict(zip(*character_vectors(places + people), strict=True))
    assert vectors["县"] @ vectors["市"] > 0 > vectors["县"] @ vectors["王"]


def test_the_smallest_lists_keep_an_empty_slot():
    lexicon = Lexicon()
    for character in "春夏秋冬东南西北":
        lexicon.add([Entry(character)])
        assert not lexicon.slots.all()


def test_saving_keeps_the_numbers_of_tags():
    lexicon = Lexicon([Entry("奥斯陆", "LOC"), Entry("王丽", "PER"), Entry("北京", "LOC")])
    lexicon.remove(["奥斯陆"])
    assert Lexicon.from_dict(lexicon.to_dict()).tags == lexicon.tags == ["", "LOC", "PER"]


def test_merging_erases_no_tag_or_weight_in_any_spelling():
    lexicon = Lexicon([Entry("后来", "t", 40)])
    lexicon.merge([Entry("後來"), Entry("东湖", "LOC"), Entry("東湖", "", 5)])
    assert lexicon.entries() == [("後來", "t", 40), ("東湖", "LOC", 5)]
