from pathlib import Path

import pytest
import spacy
from hypothesis import settings
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import fix_random_seed

from spacy_joint_crf.corpus.readers import read_file

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SAMPLE = Path(__file__).parents[1] / "assets" / "sample.txt"
ENGLISH = [
    ("Ana/NNP/PROPN lives/VBZ/VERB in/IN/ADP New/NNP/PROPN York/NNP/PROPN",
     [(0, 1, "PER"), (3, 5, "LOC")]),
    ("She/PRP/PRON is/VBZ/AUX in/IN/ADP Oslo/NNP/PROPN", [(3, 4, "LOC")]),
    ("Ben/NNP/PROPN Ode/NNP/PROPN likes/VBZ/VERB tea/NN/NOUN", [(0, 2, "PER")]),
]  # fmt: skip


def _blank(lang="zh"):
    fix_random_seed(0)
    tokenizer = {"nlp": {"tokenizer": {"@tokenizers": "spacy_joint_crf.Tokenizer.v1"}}}
    return spacy.blank(lang, config=tokenizer if lang == "zh" else {})


def _examples(nlp):
    if nlp.lang == "zh":
        docs, _ = read_file(SAMPLE, nlp, None, None, None)
    else:
        docs = []
        for line, entities in ENGLISH:
            words, tags, pos = map(list, zip(*(t.split("/") for t in line.split()), strict=True))
            doc = Doc(nlp.vocab, words, [True] * (len(words) - 1) + [False], tags=tags, pos=pos)
            doc.ents = [Span(doc, *entity) for entity in entities]
            docs.append(doc)
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def _train(nlp, examples=None, steps=30, **options):
    examples = examples or _examples(nlp)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, **options)
    return examples


@pytest.fixture(scope="session")
def blank():
    """Makes a seeded empty pipeline, for Chinese with our tokenizer."""
    return _blank


@pytest.fixture(scope="session")
def sample():
    """Makes the small corpus of a pipeline's language."""
    return _examples


@pytest.fixture(scope="session")
def train():
    """Initializes and trains a pipeline, and returns the examples."""
    return _train


@pytest.fixture(scope="session")
def chinese_path(tmp_path_factory):
    nlp = _blank()
    for name in ("segmenter", "tagger", "ner"):
        nlp.add_pipe(f"joint_crf_{name}")
    _train(nlp, drop=0.1)
    nlp.to_disk(path := tmp_path_factory.mktemp("chinese"))
    return path


@pytest.fixture(scope="session")
def shared_chinese(chinese_path):
    """A trained pipeline that tests must not change."""
    return spacy.load(chinese_path)


@pytest.fixture
def chinese(chinese_path):
    return spacy.load(chinese_path)


@pytest.fixture(scope="session")
def analysis():
    """Everything that a pipeline says about a `Doc`, to compare."""
    return lambda doc: [
        (t.text, t.whitespace_, t.is_sent_start, t.tag_, t.pos_, t.ent_iob_, t.ent_type_, t.head.i)
        for t in doc
    ]
