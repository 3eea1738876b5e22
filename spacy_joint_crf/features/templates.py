"""Feature templates, such as "char[-1] char[0]", and the hashed keys of their features."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.strings import hash_string

from ..compiled.jit import kernel
from .attributes import Attributes
from .units import Units

BIAS = "bias"
"""The template without terms, whose one feature fires everywhere."""

_TERM = re.compile(r"(\w+)\[([+-]?\d{1,3})\]")
_BEFORE, _AFTER = np.uint64(0x452821E638D01377), np.uint64(0xBE5466CF34E90C6C)


class Term(NamedTuple):
    attribute: str
    offset: int

    def __str__(self) -> str:
        return f"{self.attribute}[{self.offset}]"


def parse_template(template: str) -> list[Term]:
    if template == BIAS:
        return []
    terms = [_TERM.fullmatch(term) for term in template.split()]
    if not terms or not all(terms):
        raise ValueError(
            f"Cannot read the template {template!r}. Write attribute[offset] terms with spaces "
            f'between them, such as "char[-1] char[0]", or "{BIAS}".'
        )
    return [Term(term[1], int(term[2])) for term in terms if term]


class Featurizer:
    """Turns units into one 64-bit key for each template and position.

    key = seed + sum over terms of value * multiplier. The seed and multipliers come from the
    template's text, so a feature keeps its key when other templates are added or reordered.
    """

    def __init__(self, templates: Sequence[str]) -> None:
        parsed = [parse_template(template) for template in templates]
        self.templates = [" ".join(map(str, terms)) or BIAS for terms in parsed]
        self.attributes = Attributes(term.attribute for terms in parsed for term in terms)
        rows = [
            (t, self.attributes.rows[term.attribute], term.offset, hash_string(f"{name}#{k}") | 1)
            for t, (name, terms) in enumerate(zip(self.templates, parsed, strict=True))
            for k, term in enumerate(terms)
        ]
        self.arrays = (
            np.array([hash_string(name) for name in self.templates], np.uint64),
            np.array([row[:3] for row in rows], np.intp).reshape(-1, 3),
            np.array([row[3] for row in rows], np.uint64),
        )

    def __call__(self, units: Units, lexicon_dropout: float = 0.0) -> np.ndarray:
        """uint64 (templates, units)."""
        keys = np.empty((len(self.templates), len(units)), np.uint64)
        combine(self.arrays, self.attributes.columns(units, lexicon_dropout), units.bounds, keys)
        return keys

    def key_of(self, values: Units) -> np.ndarray:
        """The keys of the only template, whose terms take each run of `values` in turn."""
        columns, (seeds, terms, multipliers) = self.attributes.columns(values), self.arrays
        runs = [columns[row, k :: len(terms)] for k, row in enumerate(terms[:, 1])]
        return seeds[0] + multipliers @ np.array(runs)

    def to_dict(self) -> dict[str, Any]:
        return {"templates": self.templates, **self.attributes.to_dict()}

    def from_dict(self, data: dict[str, Any]) -> None:
        if missing := sorted(set(data["templates"]) - set(self.templates)):
            raise ValueError(
                f"The saved model has templates that this component's config lacks: {missing}. "
                "Create the component from the config that it was trained with."
            )
        self.attributes.from_dict(data)


@kernel
def combine(
    arrays: tuple[np.ndarray, ...], columns: np.ndarray, bounds: np.ndarray, keys: np.ndarray
) -> None:
    """Write the keys (templates, units) of a featurizer's `arrays`."""
    seeds, terms, multipliers = arrays
    for t in range(len(seeds)):
        row, seed = keys[t], seeds[t]
        for i in range(len(row)):
            row[i] = seed
    for k in range(len(terms)):
        row, column = keys[terms[k, 0]], columns[terms[k, 1]]
        offset, multiplier = terms[k, 2], multipliers[k]
        for s in range(len(bounds) - 1):
            first, end = bounds[s], bounds[s + 1]
            outside = abs(offset) if abs(offset) < end - first else end - first
            # Unsigned indices spare the check for negative ones, so that the loop vectorises.
            start = np.uint64(first + outside if offset < 0 else first)
            source = start + np.uint64(offset)
            for i in range(np.uint64(end - first - outside)):
                row[start + i] += column[source + i] * multiplier
            for j in range(outside):
                if offset < 0:
                    row[first + j] += _BEFORE * multiplier
                else:
                    row[end - 1 - j] += _AFTER * multiplier
