"""`python -m benchmarks.domain CORPORA`: calibration, labelling, adaptation and script."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
import typer
from rich.console import Console
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from typer import Argument, Option

from spacy_joint_crf.evaluation.predictions import predict
from spacy_joint_crf.evaluation.tables import make_table
from spacy_joint_crf.pipeline.scorers import score_entities, score_words

from .corpora import WORK, converted, read_docs, run_spacy
from .training import Run

NER = "joint_crf_ner"
Line = tuple[str, str]


def calibration(source: Path, demo: Path) -> Iterator[Line]:
    """The expected calibration error on test sets, over ten bins of equal width."""
    for corpus, pipeline, components in [
        ("msra", "ner", ["ner"]),
        ("gsd", "segmenter", ["segmenter"]),
        ("gsd", "tagger,ner", ["tagger", "ner"]),
        ("gsd", "tagger,parser", ["parser"]),
    ]:
        run = Run(corpus, pipeline)
        nlp = spacy.load(run.pipeline(source))
        for _, pipe in nlp.pipeline:
            pipe.confidence = True
        gold = read_docs(converted(source, run.corpus) / "test.spacy", nlp)
        examples = list(predict(nlp, gold, gold_tokens=run.components != "segmenter"))
        for component in components:
            judged = [pair for example in examples for pair in _judged(example, component)]
            error = _calibration_error(*np.array(judged).T)
            yield f"Calibration error, {run.corpus} {component}", f"{error:.3f}"


def _calibration_error(probabilities: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The expected calibration error, over bins of equal width."""
    which = np.minimum(probabilities * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(which, probabilities - right)).sum() / len(right))


def _judged(example: Example, component: str) -> Iterator[tuple[float, bool]]:
    doc, gold = example.predicted, example.reference
    if component == "ner":
        right = {(e.start_char, e.end_char, e.label_) for e in gold.ents}
        return ((e._.crf_prob, (e.start_char, e.end_char, e.label_) in right) for e in doc.ents)
    if component == "tagger":
        return ((a._.crf_tag_prob, a.tag_ == b.tag_) for a, b in zip(doc, gold, strict=True))
    if component == "parser":
        return ((a._.crf_head_prob, a.head.i == b.head.i) for a, b in zip(doc, gold, strict=True))
    words = {(token.idx, token.text) for token in gold}
    return ((t._.crf_word_prob, (t.idx, t.text) in words) for t in doc if not t.is_space)


def selection(source: Path, demo: Path) -> Iterator[Line]:
    """4,000 random MSRA sentences, against half as many characters chosen in five rounds."""
    data, blank = converted(source, "msra"), spacy.blank("zh")
    pool = read_docs(data / "train.spacy", blank)
    random.Random(0).shuffle(pool)
    dev = _save("selection-dev", read_docs(data / "dev.spacy", blank)[:1000])
    budget = sum(map(len, pool[:4000]))
    nlp = _train("selection-random", _save("selection-random", pool[:4000]), dev, ["-p", "ner"])
    yield f"4,000 random sentences, {budget:,} characters", _f1(nlp, data / "test.spacy")

    chosen: list[Doc] = []
    for turn, share in enumerate([0.05, 0.15, 0.25, 0.37, 0.5]):
        if chosen:
            ner: Any = nlp.get_pipe(NER)
            doubts = ner.uncertainty(nlp.make_doc(doc.text) for doc in pool)
            pool = [pool[k] for k in np.argsort(-doubts, kind="stable")]
        room = share * budget - sum(map(len, chosen))
        count = np.cumsum(list(map(len, pool))).searchsorted(room, "right")
        chosen, pool = chosen + pool[:count], pool[count:]
        # The models that only choose need not be trained to the end.
        quick = ["--training.max_steps", 800] if share < 0.5 else []
        name = f"selection-{turn}"
        nlp = _train(name, _save(name, chosen), dev, ["-p", "ner"], quick)
    yield (
        f"Least certain first, {sum(map(len, chosen)):,} characters",
        _f1(nlp, data / "test.spacy"),
    )


