"""`spacy joint-crf init-config`: a config that `spacy train` can run."""

import shlex
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option

from .options import Code, reporting


class Mode(StrEnum):
    joint = "joint"
    discrete = "discrete"
    neural = "neural"


class Preset(StrEnum):
    default = "default"
    paper = "paper"


def init_config(
    output: Annotated[
        Path, Argument(metavar="OUTPUT.cfg", help="The config file to write, or - to print it.")
    ],
    lang: Annotated[
        str | None, Option("--lang", "-l", help="The language.", show_default="zh")
    ] = None,
    pipeline: Annotated[
        str | None,
        Option(
            "--pipeline",
            "-p",
            help="Some of segmenter,tagger,ner,parser. For Chinese, ner alone labels characters.",
            show_default="segmenter,tagger,ner for Chinese, else tagger,ner",
        ),
    ] = None,
    mode: Annotated[
        Mode, Option(help="Templates and a BiLSTM together, or one of the two alone.")
    ] = Mode.joint,
    preset: Annotated[
        Preset, Option(help="The tuned defaults, or the model of Yang et al. (2016).")
    ] = Preset.default,
    resources: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="A folder of vectors, clusters or word lists."),
    ] = None,
    base: Annotated[
        str | None,
        Option(
            metavar="PIPELINE",
            help="Go on from this trained pipeline, with its language and models. Components "
            "that --pipeline leaves out stay as they are. To mix in old data, train with "
            "--paths.mix.",
        ),
    ] = None,
    code: Code = None,
    force: Annotated[bool, Option("--force", "-F", help="Overwrite a file that differs.")] = False,
) -> None:
    """Write a config for `spacy train`, which then needs only --paths.train and --paths.dev."""
    from spacy.cli._util import import_code

    from ..textfiles import FileError, replacing
    from ..training.adaptation import adapt_config
    from ..training.config import make_config, resources_in

    import_code(code)
    lang = lang and lang.lower()
    names = pipeline.lower().replace(",", " ").split() if pipeline else None
    components = names and [name.removeprefix("joint_crf_") for name in names]
    if base and (mode, preset) != (Mode.joint, Preset.default):
        raise BadParameter("--base keeps that pipeline's models: leave out --mode and --preset")
    try:
        if base:
            config = adapt_config(base, components, resources)
            if lang not in (None, config["nlp"]["lang"]):
                raise ValueError(f"{base} is for {config['nlp']['lang']!r}, but --lang is {lang!r}")
        else:
            lang = lang or "zh"
            usual = ["segmenter", "tagger", "ner"] if lang == "zh" else ["tagger", "ner"]
            components = usual if components is None else components
            config = make_config(lang, components, mode.value, preset.value, resources)
    except (ValueError, ImportError, OSError) as error:
        raise BadParameter(str(error)) from error
    if resources:
        _report_resources(resources, resources_in(config), adapts=bool(base))
    data = f"{config.to_str(interpolate=False)}\n".encode()
    if output == Path("-"):
        typer.echo(data, nl=False)
        return
    if output.exists() and not force and (output.is_dir() or output.read_bytes() != data):
        raise BadParameter(f"{output} already exists. Use --force to overwrite it.")
    with reporting(FileError), replacing(output) as draft:
        draft.write_bytes(data)
    typer.secho(f"Wrote {output}. Train it with:", fg="green")
    # Training replaces what is in its folder, which must not be the base.
    unused = (name for k in count(1) if not Path(name := f"training/adapted-{k}").exists())
    typer.echo(
        f"python -m spacy train {shlex.quote(str(output))} "
        f"--output {next(unused) if base else 'training'} "
        "--paths.train train.spacy --paths.dev dev.spacy"
    )


def _report_resources(folder: Path, used: set[str], adapts: bool) -> None:
    from ..training.config import RESOURCE_FILES

    unused = [name for name in RESOURCE_FILES if name not in used and (folder / name).exists()]
    if not used and not unused:
        raise BadParameter(f"{folder} has none of {', '.join(RESOURCE_FILES)}")
    if unused:
        reason = " A base keeps the vectors and tables that it has learned with." * adapts
        note = f"These models have no use for {', '.join(unused)}.{reason}"
        if not used:
            raise BadParameter(f"{note} Leave out --resources.")
        typer.secho(note, fg="yellow", err=True)
    typer.echo(f"From {folder}, the config uses {', '.join(sorted(used))}.", err=True)
