"""Each template against the paper's Tables 1 to 4, restated here as functions of plain strings.

A template is right if it gives two positions one key exactly when the table gives them one feature.
"""

import random

import numpy as np
import pytest
import spacy
from spacy.attrs import TAG
from spacy.tokens import Doc

from spacy_joint_crf.features.attributes import cluster_classes
from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import token_array, token_units
from spacy_joint_crf.presets import paper
from spacy_joint_crf.presets.task import Task
from spacy_joint_crf.training.config import make_config

TYPES = {"punctuation": "，。", "alphabet": "ab", "date": "年月", "number": "7三", "other": "河湖"}
RADICALS = dict(zip("河湖江林树妈好人他", "水水水木木女女人人", strict=True))
CLUSTERS = {
    "of": "00",
    "for": "00",
    "and": "010",
    "bank": "011",
    "河": "10",
    "湖": "10",
    "林": "11",
}
ENGLISH = """of and for - Of bank Bank BANK banks banker bankers banking ranking thanking Banked
    bang bat be a A 7 9 77 B7 U.S. making king sing bring ago"""
CHINESE = "河 湖 林 河湖 河林 湖林 好人 好他 妈妈 河好人 河好他 江好人 河湖好人 河湖好林 林湖好人"
CHINESE += " 河湖好人妈 河湖好人树 林湖好人树 河湖好人树林 河树江人树 妈树好人树"


def word(token):
    """Features ignore case and the values of digits."""
    return "".join("0" if c.isdigit() else c for c in token.text.lower())


def kind(token):
    return next(name for name, members in TYPES.items() if token.text in members)


def shape(token):
    return "".join(
        "d" if c.isdigit() else "l" if c.islower() else "u" if c.isupper() else "o"
        for c in token.text
    )


def capital(token):
    return token.text[0].isupper()


def connect(token):
    return word(token) if word(token) in ("of", "and", "for", "-") else "other"


def cluster(token):
    return CLUSTERS.get(word(token))


def pos(token):
    return token.tag_


def prefix(k):
    return lambda token: word(token)[:k]


def suffix(k):
    return lambda token: word(token)[-k:]


def radical(k):
    return lambda token: RADICALS.get(token.text[k : k + 1])


def at(function, *offsets):
    """The feature that joins a function's values at some offsets."""
    return lambda doc, i: tuple(
        function(doc[i + j]) if 0 <= i + j < len(doc) else "outside" for j in offsets
    )


def both(first, second):
    return lambda doc, i: (first(doc, i), second(doc, i))


def equal(offset):
    return lambda doc, i: (
        0 <= i + offset < len(doc) and word(doc[i]) == word(doc[i + offset]),
        # Whether c1 is past the end, as any template that looks there can tell.
        i + offset >= len(doc),
    )


TABLE_1 = [
    *(at(word, i) for i in (-2, -1, 0, 1, 2)),
    *(at(word, i - 1, i) for i in (-1, 0, 1, 2)),
    at(word, -1, 1),
    at(word, 0, 2),
    equal(-2),
    equal(1),
    at(word, -1, 0, 1),
    at(kind, 0),
    at(kind, -1, 0, 1),
    at(kind, -2, -1, 0, 1, 2),
]


def table_2(longest):
    return [
        *(at(word, i) for i in (-2, -1, 0, 1, 2)),
        *(at(word, *pair) for pair in [(-1, 0), (0, 1), (-1, 1)]),
        *(at(affix(k), 0) for affix in (prefix, suffix) for k in range(1, longest + 1)),
    ]


WITH_POS = [
    at(pos, 0),
    at(pos, -1, 0),
    at(pos, 0, 1),
    at(pos, -1, 0, 1),
    both(at(pos, 0), at(word, 0)),
]
TABLE_3 = [
    *(at(word, i) for i in (-1, 0, 1)),
    *(at(word, i, i + 1) for i in (-2, -1, 0, 1)),
    *(at(shape, i) for i in (-1, 0, 1)),
    *(at(shape, i, i + 1) for i in (-1, 0)),
    *(at(capital, i) for i in (-1, 0, 1)),
    *(both(at(capital, i), at(word, j)) for i in (-1, 0, 1) for j in (-1, 0, 1)),
    *(at(connect, i) for i in (-1, 0, 1)),
    *(both(at(capital, i), at(connect, 0)) for i in (-1, 0, 1)),
    *(at(cluster, i) for i in (-1, 0, 1)),
    *(at(cluster, i, i + 1) for i in (-1, 0)),
    *(at(prefix(k), i) for i in (0, 1) for k in (1, 2, 3, 4)),
    *(at(suffix(k), i) for i in (-1, 0) for k in (1, 2, 3, 4)),
    *WITH_POS,
]
TABLE_4 = [
    *WITH_POS,
    *(at(word, i) for i in (-1, 0, 1)),
    *(at(word, i - 1, i) for i in (0, 1)),
    *(at(affix(k), i) for affix in (prefix, suffix) for i in (-1, 0) for k in (1, 2, 3, 4)),
    *(at(radical(k), 0) for k in (0, 1, 2, 3, 4)),
    at(cluster, 0),
]
CASES = [
    (Task("segmenter", True, True), TABLE_1, list("".join(TYPES.values()))),
    (Task("tagger", False), table_2(5), ENGLISH.split()),
    (Task("tagger", True), [*table_2(3), at(len, 0)], CHINESE.split()),
    (Task("ner", False), TABLE_3, ENGLISH.split()),
    (Task("ner", True), TABLE_4, CHINESE.split()),
]


def partition(values):
    """Each value's first position: equal for two lists exactly when they group positions alike."""
    firsts = {}
    return [firsts.setdefault(value, i) for i, value in enumerate(values)]


@pytest.mark.parametrize(("task", "table", "words"), CASES)
def test_the_templates_are_the_rows_of_the_table(task, table, words):
    vocab, draw = spacy.blank("xx").vocab, random.Random(0).choices
    docs = [
        Doc(vocab, draw(words, k=n), tags=draw(["N", "V", "P"], k=n))
        for n in draw(range(1, 12), k=150)
    ]
    templates = paper.paper_model(task)["node_templates"]
    featurizer, units = Featurizer(templates), token_units(docs)
    featurizer.attributes.clusters = cluster_classes(CLUSTERS)
    units.tags = token_array(docs, TAG)
    keys = featurizer(units)

    for template, feature, row in zip(templates, table, keys, strict=True):
        expected = partition(feature(doc, i) for doc in docs for i in range(len(doc)))
        assert len(set(expected)) > 1
        assert partition(row.tolist()) == expected, template
    assert len(np.unique(keys)) == sum(len(np.unique(row)) for row in keys)


@pytest.mark.parametrize("task", [task for task, _, _ in CASES])
def test_transitions_read_only_templates_of_the_table(task):
    model = paper.paper_model(task)
    assert set(model["edge_templates"]) <= set(model["node_templates"])


def test_the_config_takes_nothing_from_the_default_models():
    config = make_config("zh", ["segmenter", "tagger", "ner"], preset="paper")["components"]
    assert config["joint_crf_ner"]["miss_margin"] == 0
    for component in config.values():
        for layer in (component["model"], component["model"]["tok2vec"]):
            assert (layer["prune"], layer["rarity"], layer["dropout_scale"]) == (0, 0, 1)
