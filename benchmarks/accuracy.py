"""`python -m benchmarks.accuracy CORPORA`: test scores beside spaCy's and CRFsuite's."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import spacy
import typer
from rich.console import Console
from typer import Argument, Option

from spacy_joint_crf.evaluation.predictions import predict
from spacy_joint_crf.evaluation.report import report_layer
from spacy_joint_crf.evaluation.tables import interval, make_table, percent
from spacy_joint_crf.evaluation.tallies import Seen, Tally, count, find_seen

from .corpora import LANGUAGES, converted, read_docs
from .training import Run

SYSTEMS = "spacy,crfsuite,discrete,neural,joint,discrete+meta,joint+vectors,joint+vectors+meta"
COMPONENTS = {
    "words": "segmenter",
    "tags": "tagger",
    "entities": "ner",
    "uas": "parser",
    "las": "parser",
}
# Each system, and what it should beat.
RIVALS = [
    ("joint", "discrete"),
    ("joint", "neural"),
    ("discrete+meta", "discrete"),
    ("joint+vectors+meta", "joint+vectors"),
]


class Row(NamedTuple):
    name: str
    corpus: str
    layer: str
    pipeline: str  # ours
    is_small: bool = True
    sentences: int = 0


ROWS = [
    Row("pku-words", "pku", "words", "segmenter", is_small=False),
    Row("gsd-words", "gsd", "words", "segmenter"),
    # With a tagger beside it, Chinese NER labels the corpus's words. It reads no tags.
    Row("gsd-tags", "gsd", "tags", "tagger,ner"),
    Row("ewt-tags", "ewt", "tags", "tagger", is_small=False),
    Row("gsd-entities", "gsd", "entities", "tagger,ner"),
    Row("msra-entities", "msra", "entities", "ner", is_small=False),
    Row("resume-entities", "resume", "entities", "ner"),
    Row("weibo-entities", "weibo", "entities", "ner"),
    Row("btc-entities", "btc", "entities", "ner"),
    Row("msra200-entities", "msra", "entities", "ner", sentences=200),
    *(
        Row(f"{corpus}-parser-{layer}", corpus, layer, "tagger,parser", is_small=corpus == "gsd")
        for corpus in ("gsd", "ewt")
        for layer in ("tags", "uas", "las")
    ),
]


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
    rows: Annotated[str, Option(help="Only these, such as gsd-tags,weibo-entities.")] = "",
    systems: Annotated[str, Option(help="The columns.")] = SYSTEMS,
    seeds: Annotated[int, Option(min=1, help="Runs to pool on a small corpus.")] = 3,
) -> None:
    """Train what is not trained yet, and print the tables. All of it takes a day on one core."""
    names, columns = [row.name for row in ROWS], systems.split(",")
    if not set(rows.split(",")) <= {"", *names} or not set(columns) <= set(SYSTEMS.split(",")):
        raise typer.BadParameter(f"the rows are {','.join(names)}, and the systems {SYSTEMS}")
    reports = {
        row.name: _report(corpora, row, columns, seeds)
        for row in ROWS
        if not rows or row.name in rows.split(",")
    }
    console = Console(width=160)
    for title, key in {"Test scores": "f", "Recall of what training lacks": "oov_recall"}.items():
        cells = [
            [name, *(percent(report["scores"].get(system, {}).get(key)) for system in columns)]
            for name, report in reports.items()
        ]
        console.print(make_table(title, ["", *columns], cells))
    leads = [
        [name, lead["pipeline"], lead["baseline"], percent(lead["f"], "+"), interval(lead)]
        for name, report in reports.items()
        for lead in report["differences"]
        if (lead["pipeline"], lead["baseline"]) in RIVALS
    ]
    console.print(make_table("Leads", ["", "System", "Minus", "F", "Interval"], leads, names=3))


def _report(source: Path, row: Row, systems: list[str], seeds: int) -> dict[str, Any]:
    tallies = {}
    for system in sorted(systems, key=SYSTEMS.split(",").index):
        if runs := [layers[row.layer] for layers in _runs(source, row, system, seeds)]:
            tallies[system] = Tally(
                np.sum([run.sentences for run in runs], 0).tolist(),
                unseen=sum(run.unseen for run in runs),
                unseen_found=sum(run.unseen_found for run in runs),
            )
    return (
        report_layer(tallies, samples=2000, seed=0)
        if tallies
        else {"scores": {}, "differences": []}
    )


def _runs(source: Path, row: Row, system: str, seeds: int) -> Iterator[dict[str, Tally]]:
    """The tallies of each seed, or none if the system cannot do the task."""
    data, component = converted(source, row.corpus), COMPONENTS[row.layer]
    parses = "parser" in row.pipeline
    if system == "crfsuite":
        from .crfsuite import predictions

        if not (parses or row.sentences):
            examples = predictions(data, LANGUAGES[row.corpus], component)
            yield count(examples, _seen(source, row.corpus, row.sentences))
    elif (system, component) != ("spacy", "segmenter"):
        pipeline = component if system == "spacy" and not parses else row.pipeline
        for seed in range(seeds if row.is_small else 1):
            yield _test(source, Run(row.corpus, pipeline, system, seed, row.sentences))


@cache
def _test(source: Path, run: Run) -> dict[str, Tally]:
    nlp = spacy.load(run.pipeline(source))
    docs = read_docs(converted(source, run.corpus) / "test.spacy", nlp)
    examples = predict(nlp, docs, run.components != "segmenter")
    return count(examples, _seen(source, run.corpus, run.sentences))


@cache
def _seen(source: Path, corpus: str, sentences: int) -> Seen:
    train = read_docs(converted(source, corpus) / "train.spacy", spacy.blank(LANGUAGES[corpus]))
    return find_seen(train[: sentences or None])


if __name__ == "__main__":
    typer.run(main)
