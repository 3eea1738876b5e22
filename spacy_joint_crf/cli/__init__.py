"""The `spacy joint-crf` commands, one to a file."""

import typer
from spacy.cli import app as spacy_app

from .annotate import annotate
from .compare import compare
from .convert import convert
from .explain import explain
from .init_config import init_config
from .meta import meta
from .pretrain import pretrain

app = typer.Typer(
    name="joint-crf",
    help="Prepare data for, configure, run and inspect joint CRF pipelines.",
    no_args_is_help=True,
)
app.command()(convert)
app.command("init-config")(init_config)
app.command()(pretrain)
app.command()(annotate)
app.command()(compare)
app.command()(meta)
app.command()(explain)
spacy_app.add_typer(app)
