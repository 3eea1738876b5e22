import re

import numpy as np
import pytest
import spacy
from spacy import displacy
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_joint_crf.crf.chain import Lattice, best_path
from spacy_joint_crf.gold import ENTITY_TYPES
from spacy_joint_crf.pipeline.schemes import ChunkScheme

TEXT = "Ana lives in New York"
READS_TAGS = {"model": {"node_templates": ["word[0]", "tag[0]"]}}


def entities(doc):
    return [(e.text, e.label_) for e in doc.ents]


@pytest.fixture
def english(blank, train):
    nlp = blank("en")
    nlp.add_pipe("joint_crf_ner", config={"incorrect_spans_key": "wrong"})
    train(nlp, steps=20)
    return nlp


def test_decoded_labels_are_legal_whatever_the_scores():
    scheme, random = ChunkScheme(2, 16, outside=True), np.random.default_rng(0)
    emissions = random.normal(0, 9, (400, 16)).astype(np.float32)
    transitions = random.normal(0, 9, (1, 16, 16)).astype(np.float32)
    scores = Lattice(emissions, transitions, np.zeros(400, np.intp), np.arange(0, 401, 8), 9)
    path = best_path(scheme.constrain(scores, np.zeros(400, np.int8)))
    for row in path.reshape(-1, 8):
        assert re.fullmatch("(O|BI*L|U|bi*l|u)+", "".join("OBILUbilu"[label] for label in row))


def test_presets_and_blocks_are_respected(english):
    ruler = english.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "X", "pattern": "York"}])
    doc = ruler(english.make_doc(TEXT))
    doc.set_ents([], blocked=[doc[:1]], default="unmodified")
    doc = english.get_pipe("joint_crf_ner")(doc)
    assert ("York", "X") in entities(doc)
    assert (doc[0].ent_iob_, doc[0].ent_type_) == ("B", "")
    assert "York" in displacy.render(doc, style="ent")


def test_whitespace_is_inside_an_entity_but_never_at_its_edge(english):
    doc = english("\n Ana \n lives in  New \n York\n")
    assert entities(doc) == [("Ana", "PER"), ("New \n York", "LOC")]


def test_no_entity_crosses_a_set_sentence_boundary(english):
    doc = english.make_doc(TEXT)
    doc[4].is_sent_start = True
    assert not any(e.start < 4 < e.end for e in english(doc).ents)


@pytest.mark.parametrize(
    ("words", "labels"),
    [([TEXT], None), (["Ana lives in Ne", "w York"], [None, "B-PER"])],
    ids=["missing", "misaligned"],
)
def test_unknown_labels_teach_nothing(english, words, labels):
    gold = Doc(english.vocab, words, [False] * len(words), ents=labels)
    example = Example(english.make_doc(TEXT), gold)
    assert english.update([example]) == {"joint_crf_ner": 0.0}


def test_partial_labels_are_learned(blank, train):
    nlp = blank()
    nlp.add_pipe("joint_crf_ner")
    doc = Doc(nlp.vocab, ["他", "到", "青岛", "看", "海"], [False] * 5)
    train(nlp, [Example.from_dict(doc, {"entities": ["O", "-", "U-LOC", "-", "O"]})])
    assert ("青岛", "LOC") in entities(nlp(doc))


def test_a_corpus_of_one_type_does_not_unlearn_the_others(english):
    example = Example.from_dict(english.make_doc(TEXT), {"entities": [(0, 3, "PER")]})
    example.reference.spans[ENTITY_TYPES] = [Span(example.reference, 0, 5, "PER")]
    for _ in range(30):
        english.update([example])
    assert entities(english(TEXT)) == [("Ana", "PER"), ("New York", "LOC")]
    assert english.evaluate([example])["ents_f"] == 1.0


def test_incorrect_spans_are_unlearned(english):
    example = Example(english.make_doc(TEXT), english.make_doc(TEXT))
    example.reference.spans["wrong"] = [Span(example.reference, 3, 5, "LOC")]
    for _ in range(40):
        english.update([example])
    assert ("New York", "LOC") not in entities(english(TEXT))
    example.reference.ents = list(example.reference.spans["wrong"])
    with pytest.raises(ValueError, match="E868"):
        english.update([example])


def test_tag_features_need_a_tagger_before_them(blank, train):
    nlp = blank("en")
    nlp.add_pipe("joint_crf_ner", config=READS_TAGS)
    with pytest.raises(ValueError, match="no tagger comes before it"):
        train(nlp)
    nlp.add_pipe("joint_crf_tagger", first=True)
    with pytest.raises(ValueError, match="annotating_components"):
        train(nlp)
    train(nlp, annotates=["joint_crf_tagger"])
    assert entities(nlp(TEXT)) == [("Ana", "PER"), ("New York", "LOC")]
    with pytest.raises(ValueError, match="but was given nr"):
        nlp(Doc(nlp.vocab, ["Ana"], tags=["nr"]))

    hashtag = Doc(nlp.vocab, ["Ana"], tags=["HT"])
    nlp.get_pipe("joint_crf_tagger").update([Example(nlp.make_doc("Ana"), hashtag)])
    assert nlp(hashtag).has_annotation("ENT_IOB")


@pytest.mark.parametrize("package", ["en_core_web_sm", "zh_core_web_sm"])
def test_takes_the_place_of_spacys_ner(sample, package, tmp_path):
    nlp = pytest.importorskip(package).load(exclude="ner")
    ner = nlp.add_pipe("joint_crf_ner")
    examples = sample(nlp)[:4]
    ner.initialize(lambda: examples, nlp=nlp)
    optimizer = ner.create_optimizer()
    for _ in range(30):
        ner.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(examples[0].text)
    assert entities(doc) == entities(examples[0].reference)


@pytest.mark.parametrize("sourced", [False, True])
def test_marks_alone_do_not_make_everything_an_entity(blank, sample, train, sourced):
    nlp = blank()
    nlp.add_pipe("joint_crf_ner")
    examples = sample(nlp)
    for example in examples:
        example.reference.set_ents(list(example.reference.ents), default="missing")
    train(nlp, examples, steps=0)
    if sourced:  # It has not seen the examples.
        saved = nlp.get_pipe("joint_crf_ner").to_bytes()
        nlp.replace_pipe("joint_crf_ner", "joint_crf_ner").from_bytes(saved)
    optimizer = nlp.resume_training()
    optimizer.learn_rate = 0.01
    for _ in range(30):
        nlp.update(examples, sgd=optimizer, drop=0.3)
    scores = nlp.evaluate(sample(nlp))
    assert min(scores["ents_p"], scores["ents_r"]) > 0.7


def test_entities_that_cannot_be_learned_are_named(blank):
    nlp = blank("en")
    nlp.add_pipe("joint_crf_ner")
    gold = Doc(nlp.vocab, ["in", "Oslo", "s", "port"], [1, 0, 1, 0], ents=["O", "B-LOC", "O", "O"])
    with pytest.warns(UserWarning, match="There are 1, such as 'Oslo'"):
        nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("name", "problem"), [("tagger", ValueError), ("ner", UserWarning)])
def test_a_corpus_without_the_labels_is_named_as_the_cause(blank, name, problem):
    nlp = blank("en")
    nlp.add_pipe(f"joint_crf_{name}")
    with pytest.raises(problem, match="out of `init-config --pipeline`"):
        nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("a b"), {})] * 2)
