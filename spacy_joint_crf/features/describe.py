"""Features as readable text, such as `char[-1] char[0] = 北京`."""

from itertools import groupby

import numpy as np

from .. import attributes as registered
from .attributes import Attributes
from .characters import FOLDED, LAST_CODE, NORM, RADICAL, SHAPE, TYPE, UPPER, character_table
from .spelling import SPELLINGS, Spelling
from .templates import Term, parse_template
from .units import Units

_NAMES = {
    TYPE: ["other", "punctuation", "letter", "date", "number"],
    SHAPE: ["*", "d", "x", "X"],
    UPPER: ["no", "yes"],
}
_PLACES = ["alone", "last", "first", "middle"]
_FIRST_RADICAL = 0x2F00  # Unicode's Kangxi radicals, in order


class Describer:
    """Tells what any template finds at any unit of one batch."""

    def __init__(self, attributes: Attributes, units: Units) -> None:
        self._attributes, self._units = attributes, units
        self._columns = attributes.columns(units)

    def __call__(self, template: str, i: int) -> str:
        terms = parse_template(template)
        s = self._units.bounds.searchsorted(i, "right")
        first, end = self._units.bounds[s - 1 : s + 1]

        def value(term: Term) -> str:
            j = i + term.offset
            return "<start>" if j < first else "<end>" if j >= end else self._value(term, j)

        joiner = "" if all(term.attribute == "char" for term in terms) else " "
        return f"{template} = {joiner.join(map(value, terms))}" if terms else template

    def _value(self, term: Term, i: int) -> str:
        name, units = term.attribute, self._units
        value = int(self._columns[self._attributes.rows[name], i])
        text = units.text[units.starts[i] : units.ends[i]]
        if name == "length":
            return str(min(len(text), SPELLINGS[name].length))
        if name in SPELLINGS:
            return _NAMES[UPPER][value] if SPELLINGS[name].lag else _spell(SPELLINGS[name], text)
        if name == "tag":
            return units.docs[0].vocab.strings[value]
        if name == "connect":
            return text.lower() if value else "none"
        if name in registered:
            return str(registered.get(name)(text))
        lexicon, _, column = name.partition("_")
        return self._match(lexicon, column, i, value) if column else f"#{value}"

    def _match(self, lexicon: str, column: str, i: int, value: int) -> str:
        if column in ("path", "place"):
            return _PLACES[value % 4] + (f"-of-{value // 4 + 1}" if value > 3 else "")
        if not value:
            return "none"
        if column in ("begin", "end", "inside"):
            return "lengths-" + ",".join(str(k + 1) for k in range(1, 8) if value >> k & 1)
        if column.endswith("tag"):
            return self._attributes.lexicons[lexicon].tags[value - 1] or "untagged"
        if column == "word":
            places = self._columns[self._attributes.rows[f"{lexicon}_place"]]
            first = np.flatnonzero(places[: i + 1] % 2 == 0)[-1]
            last = i + np.flatnonzero(places[i:] < 2)[0]
            return self._units.text[self._units.starts[first] : self._units.ends[last]]
        return f"#{value % 10**6}"


def _spell(spelling: Spelling, text: str) -> str:
    piece = text[spelling.start :][: spelling.length]
    values = [int(character_table()[spelling.row, min(ord(c), LAST_CODE)]) for c in piece]
    if spelling.collapse:
        values = [value for value, _ in groupby(values)]
    if spelling.row in (NORM, FOLDED):
        return "".join(map(chr, values)) or "none"
    if spelling.row == RADICAL:
        return chr(_FIRST_RADICAL + values[0] - 1) if any(values) else "none"
    return ("" if spelling.row == SHAPE else "+").join(_NAMES[spelling.row][v] for v in values)
