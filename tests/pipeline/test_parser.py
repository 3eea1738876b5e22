import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy import displacy
from spacy.matcher import DependencyMatcher
from spacy.pipeline.tok2vec import DEFAULT_TOK2VEC_MODEL
from spacy.tokens import Doc
from spacy.training import Example

from spacy_joint_crf.pipeline.parser_explanation import explain_heads
from spacy_joint_crf.training.config import make_config
from spacy_joint_crf.training.meta import build_tables
from spacy_joint_crf.training.reader import bare_copy

TAGGER, PARSER = "joint_crf_tagger", "joint_crf_parser"
# word/tag/head/label, with heads counted from 0
TREES = {
    "en": [
        "The/DT/1/det cat/NN/2/nsubj eats/VB/2/ROOT fresh/JJ/4/amod fish/NN/2/dobj ././2/punct",
        "Dogs/NN/1/nsubj sleep/VB/1/ROOT ././1/punct",
        "Ana/NN/1/nsubj gave/VB/1/ROOT dogs/NN/1/dative the/DT/4/det bones/NN/1/dobj !/./1/punct",
        "Run/VB/0/ROOT",
    ],
    "zh": [
        "我们/PN/1/nsubj 喜欢/VV/1/ROOT 新/JJ/3/amod 书/NN/1/obj 。/PU/1/punct",
        "他/PN/2/nsubj 今天/NT/2/obl 去/VV/2/ROOT 北京/NR/2/obj 。/PU/2/punct",
        "下雨/VV/0/ROOT 了/AS/0/aux ！/PU/0/punct",
    ],
}
POS = {"DT": "DET", "NN": "NOUN", "VB": "VERB", "JJ": "ADJ"}
CROSSING = "A/DT/1/det man/NN/2/nsubj came/VB/2/ROOT today/NN/2/obl singing/VB/1/acl"
TEXTS = [
    "好。",
    "",
    " \n",
    "研究人员在高原上连续观测了三个月，终于记录到这种鸟类迁徙的完整路线。",
    "\u3000\u3000第一章\u3000春天来了。\n\n明天见！ 周末🎉全家👨\u200d👩\u200d👧去爬山",
    "加快设备更新推动车间改造提高生产效率降低能耗并且带动周边配套企业共同发展" * 12,
]
TOK2VEC = {**DEFAULT_TOK2VEC_MODEL, "width": 32, "depth": 1, "embed_size": 500}
SMALL = {"tok2vec": {"width": 32, "input_width": 16}, "hidden_width": 32, "arc_width": 16}


def gold(nlp, line):
    """A head of _ is unknown."""
    words, tags, heads, deps = map(list, zip(*(t.split("/") for t in line.split()), strict=True))
    return Doc(
        nlp.vocab,
        words,
        [nlp.lang == "en"] * len(words),
        tags=tags,
        pos=[POS.get(tag, "X") for tag in tags],
        heads=[None if head == "_" else int(head) for head in heads],
        deps=[None if dep == "_" else dep for dep in deps],
    )


def examples_of(nlp, lines):
    return [Example(bare_copy(doc), doc) for doc in (gold(nlp, line) for line in lines)]


def fit(nlp, examples, steps=40):
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer, annotates=[TAGGER])
    return nlp


def arcs(doc):
    return [(token.text, token.head.i, token.dep_) for token in doc]


def check_trees(doc):
    assert not len(doc) or doc.has_annotation("DEP", require_complete=True)
    for sentence in doc.sents:
        [root] = [token for token in sentence if token.head.i == token.i]
        assert [token.i for token in sentence if token.dep_ == "ROOT"] == [root.i]
        assert [token.i for token in root.subtree] == list(range(sentence.start, sentence.end))


@pytest.fixture(scope="module")
def pipeline(blank):
    def make(lang="en", model=SMALL, **config):
        nlp = blank(lang)
        if lang == "zh":
            nlp.add_pipe("joint_crf_segmenter", config={"model": {"mode": "discrete"}})
        nlp.add_pipe(TAGGER, config={"model": {"mode": "discrete"}})
        nlp.add_pipe(PARSER, config={"model": model, **config})
        return nlp

    return make


@pytest.fixture(scope="module")
def english(pipeline):
    nlp = pipeline()
    return fit(nlp, examples_of(nlp, TREES["en"]))


@pytest.fixture(scope="module")
def mandarin(pipeline):
    nlp = pipeline("zh", model={})
    docs = [gold(nlp, line) for line in TREES["zh"]]
    return fit(nlp, [Example(nlp.make_doc(doc.text), doc) for doc in docs])


@pytest.fixture(scope="module")
def untrained(pipeline):
    nlp = pipeline(max_length=5)
    return fit(nlp, examples_of(nlp, TREES["en"]), steps=0)


