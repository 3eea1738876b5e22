"""`spacy joint-crf convert`: annotated corpora to `.spacy` files."""

import random
from collections.abc import Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc
from typer import Argument, BadParameter, Option

from ..loading import blank_pipeline
from .options import print_notes, reporting

_SHARE = 0.1


class Format(StrEnum):
    words = "words"
    boundaries = "boundaries"
    tagged = "tagged"
    peoples_daily = "peoples-daily"
    conllu = "conllu"
    bio = "bio"
    jsonl = "jsonl"
    spacy = "spacy"


def convert(
    input_path: Annotated[
        Path,
        Argument(metavar="INPUT", help="A corpus file, a folder, or an archive with --member."),
    ],
    output: Annotated[
        Path, Argument(metavar="OUTPUT.spacy", help="The file to write, or the training part.")
    ],
    lang: Annotated[
        str, Option("--lang", "-l", help="The language, which decides the spacing.")
    ] = "zh",
    format: Annotated[
        Format | None,
        Option("--format", "-f", case_sensitive=False, help="The format, if not to be worked out."),
    ] = None,
    encoding: Annotated[str | None, Option(help="The encoding, if not to be worked out.")] = None,
    member: Annotated[
        str | None, Option(help="The file to read inside a tar or zip archive.")
    ] = None,
    sha256: Annotated[
        list[str] | None,
        Option(metavar="HEX", help="A checksum that an input file must have. Repeatable."),
    ] = None,
    merge: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="More layers over the same sentences. Repeatable."),
    ] = None,
    dev: Annotated[Path | None, Option(help="Write a development part to this file.")] = None,
    test: Annotated[Path | None, Option(help="Write a test part to this file.")] = None,
    dev_size: Annotated[float, Option(min=0, max=1, help="The share of INPUT for --dev.")] = _SHARE,
    test_size: Annotated[
        float, Option(min=0, max=1, help="The share of INPUT for --test.")
    ] = _SHARE,
    dev_from: Annotated[
        str, Option(metavar="PATH", help="Read --dev from here instead of from INPUT.")
    ] = "",
    test_from: Annotated[
        str, Option(metavar="PATH", help="Read --test from here instead of from INPUT.")
    ] = "",
    shuffle: Annotated[
        bool, Option("--shuffle", help="Shuffle before splitting, the same way every time.")
    ] = False,
    n_sents: Annotated[
        int, Option("--n-sents", "-n", min=1, help="Join this many sentences into a Doc.")
    ] = 1,
    partial: Annotated[
        bool, Option("--partial", help="INPUT's unmarked tokens are unknown, not outside entities.")
    ] = False,
    entity_types: Annotated[
        str | None,
        Option(metavar="TYPE,...", help="The only types that the annotators looked for."),
    ] = None,
) -> None:
    """Convert an annotated corpus to a .spacy file for training and evaluation.

    Reads segmented text, word/tag text, People's Daily, CoNLL-U, BIO or BMES columns, JSONL with
    offsets and .spacy files, and works out the format and the encoding.
    """
    from ..corpus import docbin, files, merging, parts, summary
    from ..corpus.partial import forget_outside
    from ..textfiles import FileError

    held_out = [(dev, dev_size, dev_from), (test, test_size, test_from)]
    if any(not path and (origin or size != _SHARE) for path, size, origin in held_out):
        raise BadParameter("--dev-from needs --dev, as does --dev-size, and likewise for --test")
    if (dev_from or test_from) and merge:
        raise BadParameter("--merge applies to INPUT alone: convert the other parts separately")
    shares = {path: size for path, size, origin in held_out if path and not origin}
    origins = {path: Path(origin) for path, _, origin in held_out if path and origin}
    if sum(shares.values()) >= 1:
        raise BadParameter("--dev-size and --test-size leave nothing to train on")
    outputs = [path for path in (output, dev, test) if path]
    inputs = [input_path, *origins.values(), *(merge or [])]
    _check_outputs(outputs, inputs)
    with reporting(ValueError):
        nlp = blank_pipeline(lang.lower())
        # A folder may hold the outputs of an earlier run, or the other parts.
        named = {path.resolve() for path in [*inputs, *outputs]}
        listed = {path: files.list_files(path, named) for path in inputs}
        files.verify([file for found in listed.values() for file in found], sha256 or [])
        sets = [listed[path] for path in (input_path, *origins.values())]
        docs, *others = _read(sets, nlp, format and format.value, encoding, member)
        for path in merge or []:
            _merge(docs, _read([listed[path]], nlp, encoding=encoding)[0], path, nlp)
        for doc in docs if partial else ():
            forget_outside(doc)
        if shuffle:
            random.Random(0).shuffle(docs)
        results = dict(zip([output, *shares], parts.split(docs, [*shares.values()]), strict=True))
        for path, part in results.items():
            if not part:
                raise FileError(
                    path, None, f"would be empty: {len(docs)} texts are too few to split"
                )
        results |= zip(origins, others, strict=True)

        if n_sents > 1:
            chinese = nlp.lang == "zh"
            results = {path: parts.group(part, n_sents, chinese) for path, part in results.items()}
        docs = [doc for part in results.values() for doc in part]
        if merging.fill_tags(docs):
            print_notes(["There are no fine tags, so the universal tags serve as those too."])
        if entity_types is not None:
            _record_types(entity_types, results, origins)
        docbin.write_docbins(results)
    if partial and shares:
        advice = "give complete data with --dev-from and --test-from"
        print_notes([f"The held-out parts are partial too, and hide false entities: {advice}."])
    for line in summary.describe_labels(docs):
        typer.echo(line)
    for path in outputs:
        typer.secho(f"Wrote {path}: {summary.describe_size(results[path])}", fg="green")


