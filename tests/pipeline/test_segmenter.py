import pytest
import spacy
from markupsafe import Markup
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.pipeline.gold_words import require_words
from spacy_joint_crf.training.reader import bare_copy, create_reader


def gold(nlp, words, **annotations):
    doc = Doc(nlp.vocab, words, [False] * len(words), **annotations)
    return Example(nlp.make_doc(doc.text), doc)


@pytest.fixture
def nlp(blank):
    nlp = blank()
    nlp.add_pipe("joint_crf_segmenter")
    return nlp


def test_update_passes_the_gold_words_on(nlp):
    examples = [
        gold(nlp, ["春天", "来", "了", "。", "下雨", "\n", "了"]),
        gold(nlp, ["明天", "见"]),
    ]
    nlp.initialize(lambda: examples)
    nlp.get_pipe("joint_crf_segmenter").update(examples)
    for example in examples:
        assert [t.text for t in example.predicted] == [t.text for t in example.reference]
    assert [s.text for s in examples[0].predicted.sents] == ["春天来了。", "下雨\n", "了"]


def test_a_standard_that_disagrees_with_a_rule_still_trains(nlp, train):
    train(nlp, [gold(nlp, ["增长", "8.6", "%", "左右"])])
    assert [t.text for t in nlp("增长8.6%左右")] == ["增长", "8.6%", "左右"]


def test_unsegmented_text_teaches_entity_edges_but_not_characters(chinese):
    text, segmenter = "王小明今天去北京开会。", chinese.get_pipe("joint_crf_segmenter")
    examples = [gold(chinese, list(text)), gold(chinese, list("他住在星澜湾里"))]
    examples[1].reference.ents = [Span(examples[1].reference, 3, 6, "LOC")]
    for example in examples:
        example.reference.spans[UNSEGMENTED] = [example.reference[:]]
    before = segmenter.cut(text)
    for _ in range(10):  # The errors that dropout causes are not there to be mended.
        assert segmenter.update(examples[:1], drop=0.8) == {segmenter.name: 0.0}
    for _ in range(20):
        chinese.update(examples)
    assert segmenter.cut(text) == before
    assert [e.text for e in chinese("他住在星澜湾里").ents] == ["星澜湾"]
    assert chinese.evaluate(examples)["token_f"] is None


def test_much_unsegmented_text_does_not_wear_the_words_down(chinese, nlp, sample):
    examples = []
    for example in sample(chinese):
        examples.append(gold(chinese, list(example.text)))
        doc = examples[-1].reference
        doc.ents = [
            doc.char_span(e.start_char, e.end_char, e.label) for e in example.reference.ents
        ]
        doc.spans[UNSEGMENTED] = [doc[:]]
    before = chinese.evaluate(sample(chinese))["token_f"]
    for _ in range(30):
        chinese.update(examples, drop=0.3, exclude=["joint_crf_tagger", "joint_crf_ner"])
    assert chinese.evaluate(sample(chinese))["token_f"] > before - 0.01
    segmenter = chinese.get_pipe("joint_crf_segmenter")
    segmenter.cfg["temperature"] = 2.0
    segmenter.calibrate(examples)
    assert segmenter.cfg["temperature"] == 2.0
    with pytest.raises(ValueError, match="--pipeline ner"):
        nlp.initialize(lambda: examples)


def test_spaces_that_give_the_words_away_are_refused(nlp, sample):
    spaced = [Doc(nlp.vocab, [t.text for t in example.reference]) for example in sample(nlp)]
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in spaced]
    with pytest.raises(ValueError, match="joint-crf convert"):
        nlp.initialize(lambda: examples)


def test_gold_preproc_is_refused(nlp, train):
    nlp.config["corpora"]["dev"]["gold_preproc"] = True
    with pytest.raises(ValueError, match="gold_preproc"):
        train(nlp)


def test_another_tokenizer_fails_loudly(shared_chinese):
    with pytest.raises(ValueError, match=r"spacy_joint_crf\.Tokenizer\.v1"):
        spacy.blank("zh").add_pipe("joint_crf_segmenter")
    nlp = spacy.blank("zh")
    nlp.add_pipe("joint_crf_segmenter", source=shared_chinese)
    with pytest.raises(ValueError, match=r"spacy_joint_crf\.Tokenizer\.v1"):
        nlp("今天下雨")


def test_a_sourced_or_disabled_segmenter_serves_the_tokenizer(blank, shared_chinese):
    nlp, text = blank(), "王小明今天去北京开会。"
    nlp.add_pipe("joint_crf_segmenter", source=shared_chinese)
    assert [t.text for t in nlp(text)][2:5] == ["今天", "去", "北京"]
    matcher = PhraseMatcher(nlp.vocab)
    with nlp.select_pipes(disable="joint_crf_segmenter"):
        matcher.add("place", [nlp("北京")])
    assert [span.text for span in matcher(nlp(text), as_spans=True)] == ["北京"]


