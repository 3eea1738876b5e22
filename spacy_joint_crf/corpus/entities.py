"""Entities from labels in any scheme, or from character offsets."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span

from .source import Source

UNKNOWN = "-"
LABEL = re.compile(r"O|-|([BIMELSU])[-_](\S.*)", re.IGNORECASE)
LABEL_HELP = "O, - for unknown, or a type after one of B- I- M- E- L- S- U-"
_CUT = "parts of entities whose edge is unknown, left unknown"


class Mention(NamedTuple):
    """An entity by character offsets, the end excluded."""

    start: int
    end: int
    label: str


def to_iob2(source: Source, labels: Iterable[tuple[int, str]]) -> list[str | None]:
    """Translate a sentence's IOB1, IOB2, BIOES, BMES or BILUO labels, given with their lines."""
    translated: list[str | None] = []
    labels, open_type, first = list(labels), None, 0
    marks_ends = any(label[0].upper() in "MEL" for _, label in labels)
    for line, label in labels:
        match = LABEL.fullmatch(label)
        if match is None:
            raise source.error(line, f"{label!r} is not an entity label ({LABEL_HELP})")
        if match[1] is None:
            if label == UNKNOWN and open_type and marks_ends:
                source.note(_CUT, f"line {line}")
                translated[first:] = [None] * (len(translated) - first)
            translated.append(None if label == UNKNOWN else "O")
            open_type = None
            continue
        prefix, entity_type = match[1].upper(), match[2]
        continues = prefix in "IMEL" and entity_type == open_type
        if not continues:
            after_unknown, first = translated[-1:] == [None], len(translated)
            if prefix in "MEL" and after_unknown:
                source.note(_CUT, f"line {line}")
                translated.append(None)
                continue
            if prefix in "MEL" or (prefix == "I" and after_unknown):
                source.note("entities with no opening label, kept", f"line {line}: {label}")
        translated.append(f"{'I' if continues else 'B'}-{entity_type}")
        open_type = entity_type if prefix in "BIM" else None
    return translated


def set_mentions(source: Source, place: str, doc: Doc, mentions: Sequence[Mention]) -> None:
    """Set a `Doc`'s entities. The tokens of those that it cannot hold become unknown, not "O"."""
    text = doc.text
    found = []
    for start, end, label in sorted(set(mentions)):
        words = text[start:end]
        shown = f"{place}: {words!r} ({label}, {start} to {end})"
        if words != words.strip():
            source.note("entities with whitespace at an edge, trimmed", shown)
            start, end = end - len(words.lstrip()), start + len(words.rstrip())
        if start < end and (span := doc.char_span(start, end, label, alignment_mode="expand")):
            found.append((span, (span.start_char, span.end_char) == (start, end), shown))

    claims = Counter(i for span, _, _ in found for i in range(span.start, span.end))
    entities: list[Span] = []
    for span, aligned, shown in found:
        if not aligned:
            source.note("entities that do not align with the tokens, left unknown", shown)
        elif any(claims[i] > 1 for i in range(span.start, span.end)):
            source.note("entities that overlap another, left unknown", shown)
        else:
            entities.append(span)
    kept = {i for span in entities for i in range(span.start, span.end)}
    doc.set_ents(entities, missing=[doc[i : i + 1] for i in claims if i not in kept])
