"""The component factories. Chinese pipelines get the same ones with Chinese defaults.

Every `Language` loads this file, so each factory imports its component, and numba, when called.
"""

from collections.abc import Callable
from typing import Any

from spacy.lang.zh import Chinese
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from thinc.api import Model

from ..presets.default import default_model
from ..presets.task import Task
from . import extensions  # noqa: F401

_CHAIN = {"loss": "softmax-margin", "margin": 1.0, "confidence": False}


def _factory(
    component: str, defaults: dict[str, Any], **meta: Any
) -> Callable[[Callable], Callable]:
    def register(make: Callable) -> Callable:
        for language in (Language, Chinese):
            chinese = language is Chinese or component == "segmenter"
            config = {**defaults, "model": default_model(Task(component, chinese))}
            language.factory(f"joint_crf_{component}", default_config=config, func=make, **meta)
        return make

    return register


def _scorer(name: str) -> dict[str, Any]:
    return {"scorer": {"@scorers": f"spacy_joint_crf.{name}.v1"}}


@_factory(
    "segmenter",
    _CHAIN,
    assigns=["token.is_sent_start", "doc.sents"],
    default_score_weights={"token_f": 1.0, "token_p": 0.0, "token_r": 0.0},
)
def make_segmenter(
    nlp: Language, name: str, model: Model, loss: str, margin: float, confidence: bool
) -> TrainablePipe:
    from .segmenter import NEEDS_TOKENIZER, Segmenter
    from .tokenizer import Tokenizer

    if not isinstance(nlp.tokenizer, Tokenizer):
        raise ValueError(NEEDS_TOKENIZER.format(name=name))
    if any(node.name.endswith("listener") for node in model.walk()):
        raise ValueError(
            f"The component '{name}' cannot listen to a tok2vec component, which runs only after "
            "the words are found. Give it a Tok2Vec of its own."
        )
    return Segmenter(nlp.vocab, model, name, loss=loss, margin=margin, confidence=confidence)


@_factory(
    "tagger",
    {**_CHAIN, "overwrite": False, "neg_prefix": "!", **_scorer("TagScorer")},
    assigns=["token.tag", "token.pos"],
    default_score_weights={"tag_acc": 1.0, "pos_acc": 0.0},
)
def make_tagger(
    nlp: Language,
    name: str,
    model: Model,
    loss: str,
    margin: float,
    confidence: bool,
    overwrite: bool,
    neg_prefix: str,
    scorer: Callable | None,
) -> TrainablePipe:
    from .tagger import Tagger

    options = {"loss": loss, "margin": margin, "confidence": confidence, "scorer": scorer}
    return Tagger(nlp.vocab, model, name, overwrite=overwrite, neg_prefix=neg_prefix, **options)


@_factory(
    "ner",
    {
        **_CHAIN,
        "incorrect_spans_key": None,
        "miss_margin": 2.0,
        "candidates": None,
        **_scorer("EntityScorer"),
    },
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(
    nlp: Language,
    name: str,
    model: Model,
    loss: str,
    margin: float,
    confidence: bool,
    incorrect_spans_key: str | None,
    miss_margin: float,
    candidates: float | None,
    scorer: Callable | None,
) -> TrainablePipe:
    from .ner import EntityRecognizer

    options = {"loss": loss, "margin": margin, "confidence": confidence, "scorer": scorer}
    return EntityRecognizer(
        nlp.vocab,
        model,
        name,
        incorrect_spans_key=incorrect_spans_key,
        miss_margin=miss_margin,
        candidates=candidates,
        text_rules=nlp.lang == "zh",
        **options,
    )


@_factory(
    "parser",
    {
        "margin": 1.0,
        "max_length": 160,
        "first_tags": 0.5,
        "confidence": False,
        **_scorer("TreeScorer"),
    },
    assigns=["token.dep", "token.head", "token.is_sent_start", "doc.sents"],
    default_score_weights={
        "dep_uas": 0.0,
        "dep_las": 1.0,
        "dep_las_per_type": None,
        **dict.fromkeys(["sents_p", "sents_r", "sents_f"]),
    },
)
def make_parser(
    nlp: Language,
    name: str,
    model: Model,
    margin: float,
    max_length: int,
    first_tags: float,
    confidence: bool,
    scorer: Callable | None,
) -> TrainablePipe:
    from .parser import Parser

    options: dict[str, Any] = {"margin": margin, "confidence": confidence, "scorer": scorer}
    return Parser(nlp.vocab, model, name, max_length=max_length, first_tags=first_tags, **options)
