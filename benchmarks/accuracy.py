"""`python -m benchmarks.accuracy CORPORA`: test scores beside spaCy's and CRFsuite's."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import spacy
import typer
from rich.console import Console
from spacy.training import Example
from typer import Argument, Option

from spacy_joint_crf.evaluation.predictions import predict
from spacy_joint_crf.evaluation.tables import make_table
from spacy_joint_crf.pipeline.parser_gold import score_trees
from spacy_joint_crf.pipeline.scorers import score_entities, score_tags, score_words

from .corpora import LANGUAGES, converted, read_docs
from .training import Run

SYSTEMS = "spacy,crfsuite,discrete,neural,joint,discrete+meta,joint+vectors,joint+vectors+meta"
SCORES = {
    "segmenter": (score_words, "token_f"),
    "tagger": (score_tags, "tag_acc"),
    "ner": (score_entities, "ents_f"),
    "parser": (score_trees, "dep_las"),
}


class Row(NamedTuple):
    corpus: str
    component: str
    pipeline: str  # ours
    is_small: bool = True
    sentences: int = 0

    @property
    def name(self) -> str:
        return f"{self.corpus}{self.sentences or ''}-{self.component}"


ROWS = [
    Row("pku", "segmenter", "segmenter", is_small=False),
    Row("gsd", "segmenter", "segmenter"),
    # With a tagger beside it, Chinese NER labels the corpus's words. It reads no tags.
    Row("gsd", "tagger", "tagger,ner"),
    Row("ewt", "tagger", "tagger", is_small=False),
    Row("gsd", "ner", "tagger,ner"),
    Row("msra", "ner", "ner", is_small=False),
    Row("resume", "ner", "ner"),
    Row("weibo", "ner", "ner"),
    Row("btc", "ner", "ner"),
    Row("msra", "ner", "ner", sentences=200),
    Row("gsd", "parser", "tagger,parser"),
    Row("ewt", "parser", "tagger,parser", is_small=False),
]


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
    rows: Annotated[str, Option(help="Only these, such as gsd-tagger,weibo-ner.")] = "",
    systems: Annotated[str, Option(help="The columns.")] = SYSTEMS,
    seeds: Annotated[int, Option(min=1, help="Runs to average on a small corpus.")] = 3,
) -> None:
    """Train what is not trained yet, and print the table. All of it takes a day on one core."""
    names = [row.name for row in ROWS]
    if not set(rows.split(",")) <= {"", *names} or not set(systems.split(",")) <= set(
        SYSTEMS.split(",")
    ):
        raise typer.BadParameter(f"the rows are {','.join(names)}, and the systems {SYSTEMS}")
    cells = [
        [row.name, *(_cell(corpora, row, system, seeds) for system in systems.split(","))]
        for row in ROWS
        if not rows or row.name in rows.split(",")
    ]
    Console().print(make_table("Test scores", ["", *systems.split(",")], cells))


def _cell(source: Path, row: Row, system: str, seeds: int) -> str:
    data, lang = converted(source, row.corpus), LANGUAGES[row.corpus]
    if (system, row.component) in [("spacy", "segmenter"), ("crfsuite", "parser")]:
        return "-"
    if system == "crfsuite":
        from .crfsuite import predictions

        return (
            "-" if row.sentences else f"{_score(row, predictions(data, lang, row.component)):.2f}"
        )
    pipeline = row.component if system == "spacy" and row.component != "parser" else row.pipeline
    scores = []
    for seed in range(seeds if row.is_small else 1):
        nlp = spacy.load(Run(row.corpus, pipeline, system, seed, row.sentences).pipeline(source))
        gold = read_docs(data / "test.spacy", nlp)
        scores.append(_score(row, predict(nlp, gold, gold_tokens=row.component != "segmenter")))
    return f"{mean(scores):.2f}"


def _score(row: Row, examples: Iterable[Example]) -> float:
    scorer, key = SCORES[row.component]
    return 100 * scorer(examples)[key]


if __name__ == "__main__":
    typer.run(main)
