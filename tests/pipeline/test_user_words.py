from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
import spacy


def words(nlp, text):
    return [token.text for token in nlp(text)]


@pytest.fixture
def segmenter(chinese):
    return chinese.get_pipe("joint_crf_segmenter")


@pytest.mark.parametrize(
    ("listed", "text"),
    [
        (["Nova Pad"], "我刚买了一台Nova Pad平板。"),
        (["C++", "KX-200", "米娅·洛兰", "mg/dL"], "米娅·洛兰用C++给KX-200写了换算mg/dL的程序。"),
        (["𠮷野家"], "他在𠮷野家工作。"),
        (["Yahoo!中国"], "他在Yahoo!中国工作。"),
    ],
)
def test_listed_words_come_out_whole(chinese, segmenter, listed, text):
    segmenter.add_words(listed)
    doc = chinese(text)
    assert set(listed) <= {token.text for token in doc}
    assert doc.text == text
    assert len(list(doc.sents)) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_the_longest_entry_wins(chinese, segmenter, order):
    segmenter.add_words(["洗", "衣", "机", "洗衣机"][::order])
    assert "洗衣机" in words(chinese, "洗衣机坏了。")


def test_only_force_tears_a_sure_word_apart(chinese, segmenter):
    text = "王小明今天去北京开会。"
    before = words(chinese, text)
    segmenter.add_words(["去北"])
    assert words(chinese, text) == before
    segmenter.add_words(["去北"], force=True)
    assert "去北" in words(chinese, text)
    segmenter.remove_words(["去北", "从未加过"])
    assert words(chinese, text) == before


def test_no_match_inside_a_latin_word_or_a_number(chinese, segmenter):
    text = "他用iPadOS和5G卖了1200台。"
    before = words(chinese, text)
    segmenter.add_words(["Pad", "iPad", "200", "200台", "G", "和5"], force=True)
    assert words(chinese, text) == before


def test_other_sentences_are_untouched(chinese, segmenter, analysis):
    other = "列车从南京开往成都。" * 300
    before = analysis(chinese(other))
    segmenter.add_words(["星澜湾小区"])
    doc = chinese(other + "他搬进了星澜湾小区。")
    assert analysis(doc)[: len(before)] == before
    assert doc[-2].text == "星澜湾小区"


def test_a_file_with_tags_is_saved_with_the_pipeline(chinese, segmenter, tmp_path):
    path = tmp_path / "words.txt"
    path.write_text(
        "\ufeffOpen Lab平台 300 nz\r\n云盘柜 25\r\n智慧灯杆 9 Q\r\n共享雨伞\r\n智慧灯杆", "utf8"
    )
    segmenter.load_words(path)
    chinese.to_disk(tmp_path / "pipeline")
    path.unlink()
    loaded = spacy.load(tmp_path / "pipeline")
    for nlp in (
        loaded,
        spacy.util.load_model_from_config(loaded.config).from_bytes(loaded.to_bytes()),
    ):
        tags = {t.text: t.tag_ for t in nlp("Open Lab平台管理云盘柜、智慧灯杆和共享雨伞。")}
        assert {"Open Lab平台", "云盘柜", "智慧灯杆", "共享雨伞"} <= set(tags)
        assert tags["智慧灯杆"] == "q"
        assert set(tags.values()) <= set(nlp.get_pipe("joint_crf_tagger").labels)


@pytest.mark.parametrize(("text", "encoding"), [("学校\r\n医院", "gbk"), ("區塊鏈", "big5")])
def test_an_ambiguous_encoding_can_be_named(segmenter, tmp_path, text, encoding):
    (tmp_path / "words.txt").write_bytes(text.encode(encoding))
    segmenter.load_words(tmp_path / "words.txt", encoding=encoding)
    assert [entry.word for entry in segmenter.user_words.entries()] == text.split()


def test_a_string_is_not_taken_for_a_list(segmenter):
    with pytest.raises(TypeError, match="list of words"):
        segmenter.add_words("洗衣机")


def entities(nlp, text):
    return [(e.text, e.label_) for e in nlp(text).ents]


def test_names_listed_for_ner(chinese):
    ner, text = chinese.get_pipe("joint_crf_ner"), "北京大学的学生正在图书馆看书。"
    ner.add_words({"图书馆": "LOC", "北京": "LOC"})
    chinese.from_bytes(chinese.to_bytes())
    assert entities(chinese, text) == [("北京大学", "ORG"), ("图书馆", "LOC")]
    ner.add_words({"北京": "LOC"}, force=True)
    ner.remove_words(["图书馆"])
    assert ("北京", "LOC") in entities(chinese, text)
    assert ("图书馆", "LOC") not in entities(chinese, text)
    with pytest.raises(ValueError, match="LOC, ORG, PERSON"):
        ner.add_words({"布洛芬": "DRUG"})


def test_a_trained_gazetteer_can_be_extended(blank, tmp_path):
    nlp = blank("en")
    model = {"mode": "discrete", "node_templates": ["bias", "gaz_place[0] gaz_tag[0]"]}
    ner = nlp.add_pipe("joint_crf_ner", config={"model": model})
    (tmp_path / "names.txt").write_text("oslo\tLOC\n")
    example = spacy.training.Example.from_dict(
        nlp.make_doc("in oslo in time"), {"entities": [(3, 7, "LOC")]}
    )
    ner.initialize(lambda: [example], gazetteer=[str(tmp_path / "names.txt")])
    for _ in range(40):
        nlp.update([example])
    assert entities(nlp, "in bergen") == []
    ner.add_words({"bergen": "LOC"})
    assert entities(nlp, "in bergen") == [("bergen", "LOC")]
    with pytest.raises(ValueError, match="has the type 'LOCATION'"):
        ner.add_words({"bergen": "LOCATION"})
    with pytest.raises(ValueError, match="'tromsø' has no type"):
        ner.add_words(["tromsø"])
    (tmp_path / "names.txt").write_text("oslo LOC\nbergen LOCS\n")
    with pytest.raises(ValueError, match="line 2: 'bergen LOCS' has no type"):
        ner.load_words(tmp_path / "names.txt")
    ner.add_words(["bergen"])
    assert entities(nlp, "in bergen") == [("bergen", "LOC")]
    ner.remove_words(["bergen"])
    assert entities(nlp, "in bergen") == []


def test_a_name_without_a_type_erases_none(blank, sample, tmp_path):
    nlp, path = blank(), tmp_path / "names.txt"
    ner = nlp.add_pipe("joint_crf_ner", config={"model": {"node_templates": ["gaz_tag[0]"]}})
    path.write_text("东湖\tLOC\n东湖\n茶\n", "utf8")
    ner.initialize(lambda: sample(nlp), gazetteer=[str(path)])
    ner.add_words(["東湖", "酒"])
    path.write_text("西山\tLOC\n西山\n", "utf8")
    ner.load_words(path)
    listed = {word: tag for word, tag, _ in ner.attributes.lexicons["gaz"].entries()}
    assert listed == {"东湖": "LOC", "西山": "LOC", "茶": "", "酒": ""}


def test_threads_may_add_words_while_they_predict(chinese, segmenter):
    def add(word):
        segmenter.add_words({word: word}, force=True)
        return words(chinese, word) == [word]

    names = [f"{a}{b}{c}岸" for a, b, c in product("山河湖海江溪泉", repeat=3)]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add, names))
    assert {entry.word: entry.tag for entry in segmenter.user_words.entries()} == {
        n: n for n in names
    }
