"""The People's Daily corpus: `word/tag` text in Peking University's tag set, with names."""

import re
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from .documents import Word, build_doc
from .source import Source
from .spacing import add_spaces
from .tagged import parse_word

_TAGS_BY_POS = {
    "ADJ": "a Ag b Bg z",
    "ADP": "f p",
    "ADV": "ad d Dg vd",
    "CCONJ": "c",
    "INTJ": "e o",
    # UD Chinese counts classifiers (q) as nouns.
    "NOUN": "an n na Ng q Qg s t Tg vn vvn",
    "NUM": "m Mg",
    "PART": "h k u Ug y Yg",
    "PRON": "r Rg",
    # Most abbreviations (j) stand for names.
    "PROPN": "j nr ns nt nz",
    "PUNCT": "w",
    # Idioms (i) and fixed expressions (l) are mostly predicates.
    "VERB": "i l v Vg",
    "X": "g nx x",
}
PEOPLES_DAILY_POS = {tag: pos for pos, tags in _TAGS_BY_POS.items() for tag in tags.split()}
"""The universal part of speech of each fine tag."""

CLOSING_BRACKET = re.compile(r"(.+/[A-Za-z]\w*)\]/?([A-Za-z]\w*)")

_LINE_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}(/m)?", re.IGNORECASE)
_READING = re.compile(r"(?<=.)\{[a-z]+[1-5]\}(?=/)")  # 为{wei4}/p
_SPELLINGS = {tag.lower(): tag for tag in PEOPLES_DAILY_POS}
_ENTITY_TYPES = {"nr": "PERSON", "ns": "LOC", "nt": "ORG"}
_COMPOUND_SURNAME = re.compile(
    "欧阳|司马|司徒|司空|诸葛|上官|令狐|皇甫|东方|夏侯|尉迟|公孙|慕容|长孙|宇文|端木|南宫|西门|独孤|"
    "轩辕|呼延|闻人|澹台|淳于|申屠|钟离|赫连|鲜于|濮阳|万俟|拓跋|完颜"
)
_COMMON_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾萧田董潘袁蔡蒋余杜叶程魏苏吕"
    "丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏傅方邹熊白孟秦邱侯江尹薛雷龙黎史陶贺毛顾龚邵万钱严戴莫孔"
)


def read_peoples_daily(source: Source) -> Iterator[Doc]:
    # Where no group is ever closed, a bracket is text, as in Weibo's [鼓掌].
    closes = any(
        CLOSING_BRACKET.fullmatch(item)
        for line in source.lines
        if "]" in line
        for item in line.split()
    )
    lines = [_parse_line(source, number, line, closes) for number, line in source.filled_lines()]
    types = dict(_ENTITY_TYPES)
    if not any(groups for _, groups in lines):
        # Most organisations have several words. Learning from the rest would teach them as "O".
        del types["nt"]
        source.entity_types = list(types.values())
        source.note("no [...]nt brackets, so the entities are PERSON and LOC only, without ORG")
    for words, groups in lines:
        if words:
            _label_names(words, groups, types)
            add_spaces(words, source.chinese)
            yield build_doc(source.nlp.vocab, words)


def standard_tag(tag: str) -> str | None:
    """The tag as the corpus's guidelines spell it, if they have it in any letter case."""
    return _SPELLINGS.get(tag.lower())


def _family(tag: str | None) -> str:
    """Later tag sets divide a tag by adding letters: nrf is a foreign name, ntc a company."""
    return (tag or "")[:2].lower()


def _parse_line(
    source: Source, number: int, line: str, has_groups: bool
) -> tuple[list[Word], list[tuple[int, int, str]]]:
    """Return the words, and the start, end and tag of each bracketed group, inner ones first."""
    items = line.split()
    if _LINE_ID.fullmatch(items[0]):
        del items[0]
    words: list[Word] = []
    groups = []
    opened = []
    for item in items:
        while has_groups and item.startswith("[") and not item.startswith("[/"):
            opened.append(len(words))
            item = item[1:]
        if closing := CLOSING_BRACKET.fullmatch(item):
            if not opened:
                raise source.error(number, f"{item!r} closes a bracket that was not opened")
            groups.append((opened.pop(), len(words) + 1, _family(closing[2])))
            item = closing[1]
        word = parse_word(source, number, _READING.sub("", item))
        if word.tag and (tag := standard_tag(word.tag)):
            word.tag, word.pos = tag, PEOPLES_DAILY_POS[tag]
        elif word.tag:
            remark = "tags outside the People's Daily set, kept without a universal tag"
            source.note(remark, f"line {number}: {item}")
        words.append(word)
    if opened:
        cause = f"the bracket before {words[opened[-1]].text!r} is not closed with ] and a tag"
        raise source.error(number, cause)
    return words, groups


def _label_names(
    words: Sequence[Word], groups: Sequence[tuple[int, int, str]], types: dict[str, str]
) -> None:
    # Where groups start together the outer one comes last, and wins.
    names = {start: (end, tag) for start, end, tag in groups if tag in types}
    start = 0
    while start < len(words):
        tag = _family(words[start].tag)
        end = start + (_name_length(words[start : start + 3]) if tag == "nr" else 1)
        if start in names:
            end, tag = names[start]
        elif any(i in names for i in range(start + 1, end)):
            end = start + 1
        for i in range(start, end):
            prefix = "B" if i == start else "I"
            words[i].entity = f"{prefix}-{types[tag]}" if tag in types else "O"
        start = end


def _name_length(words: Sequence[Word]) -> int:
    """Count the words of the first person's name. Only Chinese names are written in parts."""
    parts = []
    for word in words:
        if _family(word.tag) != "nr":
            break
        # A given name may carry a remark on its spelling: 希（宏音）.
        parts.append(re.split("[（〈]", word.text)[0])
    if len(parts) == 1 or not _is_surname(parts[0]) or len(parts[1]) > 2:
        return 1
    if _COMPOUND_SURNAME.fullmatch(parts[1]):
        return 1
    # A married woman may put her husband's surname before her own: 陈 方 安生.
    married = len(parts) == 3 and parts[1] in _COMMON_SURNAMES and len(parts[2]) == 2
    return 3 if married and not _is_surname(parts[2]) else 2


def _is_surname(text: str) -> bool:
    return len(text) == 1 or _COMPOUND_SURNAME.fullmatch(text) is not None
