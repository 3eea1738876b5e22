import pytest
from spacy.tokens import Doc

from spacy_joint_crf.corpus.writers import WRITERS
from spacy_joint_crf.gold import UNSEGMENTED

# Each word is also a piece of syntax in some format.
WORDS = ["#", "Nova Pad", "售价", "1/2", "/", "_", "[", "哈尔滨", '"']


@pytest.fixture
def doc(languages):
    return Doc(
        languages["zh"].vocab,
        ["\u3000", *WORDS[:3], "\t ", *WORDS[3:]],
        spaces=[False, False, True] + [False] * 8,
        tags=["SP", "PU", "NR", "NN", "SP", "CD", "/", "PU", "PU", "NR", "PU"],
        heads=[1, 3, 3, 3, 3, 4, 5, 5, 9, 3, 9],
        deps=["dep"] * 3 + ["ROOT"] + ["dep"] * 7,
        ents=["O", "O", "B-Work Of Art", "I-Work Of Art", *["O"] * 4, "", "B-LOC", "O"],
    )


def words(doc):
    return [token for token in doc if not token.is_space]


@pytest.mark.parametrize("format", WRITERS)
def test_the_readers_take_back_what_is_written(read, doc, format):
    (copy,), source = read(WRITERS[format](doc))
    assert source.format == format
    assert [word.text for word in words(copy)] == WORDS
    if format in ("tagged", "conllu", "jsonl"):
        assert [word.tag_ for word in words(copy)] == [word.tag_ for word in words(doc)]
    if format in ("bio", "conllu", "jsonl"):
        assert [(span[0].text, span[-1].text, span.label_) for span in copy.ents] == [
            ("Nova Pad", "售价", "Work Of Art"),
            ("哈尔滨", "哈尔滨", "LOC"),
        ]
    if format in ("conllu", "jsonl"):
        assert copy.text == doc.text


@pytest.mark.parametrize("format", WRITERS)
def test_a_stray_byte_order_mark_stays_a_word(read, languages, format):
    given = ["\ufeff", "天气", "很好"]
    doc = Doc(languages["zh"].vocab, given, [False] * 3, tags=["PU", "NN", "VA"], ents=["O"] * 3)
    (copy,), _ = read(WRITERS[format](doc))
    assert [word.text for word in words(copy)] == given


def test_a_word_under_whitespace_is_attached_above_it(read, doc):
    (copy,), _ = read(WRITERS["conllu"](doc))
    heads = [word.head.text for word in words(copy)]
    assert heads == ["售价"] * 4 + ["1/2", "1/2", "哈尔滨", "售价", "哈尔滨"]


@pytest.mark.parametrize("format", ["bio", "conllu", "jsonl"])
def test_bare_characters_come_back_as_neither_words_nor_outside(read, languages, format):
    (copy,), _ = read(WRITERS[format](languages["zh"]("天气很好")))
    assert copy.text == "天气很好"
    assert UNSEGMENTED in copy.spans
    assert not any(map(copy.has_annotation, ["TAG", "DEP", "ENT_IOB"]))


@pytest.mark.parametrize("format", ["bio", "conllu"])
def test_each_sentence_is_a_block(read, languages, format):
    starts = [True, False, True]
    doc = Doc(languages["zh"].vocab, ["你好", "。", "再见"], [False] * 3, sent_starts=starts)
    assert [copy.text for copy in read(WRITERS[format](doc))[0]] == ["你好。", "再见"]


@pytest.mark.parametrize("text", ["", " \u3000"])
def test_a_blank_line_keeps_its_place_in_the_line_formats(languages, text):
    lines = {format: write(languages["zh"](text)).count("\n") for format, write in WRITERS.items()}
    assert lines == {"words": 1, "tagged": 1, "jsonl": 1, "conllu": 0, "bio": 0}
