"""`python -m benchmarks.parsers CORPORA`: test scores on gold tokens and from raw text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import spacy
import typer
from rich.console import Console
from spacy.tokens import Doc
from spacy.training import Example
from typer import Argument

from spacy_joint_crf.evaluation.predictions import predict
from spacy_joint_crf.evaluation.tables import make_table
from spacy_joint_crf.pipeline.scorers import score_trees

from .corpora import converted, read_docs
from .training import Run


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
) -> None:
    """Train what is not trained yet, and print UAS and LAS."""
    segmenter = spacy.load(Run("gsd", "segmenter").pipeline(corpora))
    lines = []
    for corpus in ("gsd", "ewt"):
        for mode in ("discrete", "neural", "joint"):
            nlp = spacy.load(Run(corpus, "tagger,parser", mode).pipeline(corpora))
            gold = read_docs(converted(corpora, corpus) / "test.spacy", nlp)
            tokenizer = segmenter.tokenizer if corpus == "gsd" else nlp.tokenizer
            docs = (Doc(nlp.vocab).from_bytes(tokenizer(doc.text).to_bytes()) for doc in gold)
            on_gold = predict(nlp, gold, gold_tokens=True)
            from_raw = map(Example, nlp.pipe(docs), gold, strict=True)
            lines.append([corpus, mode, _scores(on_gold), _scores(from_raw)])
    Console().print(make_table("UAS / LAS", ["", "", "Gold tokens", "Raw text"], lines))


def _scores(examples: Iterable[Example]) -> str:
    scores = score_trees(examples)
    return f"{100 * scores['dep_uas']:.2f} / {100 * scores['dep_las']:.2f}"


if __name__ == "__main__":
    typer.run(main)
