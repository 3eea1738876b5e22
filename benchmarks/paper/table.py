"""The results beside the paper's own figures."""

from collections.abc import Mapping
from typing import Any

from rich.table import Table

from spacy_joint_crf.evaluation.tables import interval, make_table, percent

from .experiments import EXPERIMENTS, MODES


def results_table(reports: Mapping[str, dict[str, Any]]) -> Table:
    rows = []
    for name, report in reports.items():
        experiment = EXPERIMENTS[name]
        task = f"{experiment.lang} {experiment.layer}"
        scores = [percent(scores["f"]) for scores in report["scores"].values()]
        # The differences are neural - discrete, joint - discrete and joint - neural.
        gains = [f"{percent(d['f'], '+')} ({interval(d)})" for d in report["differences"][1:]]
        rows.append([task, report["corpus"], *scores, *gains])
        *others, joint = experiment.paper_scores
        scores = [f"{score:.2f}" for score in experiment.paper_scores]
        gains = [f"{joint - other:+.2f}" for other in others]
        rows.append(["", f"paper: {experiment.paper_corpus}", *scores, *gains])
    header = ["Task", "Corpus", *map(str.title, MODES), "Joint - discrete", "Joint - neural"]
    title = "Test F1 (accuracy for tags), with 95% paired bootstrap intervals"
    return make_table(title, header, rows, names=2)
