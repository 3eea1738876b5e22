"""What a preset is asked for."""

from dataclasses import dataclass
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Task:
    component: str  # segmenter, tagger, ner or parser
    chinese: bool
    characters: bool = False  # the tokens are single characters
    tagged: bool = True  # a tagger comes first, so the parser may read tags
    adapted: bool = False  # it goes on from a trained model, with little data
    # The outside knowledge that the model will be given:
    lexicon: bool = False
    gazetteer: bool = False
    clusters: bool = False
    vectors: bool = False
    variety: bool = False
    meta: bool = False  # which needs no templates of its own


def around(attribute: str, first: int, last: int, size: int = 1) -> list[str]:
    """Templates for every run of `size` values of an attribute between two offsets."""
    return [
        " ".join(f"{attribute}[{offset}]" for offset in range(start, start + size))
        for start in range(first, last - size + 2)
    ]


def numbered(attribute: str, first: int, last: int, offset: int = 0) -> list[str]:
    """Templates such as prefix1[0] to prefix3[0]."""
    return [f"{attribute}{k}[{offset}]" for k in range(first, last + 1)]


def chain_crf(nodes: list[str], edges: list[str], tok2vec: Settings, **options: Any) -> Settings:
    return {
        "@architectures": "spacy_joint_crf.ChainCRF.v1",
        "mode": "joint",
        **options,
        "node_templates": nodes,
        "edge_templates": edges,
        "tok2vec": tok2vec,
    }


def bilstm(inputs: list[list[str]], input_width: int, width: int, **options: Any) -> Settings:
    return {
        "@architectures": "spacy_joint_crf.BiLSTM.v1",
        "inputs": inputs,
        "input_width": input_width,
        "width": width,
        **options,
    }
