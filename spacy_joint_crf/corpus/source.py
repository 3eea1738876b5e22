"""One corpus file, as its reader sees it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from spacy.language import Language

from ..textfiles import FileError


@dataclass
class Source:
    """The lines of a file, and the notes on what could not be taken as it stood."""

    name: str
    nlp: Language
    lines: list[str] = field(default_factory=list)
    format: str = ""
    encoding: str | None = None
    entity_types: Sequence[str] = ()
    """The types that the file marks, if it lacks one that others of its format have."""
    notes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each remark, the places that it applies to; none if it is about the whole file."""

    @property
    def chinese(self) -> bool:
        return self.nlp.lang == "zh"

    def filled_lines(self) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return [(number, line) for number, line in enumerate(self.lines, 1) if line.strip()]

    def blocks(self) -> list[list[tuple[int, str]]]:
        """The runs of numbered lines between blank lines."""
        blocks: list[list[tuple[int, str]]] = []
        for number, line in self.filled_lines():
            if not blocks or blocks[-1][-1][0] != number - 1:
                blocks.append([])
            blocks[-1].append((number, line))
        return blocks

    def note(self, remark: str, place: str | None = None) -> None:
        self.notes[remark].extend([place] if place else [])

    def error(self, line: int | None, cause: str) -> FileError:
        first = line is not None and line == self.filled_lines()[0][0]
        if first and not self.filled_lines()[0][1].lstrip().startswith(("{", "[")):
            cause += ". If this line is a title, remove it"
        return FileError(self.name, line, cause)
