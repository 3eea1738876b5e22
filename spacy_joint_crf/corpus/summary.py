"""What was read and written, as lines for the user."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..gold import UNSEGMENTED
from .source import Source

_EXAMPLES = 5
_LAYERS = {"Tags": "TAG", "Universal tags": "POS", "Dependencies": "DEP"}


def describe_size(docs: Sequence[Doc]) -> str:
    tokens = sum(map(len, docs))
    spaces = unsegmented = 0
    for doc in docs:
        is_space = doc.to_array("IS_SPACE")
        spaces += int(is_space.sum())
        for span in doc.spans.get(UNSEGMENTED, ()):
            unsegmented += len(span) - int(is_space[span.start : span.end].sum())
    counts = {
        "texts": len(docs),
        "words": tokens - spaces - unsegmented,
        "unsegmented characters": unsegmented,
        "whitespace tokens": spaces,
        "entities": sum(len(doc.ents) for doc in docs),
    }
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def describe_labels(docs: Sequence[Doc]) -> Iterator[str]:
    """One line for each layer that the corpus has, with the count of each label."""
    strings = docs[0].vocab.strings
    layers = {}
    for name, attr in _LAYERS.items():
        keys = Counter(key for doc in docs for key in doc.to_array(attr).tolist() if key)
        layers[name] = Counter({strings[key]: count for key, count in keys.items()})
    layers["Entities"] = Counter(span.label_ for doc in docs for span in doc.ents)
    for name, counts in layers.items():
        if counts:
            yield f"{name}: " + ", ".join(f"{label} {n:,}" for label, n in counts.most_common())
    spellings = Counter(label.casefold() for label in layers["Entities"])
    if alike := sorted(label for label in layers["Entities"] if spellings[label.casefold()] > 1):
        yield f"Note: these entity types differ in letter case alone: {', '.join(alike)}"


def describe_notes(source: Source) -> Iterator[str]:
    """Each remark on a file, with its count and first examples."""
    for remark, places in source.notes.items():
        if not places:
            yield f"{source.name}: {remark}"
            continue
        more = [f"and {len(places) - _EXAMPLES:,} more"] if len(places) > _EXAMPLES else []
        heading = f"{source.name}: {remark}: {len(places):,}"
        yield "\n    ".join([heading, *places[:_EXAMPLES], *more])
