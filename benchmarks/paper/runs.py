"""The steps of one experiment. A step that finished with the same inputs is skipped."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import spacy
import srsly
import typer
from spacy.cli import app as spacy_app
from spacy.tokens import Doc
from weasel.util import get_checksum

from spacy_joint_crf.cli import app
from spacy_joint_crf.corpus import docbin, files, parts, readers
from spacy_joint_crf.training.config import make_config

from .experiments import COMPONENTS, EXPERIMENTS, MODES, PARTS, Corpus

_TAGGER = "joint_crf_tagger"
_EMBEDDING_WIDTH = 50  # Table 5


def run_experiment(name: str, corpus: Corpus, raw: Sequence[Path]) -> None:
    """Train the three models, and save `compare`'s report on the experiment's layer."""
    experiment = EXPERIMENTS[name]
    data, work, metrics = (Path(top, "paper", name) for top in ("corpus", "training", "metrics"))
    train, dev, test = (data / f"{part}.spacy" for part in PARTS)
    _step(data, corpus.files, repr(corpus), partial(_convert, corpus, experiment.lang, data))

    resources, texts = work / "resources", [data / "train.txt", *raw]
    options = ["--lang", experiment.lang, "--width", _EMBEDDING_WIDTH, "--force"]
    _command(resources, texts, "pretrain", *texts, resources, *options)

    # As in the paper, one tagger serves all three NER models.
    tagger = work.with_name(f"{experiment.lang}_tags") / "joint" / "model-best"
    taggers = [tagger] if experiment.layer == "entities" else []
    for mode in MODES:
        config = work / f"{mode}.cfg"
        _write_config(config, experiment.lang, experiment.layer, mode, resources, taggers)
        options = ["--output", work / mode, "--paths.train", train, "--paths.dev", dev]
        inputs = [config, train, dev, resources, *taggers]
        _command(work / mode / "model-best", inputs, "train", config, *options)

    models = [work / mode / "model-best" for mode in MODES]
    options = ["--train", train, "--output", metrics, "--no-labels"]
    _command(metrics, [test, *models], "compare", test, *models, *options)
    scores: Any = srsly.read_json(metrics / "scores.json")
    report = {**scores["layers"][experiment.layer], "corpus": corpus.name, "trial": _overrides()}
    srsly.write_json(metrics.with_suffix(".json"), report)


def saved_reports() -> dict[str, dict[str, Any]]:
    """Those of the finished experiments, from this run or an earlier one of the same length."""
    paths = {name: Path("metrics/paper", f"{name}.json") for name in EXPERIMENTS}
    reports: dict[str, Any] = {n: srsly.read_json(p) for n, p in paths.items() if p.exists()}
    return {name: report for name, report in reports.items() if report["trial"] == _overrides()}


def _overrides() -> str:
    """A short trial must not pass for the real run."""
    return os.environ.get("SPACY_CONFIG_OVERRIDES", "")


def _convert(corpus: Corpus, lang: str, folder: Path) -> None:
    nlp = spacy.blank(lang)

    def read(paths: list[Path], member: str | None = None) -> Sequence[Doc]:
        listed = [file for path in paths for file in files.list_files(path)]
        return [doc for file in listed for doc in readers.read_file(file, nlp, member=member)[0]]

    train, dev, test = read(corpus.train, corpus.member), read(corpus.dev), read(corpus.test)
    if corpus.dev:
        rest, dev = parts.split(dev, [corpus.dev_share])
        train = [*train, *rest]
    else:
        train, dev = parts.split(train, [0.1])
    if not train or not dev:
        raise ValueError(f"{corpus.name} has too few texts to split")
    paths = [folder / f"{part}.spacy" for part in PARTS]
    docbin.write_docbins(dict(zip(paths, (train, dev, test), strict=True)))
    (folder / "train.txt").write_text("".join(f"{doc.text}\n" for doc in train), "utf8")


def _write_config(
    path: Path, lang: str, layer: str, mode: str, resources: Path, taggers: Sequence[Path]
) -> None:
    components = ["tagger"] * len(taggers) + [COMPONENTS[layer]]
    config = make_config(lang, components, mode, "paper", resources)
    for tagger in taggers:
        config["components"][_TAGGER] = {"source": str(tagger)}
        del config["initialize"]["components"][_TAGGER]
        config["training"] |= {"frozen_components": [_TAGGER], "annotating_components": [_TAGGER]}
        config["training"]["score_weights"] |= {"tag_acc": None, "pos_acc": None, "ents_f": 1.0}
    config.to_disk(path, interpolate=False)


def _command(output: Path, inputs: Sequence[Path], *arguments: object) -> None:
    """`spacy train` or a command of ours, as a step. One process runs all, to load PyTorch once."""
    words = list(map(str, arguments))
    trains = words[0] == "train"

    def run() -> None:
        if status := (spacy_app if trains else app)(words, standalone_mode=False):
            sys.exit(status)

    _step(output, inputs, [*words, _overrides() if trains else ""], run)


def _step(output: Path, inputs: Sequence[Path], settings: object, run: Callable[[], None]) -> None:
    stamp = output.with_name(f"{output.name}.done")
    state = srsly.json_dumps([settings, [get_checksum(path) for path in inputs]])
    if output.exists() and stamp.exists() and stamp.read_text("utf8") == state:
        typer.echo(f"Skipping {output}: nothing has changed")
        return
    typer.secho(f"Making {output}", bold=True)
    stamp.unlink(missing_ok=True)
    run()
    stamp.write_text(state, "utf8")
