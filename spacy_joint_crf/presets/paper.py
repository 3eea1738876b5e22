"""The models of Yang, Teng, Zhang and Zhang (2016), "Combining Discrete and Neural Features for
Sequence Labeling": the templates of its Tables 1 to 4, and the sizes of its Table 5."""

from .task import Settings, Task, around, bilstm, chain_crf, numbered

DROPOUT = 0.25
LEARN_RATE = 0.01
L2 = 1e-8

SEGMENTATION = [
    *around("char", -2, 2),
    *around("char", -2, 2, 2),
    "char[-1] char[1]",
    "char[0] char[2]",
    "repeat2[0]",
    "repeat1[1]",
    "char[-1] char[0] char[1]",
    "type[0]",
    *around("type", -1, 1, 3),
    *around("type", -2, 2, 5),
]
_TAGGING = [*around("word", -2, 2), *around("word", -1, 1, 2), "word[-1] word[1]"]
ENGLISH_TAGGING = [*_TAGGING, *numbered("prefix", 1, 5), *numbered("suffix", 1, 5)]
CHINESE_TAGGING = [*_TAGGING, *numbered("prefix", 1, 3), *numbered("suffix", 1, 3), "length[0]"]
_TAGS = ["tag[0]", *around("tag", -1, 1, 2), *around("tag", -1, 1, 3), "tag[0] word[0]"]
ENGLISH_NER = [
    *around("word", -1, 1),
    *around("word", -2, 2, 2),
    *around("shape", -1, 1),
    *around("shape", -1, 1, 2),
    *around("capital", -1, 1),
    *(f"capital[{i}] word[{j}]" for i in (-1, 0, 1) for j in (-1, 0, 1)),
    *around("connect", -1, 1),
    *(f"capital[{i}] connect[0]" for i in (-1, 0, 1)),
    *around("cluster", -1, 1),
    *around("cluster", -1, 1, 2),
    *(template for offset in (0, 1) for template in numbered("prefix", 1, 4, offset)),
    *(template for offset in (-1, 0) for template in numbered("suffix", 1, 4, offset)),
    *_TAGS,
]
CHINESE_NER = [
    *_TAGS,
    *around("word", -1, 1),
    *around("word", -1, 1, 2),
    *(template for offset in (-1, 0) for template in numbered("prefix", 1, 4, offset)),
    *(template for offset in (-1, 0) for template in numbered("suffix", 1, 4, offset)),
    *numbered("radical", 0, 4),
    "cluster[0]",
]

# The node templates, and those of them that have few enough values to feed the transitions.
_TEMPLATES = {
    ("segmenter", True): (SEGMENTATION, ["type[0]", "type[-1] type[0] type[1]"]),
    ("tagger", True): (CHINESE_TAGGING, ["length[0]"]),
    ("tagger", False): (ENGLISH_TAGGING, []),
    ("ner", True): (CHINESE_NER, ["tag[0]"]),
    ("ner", False): (ENGLISH_NER, ["capital[0]", "connect[0]", "tag[0]"]),
}
# spaCy fills in what a model's config leaves out from the default model, so all is spelled out.
_PLAIN = {"learn_rate": LEARN_RATE, "rarity": 0.0, "prune": 0.0, "dropout_scale": 1.0}


def paper_loss(component: str) -> Settings:
    """Max-margin, with the same cost for every wrong label."""
    loss = {"loss": "max-margin", "margin": 0.2}
    return loss | ({"miss_margin": 0.0} if component == "ner" else {})


def paper_model(task: Task) -> Settings:
    nodes, edges = _TEMPLATES[task.component, task.chinese]
    if task.component == "segmenter":
        network = bilstm([["char[0]"], ["char[-1] char[0]"]], 50, 100, window=2, **_PLAIN)
    else:
        inputs = [["word[0]"], ["tag[0]"]] if task.component == "ner" else [["word[0]"]]
        characters = bilstm([["form[0]"]], 30, 60, **_PLAIN)
        network = bilstm(inputs, 50, 100, window=2, **_PLAIN, characters=characters)
    return chain_crf(nodes, edges, network, solo=0.0, **_PLAIN)
