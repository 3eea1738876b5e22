"""`python -m benchmarks.speed CORPORA`: speed and size, as ratios to a peer in the same run."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import regex
import spacy
import typer
from rich.console import Console
from spacy.language import Language
from typer import Argument, Option

from spacy_joint_crf.evaluation.tables import make_table
from spacy_joint_crf.features.lexicon import Lexicon
from spacy_joint_crf.pipeline.user_words import as_entries
from spacy_joint_crf.textfiles import read_lines
from spacy_joint_crf.training.reader import bare_copy

from .corpora import WORK, converted, read_docs
from .raw import wikipedia
from .timing import (
    Job,
    each,
    exhaust,
    in_new_process,
    least_seconds,
    peak_bytes,
    race,
    resident_bytes,
    timed_size,
)
from .training import Run

PEER = "zh_core_web_sm"
SEGMENTER = "joint_crf_segmenter"
Line = tuple[str, str, str, str]  # what, ours, the peer's, the ratio


@dataclass
class Bench:
    source: Path
    demo: Path

    @cached_property
    def ours(self) -> Language:
        return spacy.load(self.demo)

    @cached_property
    def peer(self) -> Language:
        return spacy.load(PEER, exclude="parser")

    @cached_property
    def paragraphs(self) -> Iterator[str]:
        """Wikipedia, which nothing here was trained on. Each race takes text not used before."""
        return (line for line in read_lines(wikipedia(self.source, "zh")) if line)

    def sentences(self, n: int) -> list[str]:
        pieces = (s for line in self.paragraphs for s in regex.findall("[^。]+。?", line))
        return list(islice(pieces, n))

    def test_texts(self, corpus: str) -> list[str]:
        docs = read_docs(converted(self.source, corpus) / "test.spacy", spacy.blank("zh"))
        return [doc.text for doc in docs]

    def pipelines(self) -> Iterator[Line]:
        """The demo pipeline and its tokenizer against zh_core_web_sm without its parser."""
        pipe = [lambda texts, nlp=nlp: exhaust(nlp.pipe(texts)) for nlp in (self.ours, self.peer)]
        call = [each(self.ours), each(self.peer)]
        tokenize = [each(self.ours.make_doc), each(self.peer.make_doc)]
        yield _rates("nlp.pipe, sentences", pipe, self.sentences(3000))
        yield _rates("nlp(text), sentences", call, self.sentences(1200))
        yield _rates("Tokenizer, sentences", tokenize, self.sentences(6000))
        yield _rates("nlp(text), queries", call, [text[:8] for text in self.sentences(1200)])
        yield _rates("nlp.pipe, paragraphs", pipe, list(islice(self.paragraphs, 600)))
        yield _rates(
            "nlp(text), long texts", call, ["".join(self.sentences(400)) for _ in range(6)]
        )
        yield _rates("nlp.pipe, news", pipe, self.test_texts("news")[:600])
        yield _rates("nlp.pipe, Weibo", pipe, self.test_texts("weibo"))

    def options(self) -> Iterator[Line]:
        """What confidence and half a million user words cost, against the plain pipeline."""
        on = {f"components.{name}.confidence": True for name in self.ours.pipe_names}
        confident, listed = spacy.load(self.demo, config=on), spacy.load(self.demo)
        plain = spacy.load(self.demo)
        jobs = [lambda texts, nlp=nlp: exhaust(nlp.pipe(texts)) for nlp in (confident, plain)]
        yield _rates("Confidence on (peer: off)", jobs, self.sentences(6000))
        segmenter: Any = listed.get_pipe(SEGMENTER)
        segmenter.add_words(made_up_words(500_000))
        jobs = [each(listed.make_doc), each(spacy.load(self.demo).make_doc)]
        yield _rates("Tokenizer, 500,000 user words (peer: none)", jobs, self.sentences(6000))

    def cut(self) -> Iterator[Line]:
        """The discrete segmenter against LTP's perceptron, both trained on PKU."""
        from ltp_extension.perceptron import CWSTrainer

        nlp = spacy.load(Run("pku", "segmenter", "discrete").pipeline(self.source))
        docs = read_docs(converted(self.source, "pku") / "train.spacy", nlp)
        lines = (" ".join(t.text for t in doc if not t.is_space) + "\n" for doc in docs)
        (WORK / "pku.txt").write_text("".join(lines), "utf8")
        trainer = CWSTrainer()
        trainer.epoch, trainer.verbose = 5, False
        trainer.load_train_data(str(WORK / "pku.txt"))
        segmenter: Any = nlp.get_pipe(SEGMENTER)
        jobs = [each(segmenter.cut), each(trainer.train().predict)]
        yield _rates("Discrete cut, against LTP", jobs, self.sentences(12000))

    def components(self) -> Iterator[Line]:
        """Components on gold tokens, and their training, against spaCy's on the same corpus."""
        for corpus, names in [("btc", "ner"), ("gsd", "tagger"), ("gsd", "tagger,parser")]:
            runs = [Run(corpus, names, system) for system in ("joint", "spacy")]
            pipelines = [spacy.load(run.pipeline(self.source)) for run in runs]
            path = converted(self.source, corpus) / "test.spacy"
            docs = [list(map(bare_copy, read_docs(path, nlp))) for nlp in pipelines]
            jobs = [lambda part, nlp=nlp: exhaust(nlp.pipe(part)) for nlp in pipelines]
            rates = [timed_size(docs[0]) / seconds for seconds in race(jobs, docs)]
            yield _line(f"{names} on {corpus}, tokens/s", rates, ",.0f")
            yield _line(
                f"{names} on {corpus}, training s", [r.seconds for r in runs], ".0f", less=True
            )

    def size(self) -> Iterator[Line]:
        """Disk, memory and start-up, each in a new process."""
        folders = self.demo, spacy.util.get_package_path(PEER)
        sizes = [sum(f.stat().st_size for f in folder.rglob("*")) / 1e6 for folder in folders]
        yield _line("On disk, MB", sizes, ".0f", less=True)
        loads = (
            f"nlp = spacy.load({str(self.demo)!r})",
            f"nlp = spacy.load({PEER!r}, exclude='parser')",
        )
        first = f"; nlp({self.sentences(1)[0]!r})"
        in_new_process(loads[0] + first)
        seconds = [in_new_process(load + first)[0] for load in loads]
        yield _line("Load and annotate one sentence, s", seconds, ".2f", less=True)
        work = f"\nfor doc in nlp.pipe({self.sentences(500)!r}): pass"
        peaks = [in_new_process(load + work)[1] / 1e6 for load in loads]
        yield _line("Peak memory above the imports, MB", peaks, ".0f", less=True)
        with TemporaryDirectory() as cache:
            cold, _ = in_new_process(loads[0] + first, NUMBA_CACHE_DIR=cache)
        yield "The first call after installing, s", f"{cold:.1f}", "", ""

    def growth(self) -> Iterator[Line]:
        """Ten times the input, against ourselves. The ratio should stay under 12."""
        nlp = self.ours

        def add_words(words: list[str]) -> None:
            Lexicon().add(as_entries(words))

        letters = regex.sub(r"\P{Han}", "", "".join(self.sentences(40_000)))
        jobs: dict[str, tuple[Callable[[Any], object], Any]] = {
            "One text without punctuation": (nlp, letters[:1_000_000]),
            "User words": (add_words, made_up_words(500_000)),
        }
        for what, (job, large) in jobs.items():
            small = large[: len(large) // 10]
            job(small)
            title = f"{what}, {len(large):,} (peer: a tenth)"
            yield _line(f"{title}, s", [least_seconds(job, x) for x in (large, small)], ".2f")
            yield _line(f"{title}, MB", [peak_bytes(job, x) / 1e6 for x in (large, small)], ".0f")

    def leaks(self) -> Iterator[Line]:
        """Memory over a million calls, and over new text in memory zones, after a warm-up."""
        nlp, sentences = self.ours, iter(self.sentences(40_000))

        def repeated(n: int) -> None:
            exhaust(map(nlp, islice(cycle(["窗外下着小雨。", "列车准点到站。"]), 50 * n)))

        def in_zones(n: int) -> None:
            for _ in range(n // 100):
                with nlp.memory_zone():
                    exhaust(nlp.pipe(islice(sentences, 100)))

        for what, job in {"1,000,000 calls": repeated, "20,000 texts in zones": in_zones}.items():
            job(2000)
            before = resident_bytes()
            job(20_000)
            yield f"Growth over {what}, MB", f"{(resident_bytes() - before) / 1e6:.1f}", "", ""


def made_up_words(n: int) -> list[str]:
    """Words of two to five common ideographs, of which few occur in any text."""
    random = np.random.default_rng(0)
    text = random.integers(0x4E00, 0x9FA5, 5 * n, np.uint32).tobytes().decode("utf-32-le")
    return [text[5 * k : 5 * k + size] for k, size in enumerate(random.integers(2, 6, n).tolist())]


def _rates(what: str, jobs: Sequence[Job], texts: Sequence[str]) -> Line:
    rates = [timed_size(texts) / seconds for seconds in race(jobs, [texts] * len(jobs))]
    return _line(f"{what}, characters/s", rates, ",.0f")


def _line(what: str, figures: Sequence[float], style: str, less: bool = False) -> Line:
    ours, theirs = figures
    ratio = theirs / ours if less else ours / max(theirs, 1e-9)
    return what, f"{ours:{style}}", f"{theirs:{style}}", f"{ratio:.1f}×"


GROUPS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    group.__name__: group
    for group in (
        Bench.pipelines,
        Bench.options,
        Bench.size,
        Bench.growth,
        Bench.leaks,
        Bench.cut,
        Bench.components,
    )
}


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
    demo: Annotated[Path, Option(exists=True, help="What `make demo` trained.")] = Path(
        "training/news/model-best"
    ),
    only: Annotated[str, Option(help=f"Some of {','.join(GROUPS)}.")] = ",".join(GROUPS),
) -> None:
    """Print the table. `components` first trains spaCy's own, which takes an hour."""
    if not set(only.split(",")) <= set(GROUPS):
        raise typer.BadParameter(f"choose from {','.join(GROUPS)}", param_hint="--only")
    bench = Bench(corpora, demo)
    lines = [line for name in only.split(",") for line in GROUPS[name](bench)]
    Console(width=120).print(
        make_table("One thread, CPU time", ["", "Ours", "Peer", "Ratio"], lines)
    )


if __name__ == "__main__":
    typer.run(main)
