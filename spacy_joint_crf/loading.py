"""Loading the pipeline or the language that a user names in a command."""

from pathlib import Path

import spacy
from spacy.language import Language


def load_pipeline(name: str | Path) -> Language:
    """`spacy.load`, with one kind of error for whatever is wrong with the pipeline."""
    try:
        return spacy.load(name)
    except (OSError, ValueError, ImportError) as error:
        raise ValueError(f"cannot load the pipeline {name}: {error}") from error


def blank_pipeline(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise ValueError(f"cannot load the language {lang!r}: {error}") from error