def adaptation(source: Path, demo: Path) -> Iterator[Line]:
    """The demo's segmenter and NER, adapted with 200 Resume sentences. Scores are from raw text."""
    resume, news, base = converted(source, "resume"), converted(source, "news"), spacy.load(demo)
    sentences = read_docs(resume / "train.spacy", base)
    train, rest = _save("resume-200", sentences[:200]), _save("resume-rest", sentences[200:])
    dev, new_test, old_test = resume / "dev.spacy", resume / "test.spacy", news / "test.spacy"
    yield "The demo on news", _f1(base, old_test)
    adapting = ["--base", demo, "-p", "segmenter,ner"]
    for name, options in {"alone": ["-p", "ner"], "adapted": adapting}.items():
        seeds = [_train(f"{name}-{k}", train, dev, options, ["--system.seed", k]) for k in range(5)]
        for part, path in {"Resume": new_test, "its unused training part": rest}.items():
            yield f"200 sentences, {name}, on {part}", " ".join(_f1(nlp, path) for nlp in seeds)
    yield "Adapted, on news", _f1(_train("adapted-0", train, dev, adapting), old_test)
    texts = (doc.text for doc in read_docs(news / "train.spacy", base))
    mixes = {
        "old data": news / "train.spacy",
        "the base's labels": _save("labelled", base.pipe(texts)),
    }
    for k, (what, mix) in enumerate(mixes.items()):
        nlp = _train(f"mixed-{k}", train, dev, adapting, ["--paths.mix", mix])
        yield f"Adapted, mixing in {what}, on Resume", _f1(nlp, new_test)
        yield f"Adapted, mixing in {what}, on news", _f1(nlp, old_test)


def script(source: Path, demo: Path) -> Iterator[Line]:
    """The demo's word F1 on its test set, and on the same text as OpenCC writes it for Taiwan."""
    from opencc import OpenCC

    nlp, convert = spacy.load(demo), OpenCC("s2tw").convert
    simplified, traditional = read_docs(converted(source, "news") / "test.spacy", nlp), []
    for doc in simplified:
        text = convert(doc.text)
        words = [text[token.idx : token.idx + len(token)] for token in doc]
        traditional.append(Doc(nlp.vocab, words, [bool(token.whitespace_) for token in doc]))
    for name, gold in {"simplified": simplified, "traditional": traditional}.items():
        examples = (Example(nlp.make_doc(doc.text), doc) for doc in gold)
        yield f"Word F1, {name}", f"{100 * score_words(examples)['token_f']:.2f}"


def _save(name: str, docs: Any) -> Path:
    DocBin(docs=docs).to_disk(path := WORK / f"{name}.spacy")
    return path


def _train(
    name: str, train: Path, dev: Path, options: Sequence[object], overrides: Sequence[object] = ()
) -> Language:
    folder = WORK / f"domain-{name}"
    if not (folder / "done").exists():
        run_spacy("joint-crf", "init-config", folder / "config.cfg", "--force", *options)
        paths = ["--paths.train", train, "--paths.dev", dev]
        run_spacy("train", folder / "config.cfg", "--output", folder, *paths, *overrides)
        (folder / "done").touch()
    return spacy.load(folder / "model-best")


def _f1(nlp: Language, test: Path) -> str:
    examples = predict(nlp, read_docs(test, nlp), gold_tokens=False)
    return f"{100 * score_entities(examples)['ents_f']:.2f}"


GROUPS = {group.__name__: group for group in (calibration, selection, adaptation, script)}


def main(
    corpora: Annotated[Path, Argument(exists=True, help="The folder of published corpora.")],
    demo: Annotated[Path, Option(help="What `make demo` trained.")] = Path(
        "training/news/model-best"
    ),
    only: Annotated[str, Option(help=f"Some of {','.join(GROUPS)}.")] = ",".join(GROUPS),
) -> None:
    """Train what is not trained yet, and print the table. Scores are on test sets."""
    if not set(only.split(",")) <= set(GROUPS):
        raise typer.BadParameter(f"choose from {','.join(GROUPS)}", param_hint="--only")
    lines = [line for name in only.split(",") for line in GROUPS[name](corpora, demo)]
    Console().print(make_table("A new domain", ["", "Result"], lines))


if __name__ == "__main__":
    typer.run(main)
