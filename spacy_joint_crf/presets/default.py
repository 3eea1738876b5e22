"""One default model for each task, language and unit, tuned on development sets."""

from .parser import parser_model
from .task import Settings, Task, around, bilstm, chain_crf, numbered

_CHARACTERS = [
    *around("char", -2, 2),
    *around("char", -2, 2, 2),
    "char[-1] char[1]",
    "type[-1] type[0] type[1]",
]
_CHARACTER_INPUTS = ["char[0]", "char[-1] char[0]", "char[0] char[1]", "type[0]"]
_MATCHES = [
    "lex_begin[0] lex_end[0] lex_inside[0]",
    "lex_path[-1] lex_path[0] lex_path[1]",
    "lex_path[0] char[0]",
    "lex_path[0] lex_freq[0]",
    "lex_path[0] lex_tag[0]",
    "lex_place[0] lex_word[0]",
]
_MATCH_INPUTS = [
    "lex_begin[0] lex_end[0] lex_inside[0]",
    "lex_path[0] lex_freq[0]",
    "lex_place[0] lex_tag[0]",
    "lex_place[0] lex_word[0]",
]
_ENTRIES = [
    *around("lex_tag", -1, 1),
    "lex_tag[0] lex_freq[0]",
    "lex_tag[0] suffix1[0]",
    "lex_place[0] lex_tag[0]",
]
_GAZETTEER = ["gaz_place[0] gaz_tag[0]", "gaz_begin_tag[0]", "gaz_end_tag[0]", "gaz_own_tag[0]"]
_CLUSTERS = [*around("cluster", -1, 1), "cluster6[0]", *around("cluster6", -1, 1, 2)]


def default_model(task: Task) -> Settings:
    if task.component == "segmenter":
        return _segmenter(task)
    if task.component == "parser":
        return parser_model(task)
    nodes, inputs = _on_characters(task) if task.characters else _on_words(task)
    if task.gazetteer:
        nodes, inputs = nodes + _GAZETTEER, inputs + _GAZETTEER
    if task.clusters:
        nodes = nodes + _CLUSTERS
    edges = ["type[0]"] if task.chinese else ["capital[0]"]
    return chain_crf(nodes, edges, bilstm([inputs], 64, 128))


def _segmenter(task: Task) -> Settings:
    nodes, inputs = [*_CHARACTERS, "repeat1[0] repeat2[0] repeat1[1]"], _CHARACTER_INPUTS
    if task.lexicon:
        nodes, inputs = nodes + _MATCHES, inputs + _MATCH_INPUTS
    if task.clusters:
        nodes = nodes + around("cluster6", -1, 1, 2)
    return chain_crf(nodes, ["type[-1] type[0]"], bilstm([inputs], 32, 64))


def _on_characters(task: Task) -> tuple[list[str], list[str]]:
    nodes, inputs = [*_CHARACTERS, "char[-1] char[0] char[1]"], [*_CHARACTER_INPUTS, "radical0[0]"]
    if task.lexicon:
        both = ["lex_begin_tag[0]", "lex_end_tag[0]"]
        nodes += [*_MATCHES, *both, "lex_place[0] lex_word[-1]", "lex_place[0] lex_word[1]"]
        inputs += [*_MATCH_INPUTS, *both]
    return nodes, inputs


def _on_words(task: Task) -> tuple[list[str], list[str]]:
    nodes = [*around("word", -2, 2), *around("word", -1, 1, 2)]
    if task.chinese:
        own = [
            *numbered("prefix", 1, 2),
            *numbered("suffix", 1, 2),
            "length[0] type[0]",
            "radical0[0]",
            "last_radical[0]",
        ]
        nodes += ["prefix1[0] length[0]", "suffix1[0] length[0]", "suffix1[-1]", "prefix1[1]"]
    else:
        own = ["form[0]", *numbered("prefix", 1, 3), *numbered("suffix", 1, 4), "brief_shape[0]"]
        nodes += ["suffix3[-1]", "suffix3[1]", *around("brief_shape", -1, 1, 2)]
    nodes, inputs = nodes + own, ["word[0]", *own]
    if task.lexicon:
        nodes += _ENTRIES
        inputs += ["lex_place[0] lex_tag[0]", "lex_tag[0] lex_freq[0]"]
    return nodes, inputs
