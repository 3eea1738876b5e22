"""One default model for each task, language and unit, tuned on development sets."""

from .parser import parser_model
from .task import Settings, Task, around, bilstm, chain_crf, numbered

_BIGRAMS = ["char[-1] char[0]", "char[0] char[1]"]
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
# With few sentences most words are new, and the characters at their edges are not.
_JUNCTIONS = ["suffix1[-1] prefix1[0]", "suffix1[0] prefix1[1]"]
_WORD_EDGES = [
    *_JUNCTIONS,
    *around("suffix1", -1, 1, 2),
    *["prefix1[-1]", "suffix2[-1]", "suffix1[1]", "prefix2[1]", "suffix2[1]"],
    *["suffix1[-2]", "suffix1[2]", "suffix1[-1] suffix1[1]"],
]
_ENTRY_EDGES = [
    *around("lex_tag", -1, 1, 2),
    *["suffix1[-1] lex_tag[0]", "lex_tag[-1] suffix1[0]", "suffix1[0] lex_tag[1]"],
]
_CLUSTERS = [*around("cluster", -1, 1), "cluster6[0]", *around("cluster6", -1, 1, 2)]
_VARIETY_INPUTS = [
    *around("av_pmi", -1, 0),
    *(f"av_left{n}[{start}] av_right{n}[{start}]" for n in (2, 3) for start in (1 - n, 0)),
]
_VARIETY = [
    *_VARIETY_INPUTS,
    *["av_pmi[-1] av_pmi[0]", "av_left2[0] av_right2[-2]", "av_left2[1] av_right2[-1]"],
    *["av_left3[-1] av_right3[-1]", "av_left4[-3] av_right4[-3]", "av_left4[0] av_right4[0]"],
]
_FEATURES = {"solo": 0.8, "learn_rate": 0.12}
_EMBEDDINGS = {"learn_rate": 0.04, "rarity": 3.0, "prune": 0.02}


def default_model(task: Task) -> Settings:
    if task.component == "segmenter":
        return _segmenter(task)
    if task.component == "parser":
        return parser_model(task)
    nodes, inputs = _on_characters(task) if task.characters else _on_words(task)
    if task.adapted and task.chinese and task.component == "ner" and not task.characters:
        nodes += _WORD_EDGES + (_ENTRY_EDGES if task.lexicon else [])
        inputs[0] += [*_JUNCTIONS, "letter1[0]", "letter2[0]"]
    if task.gazetteer:
        nodes += _GAZETTEER
        inputs[0] += _GAZETTEER
    if task.clusters:
        nodes += _CLUSTERS
    size = 32 if task.chinese else 64
    if task.component == "tagger":
        # With dozens of tags, an edge feature is dear, and none was found to help.
        embeddings = _EMBEDDINGS | ({} if task.chinese else {"learn_rate": 0.025, "rarity": 10.0})
        network = bilstm(inputs, size, 128, **embeddings, dropout_scale=0.6)
        sparsity = (
            {"rarity": 1.0, "prune": 0.16} if task.chinese else {"rarity": 4.0, "prune": 0.08}
        )
        return chain_crf(nodes, [], network, **_FEATURES, **sparsity, dropout_scale=0.8)
    network = bilstm(inputs, size, 128, **_EMBEDDINGS)
    if task.chinese:
        return chain_crf(nodes, ["type[0]"], network, **_FEATURES)
    return chain_crf(nodes, ["capital[0]"], network, **_FEATURES, dropout_scale=1.3)


def _characters(reach: int) -> list[str]:
    grams = [*around("char", -reach, reach), *around("char", -reach, reach, 2)]
    return [*grams, "char[-1] char[1]", "type[-1] type[0] type[1]"]


def _segmenter(task: Task) -> Settings:
    nodes, inputs = [*_characters(1), "repeat1[0] repeat2[0] repeat1[1]"], [*_BIGRAMS, "type[0]"]
    nodes += ["seen_path[0] seen_freq[0]", "seen_begin[0] seen_end[0] seen_inside[0]"]
    if task.lexicon:
        nodes += [*_MATCHES, "seen_path[0] lex_path[0]"]
        inputs += _MATCH_INPUTS
    if task.gazetteer:
        nodes += ["gaz_path[0]", "gaz_begin[0] gaz_end[0] gaz_inside[0]"]
    if task.clusters:
        nodes += around("cluster6", -1, 1, 2)
    if task.variety:
        nodes += _VARIETY
        inputs += _VARIETY_INPUTS
    network = bilstm(
        [["char[0]", *inputs]], 32, 32, **_EMBEDDINGS | {"prune": 0.04}, dropout_scale=0.6
    )
    return chain_crf(nodes, ["type[-1] type[0]"], network, **_FEATURES, prune=0.1)


def _on_characters(task: Task) -> tuple[list[str], list[list[str]]]:
    nodes = [*_characters(2), "char[-1] char[0] char[1]"]
    # Summed, the vectors of the two bigrams would not tell left from right.
    inputs = [*([] if task.vectors else _BIGRAMS), "type[0]", "radical0[0]"]
    apart = ["char[0]", *(_BIGRAMS if task.vectors else [])]
    if task.lexicon:
        both = ["lex_begin_tag[0]", "lex_end_tag[0]"]
        nodes += [*_MATCHES, *both, "lex_place[0] lex_word[-1]", "lex_place[0] lex_word[1]"]
        inputs += [*_MATCH_INPUTS, *both]
    return nodes, [inputs, *([template] for template in apart)]


def _on_words(task: Task) -> tuple[list[str], list[list[str]]]:
    """Embeddings that may start from vectors have a group each, as a sum would blur them."""
    nodes = [*around("word", -2, 2), *around("word", -1, 1, 2)]
    if task.chinese:
        own = ["prefix2[0]", "suffix2[0]", "length[0] type[0]", "radical0[0]", "last_radical[0]"]
        apart = ["prefix1[0]", "suffix1[0]"]
        nodes += [
            *apart,
            "prefix1[0] length[0]",
            "suffix1[0] length[0]",
            "suffix1[-1]",
            "prefix1[1]",
        ]
    else:
        own = ["form[0]", *numbered("prefix", 1, 4), *numbered("suffix", 1, 5)]
        own += ["shape[0]", "brief_shape[0]"]
        apart = []
        nodes += ["suffix3[-1]", "suffix3[1]", *around("brief_shape", -1, 1, 2), "word[-1] word[1]"]
        nodes += [
            "word[-1] suffix3[0]",
            "word[1] suffix3[0]",
            "word[-2] word[-1]",
            "word[1] word[2]",
        ]
    nodes += own
    (apart if task.vectors else own).append("word[0]")
    if task.lexicon:
        nodes += _ENTRIES
        own += ["lex_place[0] lex_tag[0]", "lex_tag[0] lex_freq[0]"]
    return nodes, [own, *([template] for template in apart)]
