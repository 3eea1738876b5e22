"""`spacy joint-crf compare`: several pipelines on one test set."""

from contextlib import ExitStack
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc
from typer import Argument, BadParameter, Option

from ..gold import UNSEGMENTED
from ..loading import load_pipeline
from .options import Code, print_notes, reporting

if TYPE_CHECKING:
    from ..evaluation.tallies import Seen, Tally

Layers = dict[str, dict[str, "Tally"]]
"""For each layer, the tally of each pipeline that annotates it."""


def compare(
    test: Annotated[Path, Argument(metavar="TEST.spacy", help="The gold data.")],
    pipelines: Annotated[
        list[str], Argument(metavar="PIPELINE", help="Pipelines' names or folders.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", file_okay=False, help="A folder for scores.json and the plots."),
    ] = None,
    train: Annotated[
        Path | None, Option(metavar="TRAIN.spacy", help="Report recall of what this file lacks.")
    ] = None,
    gold_tokens: Annotated[
        bool | None,
        Option(
            "--gold-tokens/--raw-text",
            help="What the pipelines are given.",
            show_default="gold tokens if TEST has words and a pipeline was trained on them",
        ),
    ] = None,
    labels: Annotated[bool, Option(help="Print the scores of each label.")] = True,
    samples: Annotated[int, Option(min=100, help="Bootstrap samples.")] = 2000,
    seed: Annotated[int, Option(min=0, help="The seed of the bootstrap.")] = 0,
    code: Code = None,
) -> None:
    """Score pipelines on one test set, with a paired bootstrap interval for each difference."""
    from rich.console import Console
    from spacy.cli._util import import_code

    from ..evaluation import tables
    from ..evaluation.predictions import trained_on_gold_tokens
    from ..evaluation.report import report_layer
    from ..evaluation.tallies import find_seen

    import_code(code)
    if len(set(pipelines)) < len(pipelines):
        raise BadParameter("a pipeline is named twice")
    with reporting(ValueError):
        loaded = {name: load_pipeline(name) for name in pipelines}
        if len(languages := {str(nlp.lang) for nlp in loaded.values()} - {"xx"}) > 1:
            raise ValueError(f"the pipelines differ in language: {', '.join(sorted(languages))}")
        references = _read(test, first := loaded[pipelines[0]])
        seen = find_seen(_read(train, first)) if train else None
        if gold_tokens is None:
            has_words = not any(doc.spans.get(UNSEGMENTED) for doc in references)
            gold_tokens = has_words and any(map(trained_on_gold_tokens, loaded.values()))
        typer.echo(f"Every pipeline is given {'gold tokens' if gold_tokens else 'raw text'}.\n")
        layers = _count(loaded, references, seen, gold_tokens)
        reports = {layer: report_layer(found, samples, seed) for layer, found in layers.items()}
        console = Console()
        for make_tables in [tables.label_table] * labels + [tables.summary_tables]:
            for layer, report in reports.items():
                console.print(*make_tables(layer, report), end="")
        if output:
            settings = {"test": str(test), "gold_tokens": gold_tokens, "samples": samples}
            _write(output, {**settings, "seed": seed, "layers": reports}, layers, pipelines)
            typer.secho(f"Wrote {output}", fg="green")


def _read(path: Path, nlp: Language) -> list[Doc]:
    from ..corpus import docbin, files, source, summary

    docs = []
    for file in files.list_files(path):
        origin = source.Source(str(file), nlp)
        docs += docbin.read_docbin(origin, file)
        print_notes(summary.describe_notes(origin))
    return docs


def _count(
    pipelines: dict[str, Language], references: list[Doc], seen: Seen | None, gold_tokens: bool
) -> Layers:
    from tqdm import tqdm

    from ..evaluation.predictions import labels_characters, predict
    from ..evaluation.tallies import LAYERS, count

    layers: Layers = {layer: {} for layer in LAYERS}
    for name, nlp in pipelines.items():
        examples = predict(nlp, references, gold_tokens and not labels_characters(nlp))
        tallies = count(tqdm(examples, name, len(references), leave=False, unit=" texts"), seen)
        if gold_tokens:
            tallies.pop("words", None)
        if not tallies:
            raise ValueError(f"{name} predicts nothing that the test set has labels for")
        for layer, tally in tallies.items():
            layers[layer][name] = tally
    return {layer: tallies for layer, tallies in layers.items() if tallies}


def _write(folder: Path, results: dict[str, Any], layers: Layers, pipelines: list[str]) -> None:
    from ..textfiles import replacing

    with ExitStack() as drafts:
        srsly.write_json(drafts.enter_context(replacing(folder / "scores.json")), results)
        if not find_spec("matplotlib"):
            typer.secho("Note: no plots without matplotlib, from the `train` extra", fg="yellow")
            return
        from ..evaluation.plots import scatter

        for layer, tallies in layers.items():
            for x, y in combinations(tallies, 2):
                path = folder / f"{layer}-{pipelines.index(x) + 1}-{pipelines.index(y) + 1}.png"
                figure = scatter(layer, (x, y), tallies[x], tallies[y])
                figure.savefig(drafts.enter_context(replacing(path)), dpi=120)
