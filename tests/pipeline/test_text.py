"""Real text through a whole pipeline."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_joint_crf.gold import UNSEGMENTED

AWKWARD = "我们学习。！“”， \t\r\n\u3000\xa0\x00\x1f\u200b\u200d\ufeff\u0301\ue123𠀀👍🏽🇨🇳a1.%@/"
texts = st.text(st.sampled_from(AWKWARD) | st.characters(codec="utf8"), max_size=40)
TEXTS = [
    "好。",
    "研究人员在北京连续观测了三个月，终于记录到这种鸟类迁徙的完整路线。" * 70,
    "",
    " ",
    "明天见！",
]


@pytest.fixture(scope="module", params=["trained", "untrained", "splitting"])
def any_weights(request, shared_chinese, blank, train):
    """Text rules hold whatever the model has learned."""
    if request.param == "trained":
        return shared_chinese
    nlp = blank()
    nlp.add_pipe("joint_crf_segmenter")
    characters = list("abc 3.14 8.6% 41,250 http://a.b 👍🏽 长米本".replace(" ", ""))
    gold = Doc(nlp.vocab, characters, [False] * len(characters))
    gold.spans[UNSEGMENTED] = []  # These characters are meant as words.
    example = spacy.training.Example(nlp.make_doc(gold.text), gold)
    train(nlp, [example], steps=10 * (request.param == "splitting"))
    return nlp


@given(texts)
def test_tokens_rebuild_the_text_and_keep_graphemes(any_weights, text):
    doc = any_weights(text)
    assert doc.text == text
    assert [t.text for t in doc] == any_weights.get_pipe("joint_crf_segmenter").cut(text)
    assert "".join(sentence.text_with_ws for sentence in doc.sents) == text
    edges = {0, *(cluster.end() for cluster in regex.finditer(r"\X", text))}
    assert all({t.idx, t.idx + len(t)} <= edges for t in doc)
    assert not any(e[0].is_space or e[-1].is_space for e in doc.ents)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("这根钢管长2.75米，壁厚０．０８米。", ["2.75", "０．０８"]),
        ("本季度售出41,250台，同比增长8.6%。", ["41,250", "8.6%"]),
        ("仓库原有128箱苹果，还剩几箱？", ["128"]),
        ("周末🎉全家👨\u200d👩\u200d👧去爬山👍🏽🇨🇳", ["👨\u200d👩\u200d👧", "👍🏽", "🇨🇳"]),
        ("我们用Kubeflow和iPadOS做演示。", ["Kubeflow", "iPadOS"]),
        ("喝café和nai\u0308ve。", ["café", "nai\u0308ve"]),
    ],
)  # fmt: skip
def test_what_is_never_split(any_weights, text, pieces):
    words = [t.text for t in any_weights(text)]
    assert all(any(piece in word for word in words) for piece in pieces)


def test_addresses_are_exactly_one_token(any_weights):
    doc = any_weights("详情见https://example.org/a_b?id=7&p=2，或写信到help.desk@example.com咨询。")
    assert {"https://example.org/a_b?id=7&p=2", "help.desk@example.com"} <= {t.text for t in doc}
    assert len(list(doc.sents)) == 1


@pytest.mark.parametrize(
    "address",
    [
        "s3://bucket/key.txt",
        "git+https://a.org/it's_ok",
        "https://a.org/Việt_(x)",
        "nguyễn@a.vn",
        "163.com",
        "example.com.cn/a?b=1",
        "https://a.org/" + "x" * 3000,
        "inter\xadnational",
    ],
    ids=lambda address: address[:20],
)
def test_more_addresses(any_weights, address):
    assert any(address in t.text for t in any_weights("河水" * 240 + f"见{address}。"))


def test_an_endless_word_is_cut_at_last(shared_chinese):
    assert 1 < len(shared_chinese("a" * 200_000)) < 10


def test_a_chinese_comma_joins_nothing(shared_chinese):
    assert "，" in [t.text for t in shared_chinese("生产了1994，163台机器。")]


@pytest.mark.parametrize(
    "text", ["这批货的编号是7 2.5公斤一箱。", "\u3000\u3000第一章\u3000春天来了。\u3000"]
)
def test_whitespace_is_in_no_word(any_weights, text):
    assert all(t.is_space or t.text.split() == [t.text] for t in any_weights(text))


def test_entities_over_characters_do_not_end_inside_a_number(blank, train):
    nlp = blank()
    nlp.add_pipe("joint_crf_ner")
    gold = Doc(nlp.vocab, list("长128米"), [False] * 5, ents=["O", "B-X", "I-X", "O", "O"])
    train(nlp, [spacy.training.Example(nlp.make_doc(gold.text), gold)])
    assert [e.text for e in nlp("长12米").ents] == ["12"]
    assert all("128" in e.text for e in nlp("长128米").ents)


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("我们学习电脑网络技术。", "我們學習電腦網絡技術。"),
        ("生产了1200台Nova机器", "生产了１２００台Ｎｏｖａ机器"),
    ],
)
def test_script_and_width_do_not_matter(shared_chinese, plain, other):
    a, b = (
        [(t.idx, t.tag_, t.pos_, t.ent_type_) for t in shared_chinese(x)] for x in (plain, other)
    )
    assert a == b


@pytest.mark.parametrize(
    "sentences",
    [
        ["他说：“好。”", "“再见。”"],
        ["标题\n", "下雨了！？", "是的。 ", "走吧"],
        ["他读了《你好！世界》这本书。"],
        ["\n 好。"],
        ["他问：“好吗？”，然后走了。", "“好！”、“行！”\n", "，对"],
    ],
)
def test_sentences(shared_chinese, sentences):
    assert [s.text_with_ws for s in shared_chinese("".join(sentences)).sents] == sentences


def test_a_lone_surrogate_is_named(shared_chinese):
    with pytest.raises(ValueError, match=r"lone surrogate, U\+D83D, at offset 1"):
        shared_chinese("好\ud83d")


def test_given_tokens_are_kept(shared_chinese):
    words = ["他", "说", "\u200c\u200c", "天气", "\ue123", "不错", "\u200b", "。"]
    doc = shared_chinese(Doc(shared_chinese.vocab, words))
    assert [t.text for t in doc] == words
    assert doc.has_annotation("TAG", require_complete=True)
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_the_longest_text_without_punctuation(shared_chinese):
    text = "河水慢慢流过村庄" * (shared_chinese.max_length // 8)
    doc = shared_chinese(text)
    assert doc.text == text
    assert doc.to_array("LENGTH").max() <= 8


def test_batches_order_and_threads_do_not_matter(shared_chinese, analysis):
    expected = [analysis(shared_chinese(text)) for text in TEXTS]
    for size in (1, 2, 64):
        docs = shared_chinese.pipe(TEXTS[::-1], batch_size=size)
        assert [analysis(doc) for doc in docs] == expected[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert [analysis(doc) for doc in pool.map(shared_chinese, TEXTS * 4)] == expected * 4


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_do_not_matter(shared_chinese, analysis, monkeypatch, method):
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    docs = shared_chinese.pipe(TEXTS, n_process=2, batch_size=2)
    assert [analysis(doc) for doc in docs] == [analysis(shared_chinese(text)) for text in TEXTS]


def test_a_memory_zone_leaves_nothing_behind(chinese, analysis):
    size = len(chinese.vocab.strings)
    with chinese.memory_zone():
        inside = analysis(chinese("陈静去了青海湖 。\n"))
    assert len(chinese.vocab.strings) == size
    assert analysis(chinese("陈静去了青海湖 。\n")) == inside


def test_a_new_process_needs_no_import_and_no_extra(chinese_path, shared_chinese):
    code = (
        "import sys, spacy; nlp = spacy.load(sys.argv[1]);"
        "print(ascii(list(map(str, nlp('下雨了')))));"
        "assert not {'jieba', 'gensim', 'matplotlib', 'dask'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code, chinese_path], text=True)
    assert output.strip() == ascii([t.text for t in shared_chinese("下雨了")])


def test_other_pipelines_do_not_pay_for_numba():
    code = "import sys, spacy.cli; spacy.util.registry.cli.get_all(); spacy.blank('en');"
    code += "assert spacy.Language.has_factory('joint_crf_ner') and 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