def _check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.suffix != ".spacy" or path.is_dir():
            raise BadParameter(f"{path} must be a file whose name ends in .spacy")
        if path.resolve() in taken:
            raise BadParameter(f"{path} is named twice: each output needs a file of its own")
        taken.add(path.resolve())


def _read(
    sets: Sequence[Sequence[Path]],
    nlp: Language,
    format: str | None = None,
    encoding: str | None = None,
    member: str | None = None,
) -> list[list[Doc]]:
    """The texts of each set of files. A file that cannot have some types does not deny them."""
    from ..corpus import partial, readers, summary

    corpora: list[list[Doc]] = [[] for _ in sets]
    limited = []
    for paths, corpus in zip(sets, corpora, strict=True):
        for path in paths:
            docs, source = readers.read_file(path, nlp, format, encoding, member)
            how = ", ".join(filter(None, [source.format, source.encoding])).replace("_", "-")
            typer.echo(f"Read {source.name} ({how}): {summary.describe_size(docs)}")
            print_notes(summary.describe_notes(source))
            corpus.extend(docs)
            limited += [(doc, source.entity_types) for doc in docs if source.entity_types]
    found = {span.label_ for doc in chain(*corpora) for span in doc.ents} if limited else set()
    for doc, types in limited:
        if found - set(types):
            partial.record_entity_types(doc, types)
    return corpora


def _merge(docs: list[Doc], others: list[Doc], path: Path, nlp: Language) -> None:
    from ..corpus import merging, source, summary

    merged = source.Source(str(path), nlp)
    merging.merge_layers(docs, others, merged)
    print_notes(summary.describe_notes(merged))


def _record_types(option: str, parts: dict[Path, Sequence[Doc]], origins: dict[Path, Path]) -> None:
    """`origins` are the parts from files of their own, which may be complete."""
    from ..corpus.partial import record_entity_types

    types = {name.strip() for name in option.split(",")} - {""}
    found = {path: {e.label_ for doc in docs for e in doc.ents} for path, docs in parts.items()}
    needed = {label for path in parts if path not in origins for label in found[path]}
    if not types or not needed <= types:
        cause = f"it must name every type in the corpus: {','.join(sorted(needed))}"
        raise BadParameter(cause, param_hint="--entity-types")
    for path, docs in parts.items():
        if more := ",".join(sorted(found[path] - types)):
            print_notes([f"{origins[path]} also has {more}, so it is taken as complete."])
        else:
            for doc in docs:
                record_entity_types(doc, sorted(types))
