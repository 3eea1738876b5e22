import pytest

from spacy_joint_crf.gold import UNSEGMENTED
from spacy_joint_crf.textfiles import FileError


def test_a_space_is_kept_only_where_two_words_would_run_together(read):
    (doc,), _ = read("编号 是 7 2.5 公斤 的 Nova␣Pad 和 cafe\u0301 bar\u3000。\n")
    assert doc.text == "编号是7 2.5公斤的Nova Pad和cafe\u0301 bar。"
    assert len(doc) == 11


def test_partly_marked_boundaries(read):
    (doc,), _ = read("患者服用{布洛芬}后|退烧 A\\|B\n", format="boundaries")
    assert doc.text == "患者服用布洛芬后退烧 A|B"
    assert doc[4].text == "布洛芬"
    assert [span.text for span in doc.spans[UNSEGMENTED]] == ["患者服用", "后", "退烧 A|B"]


def test_a_stray_brace(read):
    with pytest.raises(FileError, match=r"line 1: stray \{ in column 3"):
        read("服用{布洛芬\n", format="boundaries")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("我们_r 去_v 北京_ns", "many items are like '我们_r'"),
        ("我们/ 去/ 北京", "many items are like '我们/'"),
        ("我们 / 去 / 北京", "many items are like '/'"),
        ("我/b 们/e 去/s 北/b 京/e", "B M E S labels with a sentence to a line"),
    ],
)
def test_the_markup_of_other_segmenters_is_not_taken_for_text(read, line, cause):
    with pytest.raises(FileError, match=cause):
        read(f"{line}\n" * 3)


def test_spaced_characters_are_not_gold_words(read):
    (doc,), _ = read("我 们 去 北 京\n")
    assert [span.text for span in doc.spans[UNSEGMENTED]] == ["我们去北京"]