@pytest.mark.parametrize(
    "model",
    [
        {**SMALL, "mode": "joint"},
        {"mode": "discrete"},
        {
            "mode": "discrete",
            "sibling_templates": [],
            "arc_templates": ["head.word[0] dep.word[0]"],
        },
        {**SMALL, "mode": "neural"},
        {"mode": "neural", "tok2vec": TOK2VEC},
    ],
)
def test_overfits_saves_and_loads(pipeline, model, tmp_path):
    nlp = pipeline(model=model)
    fit(nlp, examples := examples_of(nlp, TREES["en"]), steps=60)
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in (nlp, spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp))):
        for example in examples:
            assert arcs(loaded(example.reference.text)) == arcs(example.reference)


def test_a_listener_shares_its_tok2vec(blank):
    nlp = blank("en")
    nlp.add_pipe("tok2vec", config={"model": TOK2VEC})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "*"}
    nlp.add_pipe(PARSER, config={"model": {"mode": "neural", "tok2vec": listener}})
    fit(nlp, examples_of(nlp, TREES["en"]), steps=60)
    assert nlp.evaluate(examples_of(nlp, TREES["en"]))["dep_las"] == 1.0


def test_training_is_repeatable(pipeline):
    def trained():
        nlp = pipeline()
        fit(nlp, examples := examples_of(nlp, TREES["en"]), steps=1)
        nlp.update(examples, drop=0.3, annotates=[TAGGER])
        return nlp.get_pipe(PARSER).to_bytes()

    assert trained() == trained()


def test_a_chinese_paragraph_from_raw_text(mandarin):
    expected = Doc.from_docs([gold(mandarin, line) for line in TREES["zh"]], False)
    assert arcs(mandarin(expected.text)) == arcs(expected)


def test_spacy_reads_the_trees(english):
    doc = english("The cat eats fresh fish. Dogs sleep.")
    assert [chunk.text for chunk in doc.noun_chunks] == ["The cat", "fresh fish", "Dogs"]
    assert "dobj" in displacy.render(doc, jupyter=False)
    matcher = DependencyMatcher(english.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"DEP": "ROOT"}}
    subject = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "s", "RIGHT_ATTRS": {"DEP": "nsubj"}}
    matcher.add("clause", [[verb, subject]])
    assert [tokens for _, tokens in matcher(doc)] == [[2, 1], [7, 6]]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dogs sleep. ", "Mr. Ode paid $3.50 at example.com! ", "Why?! ", "No idea."],
        ['He said: "Run." ', '"Where?" she asked. ', "(Home.) ", "'Go.' ", "Yes. ", "ok"],
        ["\n A title\n\n", "A line that is\nwrapped.  ", "Yes... or no"],
        ['He shouted "Stop!", and left.'],
        ["Dr. Who left the U.S. ", "He flew at 5 p.m. ", "Then... ", "What?"],
        ["1. Open it. ", "2. Take 3. ", "Go."],
        ["See Fig. 3 and No. 5. ", "Li et al. say no. ", "Dogs sleep."],
        ["Title\r\r", "Next\r\none\u2029", "Last"],
    ],
)
def test_an_english_paragraph_comes_out_as_sentences(english, sentences):
    assert [s.text_with_ws for s in english("".join(sentences)).sents] == sentences


def test_no_sentence_starts_inside_an_entity(english):
    doc = english.make_doc("He joined Wham! Records in May. She left.")
    doc.ents = [doc.char_span(10, 23, "ORG")]
    assert [sentence.start for sentence in english(doc).sents] == [0, 8]


def test_given_chinese_tokens_are_kept_and_split_into_sentences(mandarin):
    words = ["他", "说", "\u200c\u200c", "\ue123", "。", "”", "标题", "\n", "不错", "\u200b"]
    doc = mandarin(Doc(mandarin.vocab, words, [False] * len(words)))
    assert [token.text for token in doc] == words
    assert [sentence.start for sentence in doc.sents] == [0, 6, 8]
    check_trees(doc)


tokens = st.tuples(
    st.sampled_from(["dogs", "Run", ".", "!", '"', " ", "\n", "\n\n"]),
    st.sampled_from([None, None, True, False]),
)


@given(st.lists(st.lists(tokens, max_size=10), min_size=1, max_size=3))
def test_boundaries_that_are_set_are_kept(english, batch):
    def make(pairs):
        return Doc(english.vocab, [word for word, _ in pairs], sent_starts=[s for _, s in pairs])

    for pairs, doc in zip(batch, english.pipe(map(make, batch)), strict=True):
        check_trees(doc)
        assert all(pairs[token.i][1] in (None, token.is_sent_start) for token in doc[1:])
        assert arcs(doc) == arcs(english(make(pairs)))


