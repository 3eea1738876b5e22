"""Trained pipelines, ours and spaCy's. Each is trained once, in a process of one thread."""

import os
import resource
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import srsly
from spacy.cli.init_config import init_config

from spacy_joint_crf.training.config import make_config

from .corpora import LANGUAGES, WORK, converted, run_spacy
from .raw import raw_text


@dataclass(frozen=True)
class Run:
    corpus: str
    components: str  # as for `init-config --pipeline`
    system: str = "joint"  # "spacy", or a mode and then perhaps "+vectors", "+meta" or both
    seed: int = 0
    sentences: int = 0  # how many to train on, if not all

    @property
    def folder(self) -> Path:
        size = f"-{self.sentences}" if self.sentences else ""
        return WORK / f"{self.corpus}{size}-{self.components}-{self.system}-{self.seed}"

    @property
    def is_trained(self) -> bool:
        return (self.folder / "cost.json").exists()

    @property
    def seconds(self) -> float:
        """The CPU time of `spacy train`, from its start to its own stop."""
        return srsly.read_json(self.folder / "cost.json")["seconds"]

    def pipeline(self, source: Path) -> Path:
        if not self.is_trained:
            self._train(converted(source, self.corpus), source)
        return self.folder / "model-best"

    def _train(self, data: Path, source: Path) -> None:
        lang, components = LANGUAGES[self.corpus], self.components.split(",")
        if self.system == "spacy":
            config = init_config(lang=lang, pipeline=components, silent=True)
            for part in ("train", "dev"):
                config["corpora"][part] = {
                    "@readers": "spacy_joint_crf.Corpus.v1",
                    "path": f"${{paths.{part}}}",
                    "gold_tokens": True,
                }
        else:
            mode = self.system.partition("+")[0]
            config = make_config(lang, components, mode, resources=self._resources(source))
        config["system"]["seed"] = self.seed
        config["corpora"]["train"]["limit"] = self.sentences
        config["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v3"}
        self.folder.mkdir(parents=True, exist_ok=True)
        config.to_disk(self.folder / "config.cfg", interpolate=False)
        os.environ["OMP_NUM_THREADS"] = "1"
        before = _children_seconds()
        paths = ["--paths.train", data / "train.spacy", "--paths.dev", data / "dev.spacy"]
        run_spacy("train", self.folder / "config.cfg", "--output", self.folder, *paths)
        srsly.write_json(self.folder / "cost.json", {"seconds": _children_seconds() - before})

    def _resources(self, source: Path) -> Path | None:
        lang = LANGUAGES[self.corpus]
        vectors = pretrained(source, lang) if "+vectors" in self.system else None
        if not self.system.endswith("+meta"):
            return vectors
        base = replace(self, system=self.system.removesuffix("+meta")).pipeline(source)
        # The base knows its training text by heart, which would make the counts look too reliable.
        raw, folder = raw_text(source, lang, without=self.corpus), self.folder / "meta"
        if lang == "zh" and "tagger" in self.components:
            raw = _in_words(source, raw)
        run_spacy("joint-crf", "meta", base, raw, folder, "--force")
        if vectors:
            shutil.copytree(vectors, folder, dirs_exist_ok=True)
        return folder


def pretrained(source: Path, lang: str) -> Path:
    folder = WORK / f"resources-{lang}"
    if not folder.exists():
        words = ["--pipeline", Run("gsd", "segmenter").pipeline(source)] if lang == "zh" else []
        run_spacy("joint-crf", "pretrain", raw_text(source, lang), folder, "--lang", lang, *words)
    return folder


def _in_words(source: Path, raw: Path) -> Path:
    """The Chinese text with spaces between its words, for pipelines that have no segmenter."""
    if not (path := raw.with_suffix(".words.txt")).exists():
        segmenter = Run("gsd", "segmenter").pipeline(source)
        run_spacy("joint-crf", "annotate", segmenter, raw, "--format", "words", "--output", path)
    return path


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
