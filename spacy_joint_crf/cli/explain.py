"""`spacy joint-crf explain`: why a text got its analysis."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, BadParameter, Option

from ..loading import load_pipeline
from .options import Code

if TYPE_CHECKING:
    from ..pipeline.explanation import Decision

_PAGE = Path(__file__).with_name("explain.html")
_LONGEST = 1000


def explain(
    pipeline: Annotated[str, Argument(metavar="PIPELINE", help="A pipeline's name or folder.")],
    text: Annotated[str, Argument(metavar="TEXT", help="A sentence or a few.")],
    component: Annotated[
        list[str] | None,
        Option("--component", "-c", metavar="NAME", help="Only this one, such as ner. Repeatable."),
    ] = None,
    top: Annotated[int, Option(min=0, help="How many features to show for a decision.")] = 3,
    html: Annotated[
        Path | None, Option(dir_okay=False, help="Write one self-contained page, not a table.")
    ] = None,
    code: Code = None,
) -> None:
    """Show each decision's runner-up, and the shares of the score by which it won.

    The shares of the network, of the features shown and of the rest add up to the margin.
    """
    from spacy.cli._util import import_code

    from ..pipeline.base import JointPipe
    from ..pipeline.explanation import explain as explain_chain
    from ..pipeline.parser import Parser
    from ..pipeline.parser_explanation import explain_heads
    from ..pipeline.tokenizer import find_words

    if len(text) > _LONGEST:
        raise BadParameter(f"explain up to {_LONGEST:,} characters, not {len(text):,}")
    import_code(code)
    try:
        nlp = load_pipeline(pipeline)
        pipes = {name: pipe for name, pipe in nlp.pipeline if isinstance(pipe, JointPipe)}
        names = [n if n in pipes else f"joint_crf_{n.lower()}" for n in component or pipes]
        if not names or not set(names) <= set(pipes):
            raise ValueError(f"what this pipeline can explain is: {', '.join(pipes) or 'nothing'}")
        doc, tables = find_words(nlp, text), {}
        for name, pipe in nlp.pipeline:
            if name in names:  # Each is explained on the `Doc` as it receives it.
                decide: Any = explain_heads if isinstance(pipe, Parser) else explain_chain
                tables[name] = [_row(decision, top) for decision in decide(pipe, doc)]
            doc = pipe(doc)
    except ValueError as error:
        raise BadParameter(str(error)) from error
    if html:
        _write_page(html, text, tables)
    else:
        _print_tables(tables)


def _row(decision: Decision, top: int) -> dict:
    from ..models.chain import NETWORK

    features = [(name, share) for name, share in decision.shares if name != NETWORK]
    rest = [(f"{len(features) - top} more", sum(share for _, share in features[top:]))]
    return {
        "choice": _printable(decision.choice),
        "probability": decision.probability,
        "runner_up": _printable(decision.runner_up or "(ruled out)"),
        "margin": decision.margin,
        "network": decision.network,
        "features": [(_printable(n), s) for n, s in features[:top] + rest[: len(features) > top]],
    }


def _printable(text: str) -> str:
    """Keep control characters in the text from acting on the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _print_tables(tables: dict[str, list[dict]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    for name, rows in tables.items():
        numbers = (Column(title, justify="right") for title in ("P", "Margin", "Network"))
        table = Table("Choice", "Runner-up", *numbers, "Features", title=name, box=box.SIMPLE_HEAD)
        for column in table.columns:
            column.overflow = "fold"
        for row in rows:
            figures = f"{row['probability']:.3f}", f"{row['margin']:.2f}", f"{row['network']:+.2f}"
            features = "\n".join(f"{share:+.2f} {feature}" for feature, share in row["features"])
            table.add_row(row["choice"], row["runner_up"], *figures, features)
        console.print(table)


def _write_page(path: Path, text: str, tables: dict[str, list[dict]]) -> None:
    from jinja2 import Template

    from ..textfiles import FileError, replacing

    page = Template(_PAGE.read_text("utf8"), autoescape=True).render(text=text, tables=tables)
    try:
        with replacing(path) as draft:
            draft.write_text(page, "utf8")
    except FileError as error:
        raise BadParameter(str(error), param_hint="--html") from error
    typer.secho(f"Wrote {path}", fg="green")