@given(st.lists(tokens, max_size=30))
def test_random_weights_give_trees_of_at_most_max_length(untrained, pairs):
    doc = untrained(Doc(untrained.vocab, [word for word, _ in pairs]))
    check_trees(doc)
    assert all(sum(not token.is_space for token in sentence) <= 5 for sentence in doc.sents)


def test_whitespace_hangs_on_the_word_before_it(english):
    doc = english("\nDogs  sleep.\n")
    assert [arcs(doc)[i][1:] for i in (0, 2, 5)] == [(1, "dep"), (1, "dep"), (4, "dep")]
    assert arcs(english("\n ")) == [("\n ", 0, "ROOT")]


def test_an_endless_sentence_is_split(mandarin):
    doc = mandarin("河水慢慢流过村庄" * 2000)
    check_trees(doc)
    assert max(map(len, doc.sents)) == mandarin.get_pipe(PARSER).max_length


def test_a_long_english_text_is_cut_only_at_its_sentences(english):
    assert {len(s) for s in english("The cat, the dogs sleep. " * 400).sents} == {7}


def test_batches_order_and_threads_do_not_matter(mandarin):
    docs = [mandarin(text) for text in TEXTS]
    expected = list(map(arcs, docs))
    for doc in docs:
        check_trees(doc)
    for size in (2, 64):
        assert list(map(arcs, mandarin.pipe(TEXTS[::-1], batch_size=size))) == expected[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(arcs, pool.map(mandarin, TEXTS * 3))) == expected * 3


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_do_not_matter(mandarin, monkeypatch, method):
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    docs = mandarin.pipe(TEXTS, n_process=2, batch_size=2)
    assert list(map(arcs, docs)) == [arcs(mandarin(text)) for text in TEXTS]


def test_a_memory_zone_leaves_nothing_behind(english):
    size = len(english.vocab.strings)
    with english.memory_zone():
        inside = arcs(english("Quokkas nap.\n"))
    assert len(english.vocab.strings) == size
    assert arcs(english("Quokkas nap.\n")) == inside


def test_confidence_changes_no_head(pipeline):
    nlp = pipeline()
    fit(nlp, examples_of(nlp, TREES["en"]), steps=4)
    text, parser = "Dogs sleep. Ana sees  the red fox near a barn", nlp.get_pipe(PARSER)
    plain = nlp(text)
    assert plain[0]._.crf_head_prob is None
    parser.confidence = True
    doc = nlp(text)
    probabilities = np.array([token._.crf_head_prob for token in doc])
    assert arcs(doc) == arcs(plain)
    assert 0 < probabilities.min() < probabilities[:3].min() <= probabilities.max() <= 1
    parser.cfg["temperature"] = 4.0
    assert sum(token._.crf_head_prob for token in nlp(text)) < probabilities.sum()


def test_calibration_softens_a_parser_that_is_sure_and_wrong(english):
    nlp = pickle.loads(pickle.dumps(english))
    wrong = gold(nlp, "Dogs/NN/0/ROOT sleep/VB/0/acl ././1/punct")
    parser = nlp.get_pipe(PARSER)
    parser.calibrate([Example(nlp(wrong.text, disable=[PARSER]), wrong)] * 20)
    assert parser.cfg["temperature"] > 2


def test_a_crossing_tree_teaches_its_other_arcs(pipeline):
    nlp = pipeline()
    [example] = examples_of(nlp, [CROSSING])
    assert arcs(fit(nlp, [example])(example.text))[:4] == arcs(example.reference)[:4]


def test_a_doc_of_several_sentences_teaches_each(pipeline):
    nlp = pipeline()
    docs = [gold(nlp, line) for line in TREES["en"][::-1]]
    whole = Doc.from_docs(docs)
    fit(nlp, [Example(bare_copy(whole), whole)])
    assert [arcs(nlp(doc.text)) for doc in docs] == list(map(arcs, docs))


def test_partial_trees_add_up(pipeline):
    nlp = pipeline()
    halves = [
        "The/DT/1/det cat/NN/_/_ eats/VB/2/ROOT fish/NN/_/_",
        "The/DT/_/_ cat/NN/2/nsubj eats/VB/_/_ fish/NN/2/dobj",
    ]
    doc = fit(nlp, examples_of(nlp, halves))("The cat eats fish")
    assert [arc[1:] for arc in arcs(doc)] == [(1, "det"), (2, "nsubj"), (2, "ROOT"), (2, "dobj")]


def test_unknown_heads_and_misaligned_tokens_teach_nothing(pipeline):
    nlp = pipeline()
    fit(nlp, examples_of(nlp, TREES["en"]), steps=0)
    misaligned = Example(Doc(nlp.vocab, ["Do", "gs", "sleep."]), gold(nlp, TREES["en"][1]))
    empty = Example(Doc(nlp.vocab, []), Doc(nlp.vocab, []))
    for example in [misaligned, empty, *examples_of(nlp, ["Dogs/NN/_/_ sleep/VB/_/_"])]:
        assert nlp.update([example], annotates=[TAGGER])[PARSER] == 0
    assert nlp.update(examples_of(nlp, TREES["en"]), annotates=[TAGGER])[PARSER] > 0


