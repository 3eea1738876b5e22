import random
from collections import Counter

import numpy as np
import pytest
from tqdm import tqdm

from spacy_joint_crf.training import rawtext, word2vec


@pytest.fixture
def stream(tmp_path):
    def make(lines, split=rawtext.words, min_count=1, limit=100):
        (tmp_path / "text").write_text("\n".join(lines), "utf-8")
        return rawtext.make_stream(
            tmp_path / "text", split, tmp_path / split.__name__, min_count, limit
        )

    return make


@pytest.mark.parametrize("block", [2, 100])
def test_a_bigram_has_the_characters_round_it_as_contexts(stream, monkeypatch, block):
    monkeypatch.setattr(word2vec, "_BLOCK", block)
    lines = ["北京 大学", "去 北京"]
    bigrams, characters = stream(lines, rawtext.bigrams), stream(lines, rawtext.characters)
    names = ["edge", "rare", *characters.units]
    found = Counter()
    for contexts, (tag,) in word2vec.Contexts(bigrams, characters, [-1, 2], 0, tqdm(disable=True)):
        for offset, number in (context.split(":") for context in contexts):
            found[f"{bigrams.units[tag - rawtext.FIRST]} {offset} {names[int(number)]}"] += 1
    expected = """北_京 -1 edge,北_京 2 大,京_大 -1 北,京_大 2 学,大_学 -1 京,大_学 2 edge,\
去_北 -1 edge,去_北 2 京,北_京 -1 去,北_京 2 edge"""
    assert found == Counter(expected.split(","))


def test_order_tells_words_apart_that_share_their_neighbours(stream):
    pick = random.Random(0).choice
    lines = [line for _ in range(300) for line in (f"x {pick('ab')} y", f"y {pick('cd')} x")]
    words = stream(lines)
    vectors = word2vec.train_vectors(words, words, [-1, 1], width=8, epochs=5, seed=0, workers=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    a, b, c, d = (vectors[words.units.index(word)] for word in "abcd")
    assert min(a @ b, c @ d) > max(a @ c, b @ d) + 0.2


def test_counting_forgets_rare_units_when_there_are_too_many(stream, monkeypatch):
    monkeypatch.setattr(rawtext, "_MOST_COUNTED", 20)
    words = stream([f"a a b w{i}" for i in range(200)], limit=2)
    assert dict(zip(words.units, words.counts, strict=True)) == {"a": 400, "b": 200}
    assert words.read(-1, 5).tolist() == [rawtext.EDGE, 2, 2, 3, rawtext.RARE, rawtext.EDGE]
