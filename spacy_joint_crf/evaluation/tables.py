"""A layer's report as tables, in per cent."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.table import Column, Table
from rich.text import Text

from .report import CONFIDENCE


def make_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1
) -> Table:
    """A table with `names` columns of text, then figures. No cell is read as markup or cut."""
    columns = (
        Column(Text(text), justify="left" if k < names else "right", overflow="fold")
        for k, text in enumerate(header)
    )
    table = Table(*columns, title=Text(title), title_justify="left", box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def percent(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{100 * value:{sign}.2f}"


def interval(difference: dict[str, Any]) -> str:
    return f"{percent(difference['low'], '+')} to {percent(difference['high'], '+')}"


def label_table(layer: str, report: dict[str, Any]) -> Iterator[Table]:
    """The table of scores by label, if the layer has labels."""
    columns = [scores["labels"] for scores in report["scores"].values()]
    gold = {label: figures["gold"] for column in columns for label, figures in column.items()}
    rows = [
        [label, str(gold[label]), *(_triple(column.get(label)) for column in columns)]
        for label in sorted(gold, key=lambda label: (-gold[label], label))
    ]
    if rows:
        yield make_table(f"{layer}: P, R and F", ["Label", "Gold", *report["scores"]], rows)


def summary_tables(layer: str, report: dict[str, Any]) -> Iterator[Table]:
    keys = {"P": "p", "R": "r", "F": "f"}
    if any(scores["oov"] for scores in report["scores"].values()):
        keys["OOV recall"] = "oov_recall"
    rows = [
        [name, *(percent(scores[key]) for key in keys.values())]
        for name, scores in report["scores"].items()
    ]
    yield make_table(layer, ["Pipeline", *keys], rows)
    rows = [
        [item["pipeline"], item["baseline"], percent(item["f"], "+"), interval(item)]
        for item in report["differences"]
    ]
    if rows:
        header = ["Pipeline", "Minus", "F", f"{CONFIDENCE:.0%} interval"]
        yield make_table(f"{layer}: differences", header, rows, names=2)


def _triple(figures: dict[str, float] | None) -> str:
    return " ".join(f"{100 * figures[key]:5.1f}" for key in "prf") if figures else "-"
