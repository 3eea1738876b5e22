"""CRFsuite as a peer: the paper's templates without tags, and 150 iterations of L-BFGS."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.iob_utils import biluo_tags_to_spans, doc_to_biluo_tags

from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import string_units
from spacy_joint_crf.presets.paper import paper_model
from spacy_joint_crf.presets.task import Task
from spacy_joint_crf.training.reader import bare_copy

from .corpora import read_docs


def predictions(data: Path, lang: str, component: str) -> Iterator[Example]:
    """Train on a corpus, and annotate its test part."""
    nlp = spacy.blank(lang)
    train, test = (read_docs(data / f"{part}.spacy", nlp) for part in ("train", "test"))
    on_characters = component == "segmenter" or all(len(token) == 1 for token in train[0])
    task = Task("segmenter" if on_characters else component, lang == "zh")
    featurizer = Featurizer([t for t in paper_model(task)["node_templates"] if "tag[" not in t])

    def features(doc: Doc) -> list[list[str]]:
        words = [token.text for token in doc]
        units = string_units(list("".join(words)) if component == "segmenter" else words)
        return [list(map(hex, keys)) for keys in featurizer(units).T.tolist()]

    trainer = pycrfsuite.Trainer("lbfgs", {"max_iterations": 150, "c2": 0.1}, verbose=False)
    for doc in train:
        trainer.append(features(doc), _labels(doc, component))
    with TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger = pycrfsuite.Tagger()
        tagger.open(f"{folder}/model")
        for doc in test:
            yield Example(_annotate(doc, tagger.tag(features(doc)), component), doc)


def _labels(doc: Doc, component: str) -> list[str]:
    if component == "segmenter":
        return [c for t in doc for c in ("S" if len(t) == 1 else f"B{'M' * (len(t) - 2)}E")]
    return [token.tag_ for token in doc] if component == "tagger" else doc_to_biluo_tags(doc)


def _annotate(gold: Doc, labels: Sequence[str], component: str) -> Doc:
    if component == "segmenter":
        text = "".join(token.text for token in gold)
        starts = [i for i, label in enumerate(labels) if i == 0 or label in "BS"]
        return Doc(gold.vocab, [text[a:b] for a, b in pairwise([*starts, len(text)])])
    doc = bare_copy(gold)
    if component == "tagger":
        for token, label in zip(doc, labels, strict=True):
            token.tag_ = label
        return doc
    # CRFsuite has no constraints, so mend its labels: an entity runs while its type does.
    iob = [label.replace("L-", "I-", 1).replace("U-", "B-", 1) for label in labels]
    doc.ents = biluo_tags_to_spans(doc, spacy.training.iob_to_biluo(iob))
    return doc