def test_new_labels_change_nothing_until_they_are_trained(english):
    nlp = pickle.loads(pickle.dumps(english))
    before = arcs(nlp("Dogs sleep."))
    for number in range(20):
        assert nlp.get_pipe(PARSER).add_label(f"new{number}") == 1
    assert arcs(nlp.from_bytes(nlp.to_bytes())("Dogs sleep.")) == before
    examples = examples_of(nlp, [*TREES["en"], "Run/VB/0/ROOT fast/JJ/0/new19"])
    for _ in range(30):
        nlp.update(examples, annotates=[TAGGER])
    assert nlp("Run fast")[1].dep_ == "new19"
    assert arcs(nlp("Dogs sleep.")) == before


def test_missing_tags_are_an_error(blank, english):
    with pytest.raises(ValueError, match="reads tags, but some tokens have none"):
        english("Dogs sleep.", disable=[TAGGER])
    with pytest.raises(ValueError, match="annotating_components"):
        english.get_pipe(PARSER).update(examples_of(english, TREES["en"]))
    nlp = blank("en")
    nlp.add_pipe(PARSER)
    with pytest.raises(ValueError, match="E109"):
        nlp("Dogs sleep.")
    with pytest.raises(ValueError, match="no tagger comes before it"):
        nlp.initialize(lambda: examples_of(nlp, TREES["en"]))


def test_a_corpus_without_trees_is_an_error(pipeline):
    nlp = pipeline()
    with pytest.raises(ValueError, match="E143"):
        nlp.initialize(lambda: examples_of(nlp, ["Dogs/NN/_/_ sleep/VB/_/_"]))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"max_length": 1000}, "from 2 to 256 tokens, not 1000"),
        ({"first_tags": 2.0}, "first_tags"),
        ({"model": {"arc_templates": []}}, "needs arc_templates"),
        ({"model": {"arc_templates": ["word[0]"]}}, "roles here are head, between, dep"),
        ({"model": {"sibling_templates": ["between.tag[0]"]}}, "head, sibling, dep"),
        ({"model": {"label_templates": ["head.wrod[0]"]}}, "Did you mean 'word'"),
        ({"model": {"trust": 0.0}}, "trust"),
        ({"model": {"solo": 0.0}}, "solo"),
        ({"model": {"hidden_width": 50}}, "multiples of 16"),
        ({"model": {"candidates": 1}}, "at least 2 candidates"),
    ],
)
def test_a_wrong_config_says_what_to_change(pipeline, config, message):
    with pytest.raises(ValueError, match=message):
        pipeline(**config)


def test_init_config_passes_on_tags_and_needs_no_sentencizer():
    config = make_config("en", ["parser", "tagger"])
    assert config["nlp"]["pipeline"] == [TAGGER, PARSER]
    assert config["training"]["annotating_components"] == [TAGGER]
    assert config["training"]["score_weights"]["dep_las"] == 0.5


def test_init_config_without_a_tagger_reads_no_tags():
    nlp = spacy.util.load_model_from_config(make_config("en", ["parser"]))
    fit(nlp, examples_of(nlp, TREES["en"]), steps=20)
    assert nlp.evaluate(examples_of(nlp, TREES["en"]))["dep_las"] == 1.0


@pytest.mark.parametrize("mode", ["joint", "discrete", "neural"])
def test_explanations_add_up_and_meta_features_join_them(mode, tmp_path):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe(TAGGER)
    parser = nlp.add_pipe(PARSER, config={"model": {**SMALL, "mode": mode}})
    examples = examples_of(nlp, TREES["en"])
    fit(nlp, examples, steps=20)
    if mode != "neural":
        nlp.to_disk(tmp_path / "base")
        lines = [example.text for example in examples] * 2
        _, table = build_tables(str(tmp_path / "base"), lines, tmp_path, 10**6, lambda size: None)
        nlp.config["initialize"]["components"][PARSER] = {"meta": str(table)}
        fit(nlp, examples, steps=20)
    decisions = explain_heads(parser, tagger(nlp.make_doc("The cat eats fresh fish . Run")))
    assert (decisions[1].choice, decisions[-1].runner_up) == ("cat←eats", None)
    for decision in decisions[:-1]:
        shares = dict(decision.shares)
        assert sum(shares.values()) == pytest.approx(decision.margin, abs=1e-3)
        assert decision.margin > 0
        assert ("network" in shares) == (mode != "discrete")
    names = dict(decisions[1].shares)
    if mode == "discrete":
        assert "head.word[0] dep.word[0] = eats cat" in names
    assert ("meta features" in names) == (mode != "neural")