@pytest.mark.parametrize(
    ("fallback", "expected"),
    [("characters", ["今", "天", "下", "雨"]), ("spaces", ["今天", "下雨"])],
)
def test_the_tokenizer_without_a_segmenter(fallback, expected):
    tokenizer = {"@tokenizers": "spacy_joint_crf.Tokenizer.v1", "without_segmenter": fallback}
    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": tokenizer}})
    assert [t.text for t in nlp("今天 下雨")] == expected


def test_an_untrained_segmenter_adds_no_made_up_words_to_the_vocabulary(blank, train):
    nlp = blank()
    nlp.add_pipe("joint_crf_segmenter")
    train(nlp, steps=0)
    assert [token.text for token in nlp("河水慢慢流过")] == list("河水慢慢流过")


def test_repeated_gold_words_are_listed_and_saved(nlp, tmp_path):
    examples = [
        gold(nlp, words) for words in (["春天", "来", "。"], ["春天", "好", "。"], ["来", "了"])
    ]
    examples[2].reference.spans[UNSEGMENTED] = [examples[2].reference[:]]
    nlp.initialize(lambda: examples)
    nlp.to_disk(tmp_path)
    seen = spacy.load(tmp_path).get_pipe("joint_crf_segmenter").attributes.lexicons["seen"]
    assert [entry.word for entry in seen.entries()] == ["春天"]


@pytest.mark.parametrize("way", ["disk", "bytes", "in place"])
def test_a_ruler_before_the_segmenter_still_matches_once_loaded(chinese, tmp_path, way):
    chinese.add_pipe("span_ruler", first=True).add_patterns([{"label": "X", "pattern": "北京"}])
    if way == "disk":
        chinese.to_disk(tmp_path)
        loaded = spacy.load(tmp_path)
    elif way == "in place":
        chinese.to_disk(tmp_path)
        chinese.get_pipe("joint_crf_segmenter").add_words(["北"], force=True)
        loaded = chinese.from_disk(tmp_path)
    else:
        loaded = spacy.util.load_model_from_config(chinese.config).from_bytes(chinese.to_bytes())
    doc = loaded("王小明今天去北京开会。")
    assert [span.text for span in doc.spans["ruler"]] == ["北京"]


def test_a_segmenter_that_is_not_first_can_be_excluded(chinese, tmp_path):
    chinese.add_pipe("sentencizer", first=True)
    segmenter, exclude = chinese.get_pipe("joint_crf_segmenter"), ["joint_crf_segmenter"]
    chinese.to_disk(tmp_path / "whole")
    chinese.to_disk(tmp_path / "part", exclude=exclude)
    segmenter.add_words(["去北京"], force=True)
    for name in ("whole", "part"):
        chinese.from_disk(tmp_path / name, exclude=exclude)
        assert [token.text for token in chinese("去北京")] == ["去北京"]


@pytest.mark.parametrize(("copies", "gold"), [(1, {"entities": [(6, 8, "LOC")]}), (2, {})])
def test_characters_are_never_taken_for_gold_words(chinese, copies, gold):
    text = "王小明今天去北京开会。" * copies
    gold = {"words": list(text), "spaces": [False] * len(text), **gold}
    examples = [Example.from_dict(chinese.make_doc(text), gold)]
    words, optimizer = [token.text for token in chinese(text)], chinese.resume_training()
    assert chinese.evaluate(examples)["token_f"] is None
    for _ in range(20):
        chinese.update(examples, sgd=optimizer)
    assert [token.text for token in chinese(text)] == words
    assert "北京" in words


def test_clauses_are_not_scored_as_words(chinese_path, sample):
    nlp = spacy.load(chinese_path, config={"nlp.tokenizer.without_segmenter": "spaces"})
    nlp.remove_pipe("joint_crf_segmenter")
    examples = sample(nlp)
    with pytest.raises(ValueError, match=r"no segmenter.*--gold-preproc"):
        nlp.evaluate(examples)
    on_gold = [Example(bare_copy(example.reference), example.reference) for example in examples]
    assert nlp.evaluate(on_gold)["tag_acc"] > 0.9


def test_a_corpus_of_characters_cannot_train_a_new_segmenter(chinese, tmp_path):
    docs = list(spacy.blank("zh").pipe(["王小明今天去北京开会。" * 2, "好", "今天下雨"]))
    with pytest.raises(ValueError, match="no words to learn"):
        require_words([Example(doc, doc) for doc in docs])
    DocBin(docs=docs).to_disk(tmp_path / "characters.spacy")
    assert [UNSEGMENTED in eg.reference.spans for eg in create_reader(tmp_path)(chinese)] == [
        True
    ] * 3


def test_a_subclass_of_str_is_text(shared_chinese):
    text = "王小明今天去北京开会。"
    assert shared_chinese(Markup(text)).to_json() == shared_chinese(text).to_json()
