"""The default parser. Its templates follow McDonald's first- and second-order parsers."""

from .task import Settings, Task, bilstm, numbered

_ARCS = [
    "head.tag[0] dep.tag[0]",
    "head.word[0] dep.tag[0]",
    "head.tag[0] dep.word[0]",
    "head.word[0] dep.word[0]",
    "head.word[0] head.tag[0]",
    "dep.word[0] dep.tag[0]",
    "head.ending[0] head.tag[0] dep.tag[0]",
    "head.tag[0] dep.ending[0] dep.tag[0]",
    *(f"head.tag[0] head.tag[{i}] dep.tag[0]" for i in (-1, 1)),
    *(f"head.tag[0] dep.tag[0] dep.tag[{i}]" for i in (-1, 1)),
    *(f"head.tag[0] head.tag[{i}] dep.tag[0] dep.tag[{j}]" for i in (-1, 1) for j in (-1, 1)),
    *(f"head.tag[0] head.word[{i}] dep.tag[0]" for i in (-1, 1)),
    *(f"head.tag[0] dep.tag[0] dep.word[{i}]" for i in (-1, 1)),
    "head.word[0] dep.word[-1]",
    "head.tag[0] between.tag[0] dep.tag[0]",
]
_SIBLINGS = [
    "head.tag[0] sibling.tag[0] dep.tag[0]",
    "sibling.tag[0] dep.tag[0]",
    "sibling.word[0] dep.tag[0]",
    "sibling.tag[0] dep.word[0]",
    "head.word[0] sibling.tag[0] dep.tag[0]",
    "sibling.tag[0] dep.tag[-1] dep.tag[0]",
    "sibling.tag[0] dep.tag[0] dep.tag[1]",
]
_LABELS = [
    "head.tag[0] dep.tag[0]",
    "head.word[0]",
    "dep.word[0]",
    "head.word[0] dep.tag[0]",
    "head.tag[0] dep.word[0]",
    "head.ending[0] head.tag[0]",
    "dep.ending[0] dep.tag[0]",
    *(f"head.tag[0] dep.tag[0] dep.tag[{i}]" for i in (-1, 1)),
    *(f"head.tag[0] head.tag[{i}] dep.tag[0]" for i in (-1, 1)),
    *(f"head.tag[0] {role}.word[0]" for role in ("leftmost", "rightmost")),
    "head.tag[0] dep.tag[0] leftmost.tag[0] rightmost.tag[0]",
    "grandparent.tag[0] head.tag[0] dep.tag[0]",
]
_CLUSTERS = [
    "head.cluster6[0] dep.cluster6[0]",
    "head.cluster[0] dep.tag[0]",
    "head.tag[0] dep.cluster[0]",
]


def parser_model(task: Task) -> Settings:
    ending = "suffix1" if task.chinese else "suffix3"
    # Without a tagger, the end of a word is the best hint of its class.
    tag = "tag" if task.tagged else "suffix1" if task.chinese else "suffix2"

    def spelled(templates: list[str]) -> list[str]:
        return [t.replace("ending[", f"{ending}[").replace("tag[", f"{tag}[") for t in templates]

    clusters = _CLUSTERS if task.clusters else []
    return {
        "@architectures": "spacy_joint_crf.TreeCRF.v1",
        "mode": "joint",
        "arc_templates": spelled(_ARCS + clusters),
        "sibling_templates": spelled(_SIBLINGS),
        "label_templates": spelled(_LABELS + clusters),
        "tok2vec": _network(task),
    }


def _network(task: Task) -> Settings:
    words = ["word[0]"]
    words += ["lex_place[0] lex_tag[0]"] * task.lexicon + ["cluster6[0]"] * task.clusters
    tags = [["tag[0]"]] if task.tagged else []
    if task.chinese:
        # The first and the last character start from the same vectors, so they are not summed.
        inputs = [[*words, "length[0] type[0]"], ["prefix1[0]"], ["suffix1[0]"], *tags]
        return bilstm(inputs, 32, 192, depth=2, learn_rate=0.05, rarity=3.0, dropout_scale=0.8)
    spelling = [*numbered("suffix", 2, 3), "prefix3[0]", "brief_shape[0]"]
    return bilstm([words + spelling, *tags], 64, 192, depth=2)
